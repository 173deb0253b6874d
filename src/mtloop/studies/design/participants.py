"""Participants: enrolling them, their links, where they are, and erasing them."""

import hashlib
import logging
import secrets
from itertools import count, islice
from typing import Any

import sqlalchemy as sa

from mtloop.harness.core.errors import InputError
from mtloop.harness.store.runs import Store, now
from mtloop.harness.store.schema import arms, dialogues, events, measures, participants, refills, reports, runs, steps
from mtloop.studies.design.assignment import imbalances, itinerary
from mtloop.studies.design.design import MAX_PARTICIPANTS, Design
from mtloop.studies.study import Study

_AT_THE_START = {"step": 0, "next_event": 0, "step_bytes": 0}

log = logging.getLogger(__name__)


def hashed(token: str) -> str:
    """A token is 128 random bits, so it needs neither salt nor a slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def enrol(connection: sa.Connection, run: int, design: Design, people: int) -> dict[str, str]:
    """Returns their tokens by code. Slots that withdrawals have freed are filled first."""
    earlier = connection.scalars(sa.select(participants.c.slot).where(participants.c.run_id == run)).all()
    if len(earlier) + people > MAX_PARTICIPANTS:
        raise InputError(f"A study takes at most {MAX_PARTICIPANTS:,} participants, and has {len(earlier)}: add fewer.")
    taken = {slot for slot in earlier if slot is not None}
    slots = list(islice((slot for slot in count() if slot not in taken), people))
    tokens = {f"P{len(earlier) + number + 1:02}": _token() for number in range(people)}
    for slot, (code, token) in zip(slots, tokens.items(), strict=True):
        planned = list(itinerary(design, slot))
        values = {"run_id": run, "code": code, "slot": slot, "token_sha256": hashed(token), "steps": len(planned)}
        identity = connection.scalar(participants.insert().returning(participants.c.id), values | _AT_THE_START)
        rows = [{"participant_id": identity, "number": number, **vars(step)} for number, step in enumerate(planned)]
        connection.execute(steps.insert(), rows)
    mark_finished(connection, run)
    for warning in imbalances([*taken, *slots], len(design.conditions), design.blocks):
        log.warning(warning)
    return tokens


def reissue(store: Store, study: Study, code: str) -> dict[str, str]:
    """The old link stops working. The person goes on where they were."""
    token = _token()
    with store.database.writing() as connection:
        person = _person(connection, study, code)
        connection.execute(participants.update().where(participants.c.id == person.id), {"token_sha256": hashed(token)})
    return {person.code: token}


def withdraw(store: Store, study: Study, code: str) -> str:
    its_arms = [arm.id for arm in study.arms]
    with store.database.writing() as connection:
        person = _person(connection, study, code)
        for table in (events, refills, steps):
            connection.execute(table.delete().where(table.c.participant_id == person.id))
        connection.execute(
            dialogues.delete().where(dialogues.c.arm_id.in_(its_arms), dialogues.c.editor == person.code)
        )
        connection.execute(measures.delete().where(measures.c.arm_id.in_(its_arms)))
        connection.execute(reports.delete())
        erased = {"slot": None, "token_sha256": None, "last_seen": None, "steps": 0, **_AT_THE_START}
        connection.execute(participants.update().where(participants.c.id == person.id), erased)
        mark_finished(connection, study.run.id)
    store.database.purge()
    return str(person.code)


def mark_finished(connection: sa.Connection, run: int) -> None:
    """A study is finished while nobody has a step left."""
    busy = sa.exists().where(participants.c.run_id == run, participants.c.step < participants.c.steps)
    connection.execute(
        runs.update().where(runs.c.id == run), {"finished": None if connection.scalar(busy.select()) else now()}
    )


def assignments(store: Store, study: Study, tokens: dict[str, str], url: str) -> list[dict[str, Any]]:
    query = (
        sa.select(participants.c.code, steps)
        .join_from(participants, steps)
        .where(participants.c.run_id == study.run.id, participants.c.code.in_(tokens), steps.c.kind == "segment")
        .order_by(participants.c.id, steps.c.number)
    )
    with store.database.reading() as connection:
        return [
            {
                "participant": row.code,
                "link": f"{url}/p/{tokens[row.code]}",
                "condition": study.design.conditions[row.condition].name,
                "block": row.block + 1,
                "segment": row.segment + 1,
                "position": row.position,
            }
            for row in connection.execute(query)
        ]


def whereabouts(store: Store, study: Study) -> list[dict[str, Any]]:
    current = sa.and_(steps.c.participant_id == participants.c.id, steps.c.number == participants.c.step)
    done = sa.select(sa.func.count()).select_from(dialogues.join(arms))
    done = done.where(arms.c.run_id == study.run.id, dialogues.c.editor == participants.c.code)
    query = sa.select(participants, steps.c.kind, steps.c.condition, done.scalar_subquery().label("done"))
    query = query.select_from(participants.outerjoin(steps, current)).where(participants.c.run_id == study.run.id)
    with store.database.reading() as connection:
        return [
            {
                "participant": row.code,
                "state": _state(row),
                "condition": None if row.condition is None else study.design.conditions[row.condition].name,
                "segments_done": row.done,
                "segments": 0 if row.slot is None else sum(map(len, study.design.blocks)),
                "last_seen": row.last_seen and f"{row.last_seen:%Y-%m-%dT%H:%M:%SZ}",
            }
            for row in connection.execute(query.order_by(participants.c.id))
        ]


def _state(row: Any) -> str:
    if row.slot is None:
        return "withdrawn"
    named = {None: "finished", "consent": "not started", "segment": "translating"}
    return named.get(row.kind, "questionnaire" if row.kind in ("before", "block", "end") else row.kind)


def _token() -> str:
    return secrets.token_hex(16)  # letters and digits survive mail programs and double clicks


def _person(connection: sa.Connection, study: Study, code: str) -> Any:
    query = participants.select().where(participants.c.run_id == study.run.id, participants.c.slot.is_not(None))
    if (person := connection.execute(query.where(participants.c.code == code.strip().upper())).first()) is None:
        raise InputError(f"Study {study.run.id} has no participant {code}: `mtloop study status` lists them.")
    return person
