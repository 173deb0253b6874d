"""`terms=true`: up to three searches, of which each is made only if the last one's answer lacks a term.

1. The usual one. Where the model finds a term by itself, it also fits it in best.
2. The model reads the missing terms' translations in the source, and mostly copies them.
3. The terms become kept parts of the template, as if the editor had typed them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import regex

from mtloop.harness.core.protocol import Request, Response, Term
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import HAN_OR_KANA, THAI_LETTER
from mtloop.systems.model.vocabulary import Vocabulary

MOST_TERMS = 100  # of a request

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{HAN_OR_KANA}{THAI_LETTER}]]"  # of a script with spaces
_ENDING = 3  # letters that a word of the source may have beyond its term

Span = tuple[int, int]


class Attempt(NamedTuple):
    request: Request
    shown: Sequence[Term] = ()  # in the source, by `with_terms_shown`
    is_forced: bool = False  # the template has kept parts that the editor did not send


def respond_with_terms(
    search: Callable[[Sequence[Attempt]], list[Response]], requests: Sequence[Request]
) -> list[Response]:
    requests = [replace(one, terms=_standing(one)) for one in requests]
    # A few words at the caret need not hold any term, and a typist cannot wait for a second search.
    attempts = [Attempt(one, one.terms if one.next_words else ()) for one in requests]
    responses = search(attempts)
    for searches, stricter in enumerate((_showing, _forcing), 2):
        again = {
            place: attempt
            for place, (last, response) in enumerate(zip(attempts, responses, strict=True))
            if response.error is None and not last.request.next_words and (attempt := stricter(last, response.text))
        }
        for (place, attempt), response in zip(again.items(), search(list(again.values())), strict=True):
            if response.error is None:  # the source or the template may have grown too long
                attempts[place] = attempt
                responses[place] = replace(response, details={**response.details, "searches": searches})
    return responses


def with_terms_shown(request: Request, terms: Sequence[Term], vocabulary: Vocabulary) -> Request:
    """Each term's translation in its place in the source, if the model can read it. Longer terms go first."""
    source, changes = request.source, dict[Span, str]()
    for term in sorted(terms, key=lambda term: -len(term.source)):
        is_readable = vocabulary.unknown not in vocabulary.encode_source(term.target)
        for start, end in _occurrences(term, source) if is_readable else ():
            if not any(start < theirs[1] and theirs[0] < end for theirs in changes):
                changes[start, end] = term.target if start or source[0].islower() else _capitalized(term.target)
    for (start, end), target in sorted(changes.items(), reverse=True):
        source = source[:start] + target + source[end:]
    return replace(request, source=source)


def _standing(request: Request) -> tuple[Term, ...]:
    """The terms that the editor has not deleted. Of several for one source, the first counts."""
    distinct: dict[str, Term] = {}
    for term in request.terms:
        if term.source.strip() and term.target.strip():
            distinct.setdefault(term.source.strip(), Term(term.source.strip(), " ".join(term.target.split())))
    return tuple(term for term in list(distinct.values())[:MOST_TERMS] if not _was_deleted(term, request))


def _missing(request: Request, text: str) -> list[Term]:
    """None if there is no blank to put one in."""
    has_room = request.template.blanks or not request.template
    return [term for term in request.terms if has_room and not _holds(text, term)]


def _showing(last: Attempt, text: str) -> Attempt | None:
    missing = _missing(last.request, text)
    return Attempt(last.request, missing) if missing else None


def _forcing(last: Attempt, text: str) -> Attempt | None:
    """Each term goes into the blank that is nearest to its place in `text` or, if it has none, in the source."""
    request = last.request
    if not _missing(request, text):
        return None
    template = request.template or Template([None], request.template.rule)
    fills = _fills(template, text)
    places = {}
    for term in request.terms:
        if any(_holds(part.text, term) for part in template.kept):
            continue
        if found := regex.search(rf"{_LETTER}*{regex.escape(term.target)}{_LETTER}*", text, regex.V1 | regex.I):
            places[found[0] if _holds(found[0], term) else term.target] = float(found.start())
        else:
            start = next(_occurrences(term, request.source), (_folded(request.source).find(_folded(term.source)), 0))[0]
            places[term.target] = max(start, 0) * len(text) / len(request.source)
    inserted: dict[int, list[Kept | str | None]] = {at: [] for at in fills}
    for words, place in sorted(places.items(), key=lambda one: one[1]):
        if not any(len(other) > len(words) and _folded(words) in _folded(other) for other in places):
            inserted[min(fills, key=lambda at: max(fills[at][0] - place, place - fills[at][1]))] += words, None
    parts = [one for at, part in enumerate(template) for one in (part, *inserted.get(at, ()))]
    return Attempt(replace(request, template=Template(parts, template.rule)), last.shown, is_forced=True)


def _fills(template: Template, text: str) -> dict[int, Span]:
    """For each blank, by its place among the parts, what it spans in `text`."""
    kept = iter(template.locate(text) or ())  # `lcd:order=free` may have broken the template
    spans = [(0, 0), *(next(kept, (0, 0)) if part else (0, 0) for part in template), (len(text), len(text))]
    return {at: (spans[at][1], spans[at + 2][0]) for at, part in enumerate(template) if part is None}


def _was_deleted(term: Term, request: Request) -> bool:
    """Whether a response had it, and the editor read that far and kept it nowhere."""
    later = [past.revision.template if past.revision else past.template for past in request.history[1:]]
    for past, revised in zip(request.history, [*later, request.template], strict=False):
        kept = _folded(" ".join(part.text for part in revised.kept))
        place = _folded(past.text or "").find(target := _folded(term.target))
        if place < 0 or not revised or target in kept:
            continue
        if revised != revised.prefix() or not kept:
            return True
        is_being_typed = any(
            kept.endswith(f" {target[:size]}") or kept == target[:size] for size in range(1, len(target))
        )
        if place < len(kept) and not is_being_typed:
            return True
    return False


def _occurrences(term: Term, source: str) -> Iterator[Span]:
    """As whole words, which may be inflected. A term in capitals, such as IT, stands only so."""
    words = r"[\s\-‐‑]*".join(map(regex.escape, regex.split(r"[\s\-‐‑]+", term.source)))
    ending = "s?" if len(term.source) <= _ENDING else rf"\p{{Ll}}{{0,{_ENDING}}}"
    edges = [
        rf"(?<!{_LETTER})" * _is_letter(term.source[0]),
        rf"(?:{ending})(?!{_LETTER})" * _is_letter(term.source[-1]),
    ]
    flags = regex.V1 | regex.IGNORECASE * (not term.source.isupper())
    return (found.span() for found in regex.finditer(words.join(edges), source, flags) if found[0])


def _is_letter(character: str) -> bool:
    return bool(regex.match(_LETTER, character, regex.V1))


def _holds(text: str, term: Term) -> bool:
    """Also inflected, or as a part of a compound."""
    return _folded(term.target) in _folded(text)


def _folded(text: str) -> str:
    return " ".join(text.lower().split())


def _capitalized(text: str) -> str:
    """Not a name such as iPhone."""
    return text[0].upper() + text[1:] if text.split()[0].islower() else text
