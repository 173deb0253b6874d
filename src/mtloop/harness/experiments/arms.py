"""The arms of each experiment. An arm is one system under one condition: a row of the table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.protocol import System, Uses, uses_of
from mtloop.harness.core.words import word_rule
from mtloop.harness.editors.editor import Editor, EditorAtWork, EditorSpec
from mtloop.harness.editors.one_round import MAX_CONSTRAINTS, RandomConstraints, Replayed
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.store.runs import Arm

GIVEN_WORDS = "given words of the reference"


@dataclass(frozen=True)
class Contender:
    arm: Arm
    system: System
    editor_for: Callable[[Segment], EditorAtWork]


def contenders(
    settings: Settings, systems: Sequence[tuple[str, System]], editor: EditorSpec | None = None
) -> Iterator[Contender]:
    """`editor` is the one that the settings name, if it is made already."""
    for label, system in systems:
        uses = uses_of(system)
        interactive = uses in ("prefix", "template")
        arm = partial(Arm, system=label, uses=uses, provenance=dict(getattr(system, "provenance", {})))
        if settings.experiment == "constraints":
            for count in range(MAX_CONSTRAINTS + 1 if interactive else 1):
                typist = _at_work(RandomConstraints(count), RandomConstraints.name, 0, settings, uses)
                yield Contender(arm(group=f"{count} constraints", constraints=count), system, typist)
        elif settings.experiment == "replay":
            replayed = _at_work(Replayed(settings.keep), Replayed.name, 0, settings, uses)
            yield Contender(arm(group=GIVEN_WORDS if interactive else ""), system, replayed)
        else:
            editor = editor or EditorSpec(settings.editor)
            rounds = None if settings.rounds == "all" else settings.rounds
            yield Contender(arm(), system, _at_work(editor.editor, editor.name, rounds, settings, uses))


def _at_work(
    editor: Editor, name: str, rounds: int | None, settings: Settings, uses: Uses
) -> Callable[[Segment], EditorAtWork]:
    words = word_rule(settings.tokenized)
    return lambda segment: EditorAtWork(segment, editor, name, words, uses, rounds, settings.seed)
