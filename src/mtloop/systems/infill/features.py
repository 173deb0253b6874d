"""What the confidence is told about a word. A model's weights name these, so a meaning may never change."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

from mtloop.harness.protocol import Request
from mtloop.harness.words import RAW
from mtloop.systems.infill.candidates import Evidence, Word
from mtloop.systems.infill.exploring import Exploring
from mtloop.systems.infill.rejections import kept_words

_FLOOR = 1e-9
_STEM = 5  # characters


def describe(
    request: Request, rule: Exploring, found: Sequence[Mapping[Word, Evidence]], likeliest: Sequence[str]
) -> Iterator[dict[str, float]]:
    """For each word of each blank. `likeliest` has the fills of the best hypothesis."""
    source, kept = RAW.split(request.source), Counter(kept_words(request.template))
    in_source, source_stems, kept_stems = Counter(source), _stems(source), _stems(kept)
    rejected_stems = _stems(rule.ever_rejected)
    first = Counter(RAW.split(request.history[0].text or "")[:512])
    everywhere: defaultdict[str, float] = defaultdict(float)
    for words in found:
        for word, evidence in words.items():
            everywhere[word.text] += evidence.mass
    of_request = {
        "rounds": math.log(len(request.history)),
        "blanks": math.log(len(found)),
        "words_to_a_blank": min(max((len(source) - kept.total()) / len(found), -2), 10),
        "share_kept": min(kept.total() / max(len(source), 1), 2),
    }
    for blank, words in enumerate(found):
        best, rejected = RAW.split(likeliest[blank]), rule.rejected[blank]
        most = max((evidence.mass for evidence in words.values()), default=0.0)
        of_blank = {
            "likeliest_length": math.log1p(len(best)),
            "rejected_here": math.log1p(len(rejected)),
            "most_mass": _log(most),
            "first_blank": blank == 0,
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


def _log(probability: float) -> float:
    return math.log(max(probability, _FLOOR))


def _stems(words: Iterable[str]) -> set[str]:
    return {word[:_STEM].lower() for word in words if len(word) >= _STEM}


def _likeness(word: str, others: Collection[str]) -> float:
    """Near 1 for another inflection of one of them."""
    return max((_shared(word.lower(), other.lower()) / max(len(word), len(other)) for other in others), default=0.0)


def _shared(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))
