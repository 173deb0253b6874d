"""The systems of a run, loaded in this process."""

from collections.abc import Iterator, Sequence

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import converse, warm_up
from mtloop.harness.core.protocol import System
from mtloop.harness.editors.editor import EditorSpec
from mtloop.harness.experiments.arms import contenders
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.experiments.tasks import Deliver, Task


class Field:
    def __init__(
        self, settings: Settings, systems: Sequence[tuple[str, System]], editor: EditorSpec | None = None
    ) -> None:
        self._pair, self._tokenized = Pair.parse(settings.pair), settings.tokenized
        self._contenders = list(contenders(settings, systems, editor))
        self._cold = [system for _, system in systems] if settings.batch == 1 else []
        self.arms = [contender.arm for contender in self._contenders]

    def work(self, tasks: Iterator[Task], deliver: Deliver) -> None:
        for task in tasks:
            deliver(task, self.dialogues(task))

    def dialogues(self, task: Task) -> list[Dialogue]:
        while self._cold:
            warm_up(self._cold.pop(0), self._pair)
        contender = self._contenders[task.arm]
        work = [(segment, contender.editor_for(segment)) for segment in task.segments]
        return converse(contender.system, work, task.name, self._pair, self._tokenized, task.timed)
