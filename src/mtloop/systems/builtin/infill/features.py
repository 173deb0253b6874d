"""What the confidence is told about a word. A model's weights name these, so a meaning may never change."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from rapidfuzz.distance import Indel
from rapidfuzz.process import extractOne

from mtloop.harness.core.protocol import Request
from mtloop.harness.core.words import RAW
from mtloop.systems.builtin.infill.exploration import Evidence, Gap, Word
from mtloop.systems.builtin.infill.rejections import Rejected, kept_words, verdicts

# A confidence that knows this feature can weigh a word that the editor removed. Older ones are shown no such word.
REMOVED = "removed_here"
# A confidence that is to serve any model does without these.
OF_ONE_VOCABULARY = ("tokens", "rarity")

_FLOOR = 1e-9
_STEM = 5  # characters
_ROUNDS = 5
_NEARBY = 4  # words


@dataclass(frozen=True)
class Findings:
    """What the search found for one request."""

    request: Request
    gaps: Sequence[Gap]
    likeliest: Sequence[str]  # the best fill of each
    rejected: Sequence[Rejected]  # at each place of the text, whether or not it has a blank

    @cached_property
    def candidates(self) -> list[dict[Word, Evidence]]:
        return [gap.candidates() for gap in self.gaps]


def describe(findings: Findings) -> Iterator[dict[str, float]]:
    """For each candidate of each blank. Ranks and sums of mass are among the words that were not rejected there."""
    request, gaps = findings.request, findings.gaps
    source, in_order = RAW.split(request.source), kept_words(request.template)
    kept = Counter(in_order)
    in_source, source_stems, kept_stems = Counter(source), _stems(source), _stems(kept)
    ever_rejected = frozenset[str]().union(*(one.words for one in findings.rejected))
    rejected_stems = _stems(ever_rejected)
    first = Counter(RAW.split(request.history[0].text or "")[:512])
    shown = Counter(word for past in request.history[-_ROUNDS:] for word in set(RAW.split(past.text or "")))
    fresh = [
        {word: evidence.mass for word, evidence in words.items() if word.text not in gap.rejected.words}
        for gap, words in zip(gaps, findings.candidates, strict=True)
    ]
    everywhere: defaultdict[str, float] = defaultdict(float)
    for masses in fresh:
        for word, mass in masses.items():
            everywhere[word.text] += mass
    habits, given_up = _of_editor(request)
    of_request = _of_request(request, source, in_order, first, len(gaps)) | habits
    lacking, folded_source, folded_kept = (_folded(words) for words in (first - kept, in_source - kept, kept))
    for blank, (gap, words, masses) in enumerate(zip(gaps, findings.candidates, fresh, strict=True)):
        best, rejected = RAW.split(findings.likeliest[blank]), gap.rejected.words
        by_stem: defaultdict[str, float] = defaultdict(float)
        for word, mass in masses.items():
            by_stem[word.text[:_STEM].lower()] += mass
        ranks = {word: rank for rank, word in enumerate(sorted(masses, key=lambda word: -masses[word]))}
        tried = [set(trial.words) for trial in gap.trials.values() if trial.words]
        in_tried, folded = Counter(word for fill in tried for word in fill), _folded(rejected)
        of_blank = _of_place(gaps, blank, in_order) | {
            "likeliest_length": math.log1p(len(best)),
            "rejected_here": math.log1p(len(rejected)),
            "first_response_here": math.log1p(sum(len(word) for word in rejected if word in first)),
            "most_mass": _log(max(masses.values(), default=0.0)),
            "total_mass": _log(sum(by_stem.values())),
            "opening_mass": _log(sum(mass for word, mass in masses.items() if not words[word].position)),
            "empty_fill": _log(gap.ending(gap.trial(()))),
            "after_typed_word": bool(gap.blank.place) and in_order[gap.blank.place - 1] not in shown,
        }
        for (word, evidence), beside in zip(words.items(), _beside_the_text(gap, words, in_order), strict=True):
            text, repeat = word
            stem, counted = text[:_STEM].lower(), masses.get(word, 0.0)
            yield {
                **of_request,
                **of_blank,
                **beside,
                "mass": _log(evidence.mass),
                "reach": _log(evidence.reach),
                "own": _log(evidence.own),
                "unsearched": not evidence.mass,
                "own_probability": evidence.own,
                "ending": _log(evidence.ending),
                "mass_in_other_blanks": _log(everywhere[text] - counted),
                "mass_of_inflections": _log(by_stem.get(stem, 0.0) - counted),
                "rank": math.log1p(ranks.get(word, 0)),
                "share_of_tried": in_tried[text] / max(len(tried), 1),
                "times_shown": shown[text],
                "rejected_in_other_case": text.lower() in folded and text not in rejected,
                "in_likeliest": best.count(text) > repeat,
                "position": math.log1p(evidence.position),
                "opening": not evidence.position,
                "repeated": repeat > 0,
                "characters": math.log(len(text)),
                "tokens": math.log1p(len(evidence.tokens)),
                "rarity": math.log1p(max(evidence.tokens, default=0)),
                "punctuation": not text[0].isalnum(),
                "capital": text[0].isupper(),
                "owed_to_source": in_source[text] > kept[text],
                "stem_in_source": stem in source_stems,
                "kept": kept[text] > 0,
                "stem_kept": stem in kept_stems,
                "kept_earlier": text in given_up,
                "owed_to_first_response": first[text] > kept[text],
                "rejected_elsewhere": text in ever_rejected and text not in rejected,
                "stem_rejected": stem in rejected_stems,
                "like_a_rejected_word": _likeness(text, rejected),
                "resembles_source": _resemblance(text, folded_source),
                "resembles_kept": _resemblance(text, folded_kept),
                "resembles_first_response": _resemblance(text, lacking),
            }


def _of_request(
    request: Request, source: Sequence[str], kept: Sequence[str], first: Collection[str], blanks: int
) -> dict[str, float]:
    unwritten = len(request.source) - sum(len(word) + 1 for word in kept)
    return {
        "rounds": math.log(len(request.history)),
        "blanks": math.log(blanks),
        "words_to_a_blank": min(max((len(source) - len(kept)) / blanks, -2), 10),
        "characters_to_a_blank": min(max(unwritten / blanks, -20), 60),
        "share_kept": min(len(kept) / max(len(source), 1), 2),
        "source_length": math.log1p(len(source)),
        "typed": min(sum(word not in first for word in kept), 15),
    }


def _of_editor(request: Request) -> tuple[dict[str, float], Collection[str]]:
    """Signs of how exactly the editor marks what is wrong, and the words that they once kept and no longer do."""
    rounds = [
        (Counter(RAW.split(text)), Counter(kept_words(revised)))
        for text, revised in verdicts(request.history[-_ROUNDS:], request.template)
    ] or [(Counter(), Counter())]
    typed = [(kept - shown).total() for shown, kept in rounds]
    given_up = {word for _, kept in rounds for word in kept - rounds[-1][1]}
    came_back = sum(((shown - kept) & (next_kept - kept)).total() for (shown, kept), (_, next_kept) in pairwise(rounds))
    return {
        "typed_last": math.log1p(typed[-1]),
        "one_word_a_round": max(typed) <= 1,
        "given_up": math.log1p(len(given_up)),
        "came_back": math.log1p(came_back),
    }, given_up


def _of_place(gaps: Sequence[Gap], blank: int, kept: Sequence[str]) -> dict[str, float]:
    place, is_last = gaps[blank].blank.place, blank == len(gaps) - 1
    before = gaps[blank - 1].blank.place if blank else 0
    after = len(kept) if is_last else gaps[blank + 1].blank.place
    return {
        "first_blank": blank == 0,
        "last_blank": is_last,
        "to_the_end": place == len(kept),
        "kept_before": math.log1p(place - before),
        "kept_after": math.log1p(after - place),
        "after_punctuation": place > 0 and not kept[place - 1][0].isalnum(),
        "before_punctuation": place < len(kept) and not kept[place][0].isalnum(),
    }


def _beside_the_text(gap: Gap, words: Mapping[Word, Evidence], kept: Sequence[str]) -> Iterator[dict[str, float]]:
    """How each word stands to the text that was removed from its blank, and to the kept text on either side."""
    stretches = [RAW.split(text) for text in gap.rejected.stretches]
    last, place = stretches[-1] if stretches else [], gap.blank.place
    before, after = kept[max(place - _NEARBY, 0) : place], kept[place : place + _NEARBY]
    for (text, _), evidence in words.items():
        at = last.index(text) if text in last else None
        yield {
            REMOVED: text in gap.rejected.words,
            "times_removed": sum(text in stretch for stretch in stretches),
            "removed_last": at is not None,
            "removed_length": math.log1p(len(last)),
            "removed_before_it": 0 if at is None else math.log1p(at),
            "removed_after_it": 0 if at is None else math.log(len(last) - at),
            "after_removed_word": bool(evidence.before) and evidence.before[-1] in gap.rejected.words,
            "past_kept_word": bool(after) and after[0] in evidence.before,
            "is_next_kept": text in after[:1],
            "kept_just_after": text in after,
            "kept_just_before": text in before,
        }


def _log(probability: float) -> float:
    return math.log(max(probability, _FLOOR))


def _folded(words: Iterable[str]) -> set[str]:
    return {word.lower() for word in words}


def _stems(words: Iterable[str]) -> set[str]:
    return {word[:_STEM].lower() for word in words if len(word) >= _STEM}


def _likeness(word: str, others: Collection[str]) -> float:
    """Near 1 for another inflection of one of them."""
    return max((_shared(word.lower(), other.lower()) / max(len(word), len(other)) for other in others), default=0.0)


def _resemblance(word: str, folded: Collection[str]) -> float:
    """Near 1 for a cognate or another spelling of one of them."""
    nearest = extractOne(word.lower(), folded, scorer=Indel.normalized_similarity)
    return nearest[1] if nearest else 0.0


def _shared(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))
