"""The templates that people made in a stored run, each as a segment whose reference is the text they accepted."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

from mtloop.harness.core.dialogue import Dialogue, Segment, accepted_text, data_hash
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import Round
from mtloop.harness.core.template import Template
from mtloop.harness.store.runs import Run, Store

OF_PEOPLE = ("import", "study")


@dataclass(frozen=True)
class Made:
    segment: Segment  # its draft is the response that the person revised, if that is known
    template: Template
    history: tuple[Round, ...]


def made_in(store: Store, run: Run, limit: int | None) -> list[Made]:
    """In the order of their sentences."""
    if run.experiment not in OF_PEOPLE:
        raise InputError(f"Run {run.id} is of {run.experiment}, not of people: give --from-run an import or a study.")
    held = [(arm.system, one) for arm in store.arms(run.id) for one in store.dialogues(arm.id).values()]
    held.sort(key=lambda pair: (pair[1].segment.position, pair[0], pair[1].editor))
    positions, imported = count(), run.experiment == "import"
    found = (made for system, dialogue in held for made in _made(dialogue, system, imported, positions))
    if not (chosen := list(islice(found, limit))):
        raise InputError(f"Nobody sent a template in run {run.id}: give --from-run a run in which people did.")
    return chosen


def hash_of(made: Sequence[Made]) -> str:
    templates = json.dumps([one.template.to_wire() for one in made])
    return hashlib.sha256((data_hash(one.segment for one in made) + templates).encode()).hexdigest()


def _made(dialogue: Dialogue, system: str, imported: bool, positions: Iterator[int]) -> Iterator[Made]:
    accepted, segment = accepted_text(dialogue), dialogue.segment
    for number, past in enumerate(dialogue.rounds):
        if not (number and past.revision and accepted):
            continue
        # A study cuts a template down for a prefix system. In a log, the prefix is all that the person made.
        if template := past.template if imported else past.revision.template:
            place, shown = f"segment {segment.position + 1}, {system}, round {number}", dialogue.rounds[number - 1].text
            its_segment = Segment(next(positions), segment.source, accepted, shown, place)
            yield Made(its_segment, template, dialogue.rounds[:number])
