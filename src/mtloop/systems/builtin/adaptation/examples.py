"""Turns the accepted translations of similar sources into a guide: how far each of their tokens is to be trusted."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel

from mtloop.harness.core.protocol import Unit
from mtloop.systems.builtin.adaptation.memory import Statistics, words_of
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.search.guided import Floats, Guide, Integers

# In nats. One setting serves all jobs: docs/results/jobs.md says how it was found.
_A_EXAMPLE, _A_SUPPORT = -2.1, 1.3
_B_EXAMPLE, _B_SUPPORT, _B_NEIGHBOURS, _B_RECENT = -10.0, 1.0, 3.8, 1.7
_B_SOURCE, _B_COPIED = -5.4, 1.0

_RECENT = 10  # segments, after which an accepted one has half of _B_RECENT


class Example(NamedTuple):
    unit: Unit
    age: float  # how many segments were accepted after it; infinite for one from the translation memory


class _Text(NamedTuple):
    """A text of the guide. The last three are for each token."""

    tokens: list[int]
    similarity: float
    a: Floats
    b: Floats
    where: Floats  # in the source, from 0 to 1


def guide_to(
    source: str,
    examples: Sequence[Example],
    statistics: Statistics,
    vocabulary: Vocabulary,
    respelling: Mapping[int, str],
) -> Guide:
    """The source is one of its texts, for what translators copy."""
    words = words_of(source)
    sides = [(words_of(one.unit.source), words_of(one.unit.target)) for one in examples]
    aligner = _Aligner(words, sides, statistics)

    def tokens_of(text: str, its_words: Sequence[str]) -> tuple[list[int], Integers]:
        tokens = vocabulary.encode(text.translate(respelling), vocabulary.starts_glued)
        return [*tokens, vocabulary.end], _word_numbers(vocabulary, tokens, its_words)

    texts = []
    for (unit, age), (ours, theirs) in zip(examples, sides, strict=True):
        tokens, numbers = tokens_of(unit.target, theirs)
        support, neighbours, where = aligner.of_target(ours, theirs)[:, numbers]
        b = _B_EXAMPLE + _B_RECENT / (1 + age / _RECENT) + _B_SUPPORT * support + _B_NEIGHBOURS * neighbours
        texts.append(
            _Text(tokens, Indel.normalized_similarity(ours, words), _A_EXAMPLE + _A_SUPPORT * support, b, where)
        )
    tokens, numbers = tokens_of(source, words)
    copied = (_B_SOURCE + _B_COPIED * np.log([*statistics.copied(words), 1])[numbers]).astype(np.float32)
    texts.append(_Text(tokens, 0, np.full_like(copied, -np.inf), copied, _middles(len(tokens))))
    sizes = [len(one.tokens) for one in texts]
    stand_ins = "".join(respelling.values())
    return Guide(
        tokens=np.concatenate([one.tokens for one in texts]),
        texts=np.repeat(np.arange(len(texts)), sizes),
        a=np.concatenate([one.a for one in texts], dtype=np.float32),
        b=np.concatenate([one.b for one in texts], dtype=np.float32),
        similarity=np.repeat([one.similarity for one in texts], sizes).astype(np.float32),
        where=np.concatenate([one.where for one in texts], dtype=np.float32),
        length=len(source) * _expansion([one.unit for one in examples], [one.similarity for one in texts[:-1]]),
        vocabulary=vocabulary,
        reserved={token for one in stand_ins for token in vocabulary.encode(one, True) + vocabulary.encode(one)[-1:]},
    )


class _Aligner:
    """Links an example's target words to its source words, by how often they meet and how near they stand."""

    def __init__(self, source: list[str], sides: Sequence[tuple[list[str], list[str]]], statistics: Statistics) -> None:
        self.rows = _numbered([word for ours, _ in sides for word in ours])
        self.columns = _numbered([word for _, theirs in sides for word in theirs])
        dice = statistics.association(list(self.rows), list(self.columns))
        for word in self.rows.keys() & self.columns.keys():
            dice[self.rows[word], self.columns[word]] = 1
        self.affinity = np.square(np.square(dice + 0.02))
        self.places = dict(zip(source[::-1], _middles(len(source))[::-1].tolist(), strict=True))
        self.pairs = set(pairwise(["", *source, ""]))

    def of_target(self, ours: list[str], theirs: list[str]) -> Floats:
        """[3, target words + 1]. For each word and the end: how surely the new source has what it translates, whether
        it has that between the same neighbours, and where."""
        here, there = _middles(len(ours)), _middles(len(theirs))
        links = self.affinity[[self.rows[word] for word in ours]][:, [self.columns[word] for word in theirs]]
        links *= np.exp(-5 * np.abs(here[:, None] - there))
        shared = [pair in self.pairs for pair in pairwise(["", *ours, ""])]
        of_source = np.array(
            [
                [word in self.places for word in ours],
                [(before + after) / 2 for before, after in pairwise(shared)],
                [self.places.get(word, own) for word, own in zip(ours, here.tolist(), strict=True)],
            ],
            np.float32,
        )
        end = of_source[1, -1]
        return np.column_stack([of_source @ links / links.sum(axis=0), (end, end, 1)])


def _expansion(units: Sequence[Unit], similarities: Sequence[float]) -> float:
    """The characters of a translation for each of its source, above all in the most similar units."""
    sources, targets = (np.array(similarities) + 0.1) ** 4 @ [(len(one.source), len(one.target)) for one in units]
    return float(targets / sources)


def _word_numbers(vocabulary: Vocabulary, tokens: Sequence[int], words: Sequence[str]) -> Integers:
    """The word in which each token begins, and one past the last for the end."""
    sizes = (len(vocabulary.text(token).strip()) or token == vocabulary.unknown for token in tokens)
    starts, ends = list(accumulate(sizes, initial=0)), list(accumulate(map(len, words)))
    numbers = np.minimum(np.searchsorted(ends, starts, "right"), len(words) - 1)
    numbers[-1] = len(words)
    return numbers


def _numbered(words: Sequence[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(dict.fromkeys(words))}


def _middles(count: int) -> Floats:
    return (np.arange(count, dtype=np.float32) + 0.5) / count
