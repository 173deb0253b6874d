"""Progress bars, on standard error and only where it is a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


@contextmanager
def progress_bar(label: str, total: int | None, done: int = 0, shown: bool = True) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances the bar. Nothing is drawn between its calls, so no timing is disturbed."""
    console = Console(stderr=True)
    if not (shown and console.is_terminal):  # some releases of rich print an empty line for a disabled bar
        yield lambda steps: None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total, completed=done)
        yield lambda steps: bar.update(task, advance=steps, refresh=True)
