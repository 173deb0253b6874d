"""The arms of each experiment. An arm is one system under one condition: a row of the table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.loop import DialogueEditor
from mtloop.harness.core.protocol import System, Uses, uses_of
from mtloop.harness.core.words import word_rule
from mtloop.harness.editors.by_word import Leftmost
from mtloop.harness.editors.choosing import Chosen
from mtloop.harness.editors.oracle import Oracle
from mtloop.harness.editors.single_round import MAX_CONSTRAINTS, RandomConstraints, Replayed
from mtloop.harness.editors.supervised import Supervised
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.store.runs import Arm

GIVEN_WORDS = "given words of the reference"


@dataclass(frozen=True)
class Contender:
    arm: Arm
    system: System
    editor_for: Callable[[Segment], DialogueEditor]


def contenders(
    settings: Settings, systems: Sequence[tuple[str, System]], editor: Chosen | None = None
) -> Iterator[Contender]:
    """`editor` is the one that the settings name, if it is made already."""
    words = word_rule(settings.tokenized)
    for label, system in systems:
        uses = uses_of(system)
        interactive = uses in ("prefix", "template")
        arm = partial(Arm, system=label, uses=uses, provenance=dict(getattr(system, "provenance", {})))
        if settings.experiment == "constraints":
            for count in range(MAX_CONSTRAINTS + 1 if interactive else 1):
                typist = partial(RandomConstraints, words=words, count=count, seed=settings.seed)
                yield Contender(arm(group=f"{count} constraints", constraints=count), system, typist)
        elif settings.experiment == "replay":
            replayed = partial(Replayed, words=words, keep=settings.keep)
            yield Contender(arm(group=GIVEN_WORDS if interactive else ""), system, replayed)
        else:
            editor = editor or Chosen(settings.editor)
            yield Contender(arm(), system, _at_work(editor, settings, uses))


def _at_work(chosen: Chosen, settings: Settings, uses: Uses) -> Callable[[Segment], DialogueEditor]:
    words, rounds = word_rule(settings.tokenized), None if settings.rounds == "all" else settings.rounds
    if type(chosen.editor) is Leftmost:
        return partial(Oracle, words=words, rounds=rounds)
    return lambda segment: Supervised(segment, chosen.editor, chosen.label, words, uses, rounds, settings.seed)
