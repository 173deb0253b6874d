"""Stores a second's dialogues in one transaction: one for each would cost more than a fast system's dialogue does."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Self

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.store.runs import Store, insert_dialogues

_SECONDS = 1.0
_MOST_DIALOGUES = 250  # bounds memory


class Outbox:
    """It writes between dialogues, never beside them, so that no timing is disturbed. On leaving it writes the rest."""

    def __init__(self, store: Store, on_stored: Callable[[int], None]) -> None:
        self._database, self._on_stored = store.database, on_stored
        self._waiting: list[tuple[int, Dialogue]] = []
        self._written = monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._write()

    def add(self, arm: int, dialogues: Sequence[Dialogue]) -> None:
        """They stay in one transaction, so that a resumed run has the same batches."""
        self._waiting += [(arm, dialogue) for dialogue in dialogues]
        if monotonic() - self._written >= _SECONDS or len(self._waiting) >= _MOST_DIALOGUES:
            self._write()

    def _write(self) -> None:
        with _interrupt_put_off():
            waiting, self._waiting = self._waiting, []
            if waiting:
                with self._database.writing() as connection:
                    insert_dialogues(connection, waiting)
                self._on_stored(len(waiting))
        self._written = monotonic()


@contextmanager
def _interrupt_put_off() -> Iterator[None]:
    """Ctrl-C would roll finished work back. Only the main thread ever gets it."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
        yield
        return
    pressed = []
    usual = signal.signal(signal.SIGINT, lambda *_: pressed.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if pressed:
            signal.raise_signal(signal.SIGINT)
