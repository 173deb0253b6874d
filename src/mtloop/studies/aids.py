"""A condition's terms and matches: how they are stored with a first response, and what a participant sees of them."""

from collections.abc import Sequence
from dataclasses import astuple, replace
from typing import TypeVar

from mtloop.harness.core.aids import Aids
from mtloop.harness.core.fields import Json
from mtloop.harness.core.protocol import Match, Term
from mtloop.harness.store.studies import StoredAnswer
from mtloop.studies.events.events import Event, Insert
from mtloop.studies.events.text_field import on_one_line

MOST_MATCHES_SHOWN = 3
LEAST_SIMILARITY_SHOWN = 0.7  # as is usual in CAT tools. A system gets weaker matches too.

_AIDS = "study_aids"  # a key of a stored first response's details

_Stored = TypeVar("_Stored", bound=StoredAnswer)


def with_aids(first: _Stored, aids: Aids) -> _Stored:
    """So that neither the server nor a report needs the glossary or the memory."""
    noted = {"terms": list(map(astuple, aids.terms)), "matches": list(map(astuple, aids.matches))}
    return replace(first, details=(first.details or {}) | {_AIDS: noted})


def aids_of(first: StoredAnswer | None) -> Aids:
    noted = ((first and first.details) or {}).get(_AIDS, {})
    terms, matches = noted.get("terms", ()), noted.get("matches", ())
    return Aids(terms=tuple(Term(*one) for one in terms), matches=tuple(Match(*one) for one in matches))


def own_details(first: StoredAnswer) -> Json:
    """Those that the system gave."""
    return {key: value for key, value in (first.details or {}).items() if key != _AIDS}


def shown(aids: Aids) -> Json:
    """A percentage is rounded down, so that only the same source has 100."""
    matches = [match for match in aids.matches if match.similarity >= LEAST_SIMILARITY_SHOWN][:MOST_MATCHES_SHOWN]
    return {
        "terms": [_entry(term) for term in aids.terms],
        "matches": [_entry(match) | {"percent": int(round(100 * match.similarity, 6))} for match in matches],
    }


def use_of(aids: Aids, log: Sequence[Event]) -> dict[str, float]:
    """How many were shown, and how many of those the person inserted at least once."""
    numbers: dict[str, float] = {}
    for name, entries in shown(aids).items():
        chosen = {event.entry for event in log if isinstance(event, Insert) and name.startswith(event.kind)}
        numbers |= {f"{name}_shown": len(entries), f"{name}_inserted": len(chosen.intersection(range(len(entries))))}
    return numbers


def _entry(one: Term | Match) -> Json:
    return {"source": one.source, "target": on_one_line(one.target)}
