"""Creates a study: its design, its first responses and its participants are stored together or not at all."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from mtloop.harness.core.aids import NO_AIDS, Aids
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import Conversation, ask, warm_up
from mtloop.harness.core.progress import progress_bar
from mtloop.harness.core.protocol import System, close, expect_segments, uses_of
from mtloop.harness.core.words import WordRule, word_rule
from mtloop.harness.experiments.provenance import provenance_of
from mtloop.harness.plugins.systems import NamedSystem
from mtloop.harness.store.database import Location, check_usable
from mtloop.harness.store.runs import Arm, Store
from mtloop.harness.store.studies import StoredAnswer, StudyTransaction
from mtloop.studies.aids import with_aids
from mtloop.studies.design.condition_aids import aids_by_condition
from mtloop.studies.design.design import Condition, Design
from mtloop.studies.design.participants import Tokens, enrol
from mtloop.studies.design.study_file import read_study
from mtloop.studies.planning.plan import weak_design_warning
from mtloop.studies.study import practice_segments, stored_answer

_NO_RESPONSE = StoredAnswer(response="", error=None, ms=None, details=None)

log = logging.getLogger(__name__)


def create_study(file: Path, db: Location, device: str) -> tuple[int, Tokens]:
    """Returns the run's id, and each participant's token."""
    design, segments = read_study(file)
    check_usable(db)
    pair = Pair.parse(design.pair)
    words = word_rule(False, design.keeps_tags)
    given = [segment for segment in [*segments, *practice_segments(design)] if segment.source]
    provenance = provenance_of(segments, pair, words)
    aids = aids_by_condition(design, file, given, provenance)
    with ExitStack() as closing:
        systems = _loaded(design, file, device, len(segments), closing)
        arms = [_arm(condition, systems.get(condition.system or "")) for condition in design.conditions]
        made: dict[object, dict[int, StoredAnswer]] = {}  # conditions that share system and aids start from one text
        by_arm = []
        for one, its_aids in zip(design.conditions, aids, strict=True):
            key = one.system, one.glossary, one.memory, one.learn
            if one.system and one.has_first_response and key not in made:
                # A system that learns answers each person when they reach a segment.
                ahead = [segment for segment in given if not one.learn or segment.position < 0]
                made[key] = _first_responses(one.system, systems[one.system], ahead, pair, words, its_aids)
            firsts = made[key] if one.has_first_response else {}
            by_arm.append(firsts | {at: with_aids(firsts.get(at, _NO_RESPONSE), its) for at, its in its_aids.items()})
    with Store(db, create=True) as store, StudyTransaction.writing(store) as transaction:
        run = transaction.add_study(design.model_dump(mode="json"), provenance, arms, segments, by_arm)
        tokens = enrol(transaction, run, design, design.participants)
    if warning := weak_design_warning(design):
        log.warning(warning)
    return run, tokens


def _loaded(design: Design, file: Path, device: str, segments: int, closing: ExitStack) -> dict[str, System]:
    systems: dict[str, System] = {}
    mistakes = []
    for number, condition in enumerate(design.conditions, 1):
        if condition.system and condition.system not in systems:
            try:
                systems[condition.system] = NamedSystem.parse(condition.system).load(
                    Pair.parse(design.pair), device, design.numerics
                )
                closing.callback(close, systems[condition.system])
                expect_segments(systems[condition.system], segments, segments)
            except InputError as error:
                mistakes.append(f"conditions[{number}].system: {str(error).rstrip('.')}")
    if mistakes:
        raise InputError(f"{file} names systems that do not load. {'; '.join(mistakes)}.")
    return systems


def _arm(condition: Condition, system: System | None) -> Arm:
    uses = uses_of(system) if system else "source"
    return Arm(system=condition.name, uses=uses, provenance=dict(getattr(system, "provenance", {})))


def _first_responses(
    name: str, system: System, segments: Sequence[Segment], pair: Pair, words: WordRule, aids: Mapping[int, Aids]
) -> dict[int, StoredAnswer]:
    """By the position of the segment."""
    warm_up(system, pair)
    answers = {}
    with progress_bar(f"First responses of {name}", len(segments)) as advance:
        for segment in segments:
            talk = Conversation(f"first-{segment.position}", segment, pair, uses_of(system), words)
            request = replace(talk, aids=aids.get(segment.position, NO_AIDS)).request(None)
            answers[segment.position] = stored_answer(ask(system, [request])[0])
            advance(1)
    if errors := [answer.error for answer in answers.values() if answer.error is not None]:
        log.warning(
            "%s failed on %d of %d segments, which people will begin with an empty field: %s",
            *(name, len(errors), len(answers), errors[0]),
        )
    if empty := [at + 1 for at, one in answers.items() if one.response is not None and not one.response.strip()]:
        log.warning("%s gave no text for %d segments, the first of them line %d.", name, len(empty), empty[0])
    return answers
