"""Participants: enrolling them, their links, how far they have come, and erasing them."""

import hashlib
import logging
import secrets
from itertools import count, islice

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.store.runs import Store
from mtloop.harness.store.studies import (
    QUESTIONNAIRES,
    Participant,
    Progress,
    StudyTransaction,
    planned_segments,
    progress_of,
)
from mtloop.studies.design.assignment import imbalances, itinerary
from mtloop.studies.design.design import MAX_PARTICIPANTS, Design
from mtloop.studies.document import OpenDocument
from mtloop.studies.study import Study

Tokens = dict[str, str]  # the secret part of each person's link, by code; the store has only their hashes

log = logging.getLogger(__name__)


def enrol(transaction: StudyTransaction, run: int, design: Design, people: int) -> Tokens:
    """Slots that withdrawals have freed are filled first."""
    earlier = transaction.participants(run)
    if len(earlier) + people > MAX_PARTICIPANTS:
        raise InputError(f"A study takes at most {MAX_PARTICIPANTS:,} participants, and has {len(earlier)}: add fewer.")
    taken = {person.slot for person in earlier if person.slot is not None}
    slots = list(islice((slot for slot in count() if slot not in taken), people))
    tokens = {f"P{len(earlier) + number + 1:02}": _new_token() for number in range(people)}
    for slot, (code, token) in zip(slots, tokens.items(), strict=True):
        transaction.add_participant(run, code, slot, hashed(token), list(itinerary(design, slot)))
    transaction.mark_finished(run)
    for warning in imbalances([*taken, *slots], len(design.conditions), design.blocks):
        log.warning(warning)
    return tokens


def add(store: Store, study: Study, people: int) -> Tokens:
    with StudyTransaction.writing(store) as transaction:
        return enrol(transaction, study.run.id, study.design, people)


def reissue(store: Store, study: Study, code: str) -> Tokens:
    """The old link stops working. The person goes on where they were."""
    token = _new_token()
    with StudyTransaction.writing(store) as transaction:
        person = enrolled(transaction, study, code)
        transaction.replace_token(person, hashed(token))
    return {person.code: token}


def withdraw(store: Store, study: Study, code: str) -> str:
    """Erases all that the person did. Returns their code as it is stored."""
    with StudyTransaction.writing(store) as transaction:
        person = enrolled(transaction, study, code)
        transaction.erase(person)
    store.database.purge()
    return person.code


def assignments(store: Store, study: Study, tokens: Tokens, url: str) -> list[Json]:
    """The rows of `study create --json`: one for each segment of each person in `tokens`."""
    return [
        {
            "participant": planned.code,
            "link": f"{url}/p/{tokens[planned.code]}",
            "condition": study.condition_name(planned.condition),
            "block": planned.block + 1,
            "segment": planned.segment + 1,
            "position": planned.position,
        }
        for planned in planned_segments(store, study.run.id, list(tokens))
    ]


def whereabouts(store: Store, study: Study) -> list[Json]:
    """The rows of `study status --json`: one for each person."""
    people = progress_of(store, study.run.id)
    with StudyTransaction.reading(store) as transaction:
        return [_status(study, one, OpenDocument.at(transaction, study, one.participant, one.step)) for one in people]


def hashed(token: str) -> str:
    """A token is 128 random bits, so it needs neither salt nor a slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _new_token() -> str:
    return secrets.token_hex(16)  # letters and digits survive mail programs and double clicks


def enrolled(transaction: StudyTransaction, study: Study, code: str) -> Participant:
    person = transaction.participant_with_code(study.run.id, code.strip().upper())
    if person is None or person.slot is None:
        raise InputError(f"Study {study.run.id} has no participant {code}: `mtloop study status` lists them.")
    return person


def _status(study: Study, progress: Progress, document: OpenDocument | None) -> Json:
    person, step = progress.participant, progress.step
    segments = sum(map(len, study.design.blocks))
    return {
        "participant": person.code,
        "state": _state(progress, segments),
        "condition": study.condition_name(step.condition) if step else None,
        "segments_done": progress.segments_done + (document.accepted if document else 0),
        "segments": 0 if person.slot is None else segments,
        "last_seen": person.last_seen and f"{person.last_seen:%Y-%m-%dT%H:%M:%SZ}",
    }


def _state(progress: Progress, segments: int) -> str:
    if progress.participant.slot is None:
        return "withdrawn"
    if progress.step is None:
        return "finished" if progress.segments_done == segments else "stopped"
    if (kind := progress.step.kind) in QUESTIONNAIRES:
        return "questionnaire"
    return {"consent": "not started", "segment": "translating"}.get(kind, kind)
