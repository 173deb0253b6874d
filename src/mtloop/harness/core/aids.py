"""What a job offers a system for one segment, and the part of it that stays on record with the dialogue."""

from dataclasses import dataclass, replace

from mtloop.harness.core.dialogue import Dialogue
from mtloop.harness.core.protocol import Match, Round, Term, Unit

OFFERED = "offered_aids"  # a key of the first round's details
UNLEARNED = "failed_to_learn"  # another: what the system raised as it was taught an earlier segment


@dataclass(frozen=True)
class Aids:
    """The fields of a `Request` that have these names."""

    context: tuple[Unit, ...] = ()
    terms: tuple[Term, ...] = ()
    matches: tuple[Match, ...] = ()
    job: str | None = None


@dataclass(frozen=True)
class Offer:
    """What measures need of a segment's aids, so that a report reads no glossary and no memory."""

    terms: tuple[Term, ...] = ()
    similarity: float | None = None  # of the best match, if there was one


NO_AIDS = Aids()


def with_offer(first: Round, aids: Aids) -> Round:
    """A dialogue's first round, with the record of `aids`."""
    details = {key: value for key, value in first.details.items() if key != OFFERED}
    if aids.terms or aids.matches:
        similarity = aids.matches[0].similarity if aids.matches else None
        details[OFFERED] = {"terms": [[term.source, term.target] for term in aids.terms], "similarity": similarity}
    return replace(first, details=details)


def offer_of(dialogue: Dialogue) -> Offer:
    """Empty if the segment had no term and no match, or the run no aids."""
    noted = dialogue.rounds[0].details.get(OFFERED, {})
    return Offer(tuple(Term(*pair) for pair in noted.get("terms", ())), noted.get("similarity"))
