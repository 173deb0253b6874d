"""What the confidence is told about a word. A model's weights name these, so a meaning may never change."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

from mtloop.harness.core.protocol import Request
from mtloop.harness.core.words import RAW
from mtloop.systems.builtin.infill.exploration import Evidence, ExplorationRule, Word
from mtloop.systems.builtin.infill.rejections import kept_words

_FLOOR = 1e-9
_STEM = 5  # characters
_ROUNDS = 5


def describe(
    request: Request, rule: ExplorationRule, found: Sequence[Mapping[Word, Evidence]], likeliest: Sequence[str]
) -> Iterator[dict[str, float]]:
    """For each word of each blank. `likeliest` has the fills of the best hypothesis."""
    source, in_order = RAW.split(request.source), kept_words(request.template)
    kept = Counter(in_order)
    in_source, source_stems, kept_stems = Counter(source), _stems(source), _stems(kept)
    rejected_stems = _stems(rule.ever_rejected)
    first = Counter(RAW.split(request.history[0].text or "")[:512])
    shown = Counter(word for past in request.history[-_ROUNDS:] for word in set(RAW.split(past.text or "")))
    everywhere: defaultdict[str, float] = defaultdict(float)
    for words in found:
        for word, evidence in words.items():
            everywhere[word.text] += evidence.mass
    of_request = _of_request(request, source, in_order, first, len(found))
    for blank, words in enumerate(found):
        best, rejected = RAW.split(likeliest[blank]), rule.rejected[blank]
        by_stem: defaultdict[str, float] = defaultdict(float)
        for word, evidence in words.items():
            by_stem[word.text[:_STEM].lower()] += evidence.mass
        ranks = {word: rank for rank, word in enumerate(sorted(words, key=lambda word: -words[word].mass))}
        tried = [set(trial.words) for trial in rule.trials[blank].values() if trial.spans]
        in_tried, folded = Counter(word for fill in tried for word in fill), set(map(str.lower, rejected))
        of_blank = _of_place(rule, blank, in_order) | {
            "likeliest_length": math.log1p(len(best)),
            "rejected_here": math.log1p(len(rejected)),
            "first_response_here": math.log1p(sum(len(word) for word in rejected if word in first)),
            "most_mass": _log(max((one.mass for one in words.values()), default=0.0)),
            "total_mass": _log(sum(by_stem.values())),
            "opening_mass": _log(sum(one.mass for one in words.values() if not one.position)),
        }
        for (text, repeat), evidence in words.items():
            stem = text[:_STEM].lower()
            yield {
                **of_request,
                **of_blank,
                "mass": _log(evidence.mass),
                "reach": _log(evidence.reach),
                "own": _log(evidence.own),
                "mass_in_other_blanks": _log(everywhere[text] - evidence.mass),
                "mass_of_inflections": _log(by_stem[stem] - evidence.mass),
                "rank": math.log1p(ranks[Word(text, repeat)]),
                "share_of_tried": in_tried[text] / max(len(tried), 1),
                "times_shown": shown[text],
                "rejected_in_other_case": text.lower() in folded,
                "in_likeliest": best.count(text) > repeat,
                "position": math.log1p(evidence.position),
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
                "owed_to_first_response": first[text] > kept[text],
                "rejected_elsewhere": text in rule.ever_rejected,
                "stem_rejected": stem in rejected_stems,
                "like_a_rejected_word": _likeness(text, rejected),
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


def _of_place(rule: ExplorationRule, blank: int, kept: Sequence[str]) -> dict[str, float]:
    place, is_last = rule.blanks[blank].place, blank == len(rule.blanks) - 1
    before = rule.blanks[blank - 1].place if blank else 0
    after = len(kept) if is_last else rule.blanks[blank + 1].place
    return {
        "first_blank": blank == 0,
        "last_blank": is_last,
        "kept_before": math.log1p(place - before),
        "kept_after": math.log1p(after - place),
        "after_punctuation": place > 0 and not kept[place - 1][0].isalnum(),
        "before_punctuation": place < len(kept) and not kept[place][0].isalnum(),
    }


def _log(probability: float) -> float:
    return math.log(max(probability, _FLOOR))


def _stems(words: Iterable[str]) -> set[str]:
    return {word[:_STEM].lower() for word in words if len(word) >= _STEM}


def _likeness(word: str, others: Collection[str]) -> float:
    """Near 1 for another inflection of one of them."""
    return max((_shared(word.lower(), other.lower()) / max(len(word), len(other)) for other in others), default=0.0)


def _shared(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))
