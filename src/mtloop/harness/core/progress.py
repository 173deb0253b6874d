"""The progress of a stage of work: a bar where standard error is a terminal, and else a line now and then."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

_QUIET_SECONDS = 10  # a stage that ends sooner leaves no line
_SECONDS_BETWEEN_LINES = 30

log = logging.getLogger(__name__)


@contextmanager
def progress_bar(label: str, total: int | None, done: int = 0, shown: bool = True) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances the bar. Nothing is drawn between its calls, so no timing is disturbed."""
    console = Console(stderr=True)
    if not shown:  # some releases of rich print an empty line for a disabled bar
        yield lambda steps: None
        return
    if not console.is_terminal:
        yield _Lines(label, total, done).advance
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total, completed=done)
        yield lambda steps: bar.update(task, advance=steps, refresh=True)


class _Lines:
    """For a log file. A stage that has had a line also says when it is through."""

    def __init__(self, label: str, total: int | None, done: int) -> None:
        self._label, self._total, self._done = label, total, done
        self._started, self._due = monotonic(), _QUIET_SECONDS

    def advance(self, steps: int) -> None:
        self._done += steps
        seconds = int(monotonic() - self._started)
        is_through = self._done == self._total and self._due > _QUIET_SECONDS
        if steps and (seconds >= self._due or is_through):
            self._due = seconds + _SECONDS_BETWEEN_LINES
            of_all = "" if self._total is None else f" of {self._total:,}"
            log.info("%s: %s%s after %d:%02d", self._label, f"{self._done:,}", of_all, *divmod(seconds, 60))
