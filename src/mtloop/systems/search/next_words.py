"""The short search for the words after a caret (Knowles and Koehn 2016, section 3).

It is a beam search for the first word, which gives the alternatives, and a greedy one from the best first word on.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from mtloop.harness.core.template import Kept
from mtloop.harness.core.words import RAW, continues_run, is_unspaced
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.search.kept_text import spell
from mtloop.systems.search.rule import Allowed, Hypothesis, Rule

_LONGEST_WORD = 12  # tokens
_TOKENS_TO_A_WORD = 2  # for the words after the first: a step costs the typist's time
_LEAST_CONFIDENCE = math.log(0.3)  # in the words after the first, all together
_NATS_BEHIND = 4.0  # a first word that is so much less likely than the best is not looked for

Tokens = tuple[int, ...]


class Spellings:
    """The ways to write a half-typed word, or to write it and go on in the same token."""

    def __init__(self, vocabulary: Vocabulary, word: Kept | None, glued: bool) -> None:
        found = spell(vocabulary, word, glued, before_blank=True, most=None) if word else []
        self.extras: dict[Tokens, str] = {one.tokens: one.extra for one in found} or {(): ""}
        following: defaultdict[Tokens, dict[int, None]] = defaultdict(dict)
        for tokens in self.extras:
            for size in reversed(range(len(tokens))):
                following[tokens[:size]][tokens[size]] = None
                if len(following[tokens[:size]]) > 1:  # the way there is known already
                    break
        self.following = {start: list(tokens) for start, tokens in following.items()}
        self.tokens = frozenset[int]().union(*following.values())


spellings_of = lru_cache(maxsize=512)(Spellings)  # one letter has a thousand, and comes again and again


class Written(NamedTuple):
    tokens: Tokens = ()  # all, from the start of the sentence
    spelled: int | None = None  # how many of them it took to write what is typed
    words: tuple[str, ...] = ()  # those that are over, each with the space before it
    first: float = 0.0  # the score when the first of them was
    ended: bool = False


class NextWordsRule(Rule[Written]):
    """Nothing finishes: the rule notes each word as it is passed, and ends the search by selecting no candidate."""

    scores_forced_text = False

    def __init__(self, vocabulary: Vocabulary, typed: Kept | None, words: int, alternatives: int) -> None:
        self.vocabulary, self.words, self.wanted, self.typed = vocabulary, words, 1 + alternatives, typed
        text = typed.text if typed else ""
        goes_on = typed and (typed.open or is_unspaced(text[-1]))
        cut = RAW.spans(text)[-1][0] if goes_on else len(text)
        head, glued = text[:cut], vocabulary.starts_glued
        self.head = tuple(vocabulary.encode(head.rstrip(), glued)) if head else ()
        word = Kept(text[cut:], typed.open) if typed and goes_on else None
        self.spellings = spellings_of(vocabulary, word, not head[-1].isspace() if head else glued)
        self.spelled = self.spellings.tokens | set(self.head)
        self.tail = text.rpartition(" ")[2]
        self.start = Written(spelled=None if self.head or word else 0)
        self._scores: dict[str, float] = {}  # of each first word, over all its spellings
        self._lines: dict[str, str] = {}  # the longest text that was reached from it

    def suggestions(self) -> list[str]:
        """The best first. Each has another first word."""
        return [self._lines[word] for word in self._ranked()]

    def options(self, state: Written, length: int) -> tuple[Allowed, Sequence[int]]:
        if length < len(self.head):
            return Allowed.NOTHING, self.head[length : length + 1]
        if state.spelled is None:
            return Allowed.NOTHING, self.spellings.following[state.tokens[len(self.head) :]]
        if length and state.tokens[-1] in self.vocabulary.unfinished:
            return Allowed.TEXT, ()
        is_over = self.typed and not self.typed.open and RAW.may_grow(self.tail) and length == state.spelled
        return Allowed.NEW_WORD if is_over else Allowed.TEXT, (self.vocabulary.end,)

    def advance(self, state: Written, token: int) -> Written:
        tokens = (*state.tokens, token)
        if state.spelled is not None:
            return state._replace(tokens=tokens, ended=token == self.vocabulary.end)
        is_spelled = len(tokens) >= len(self.head) and tokens[len(self.head) :] in self.spellings.extras
        return Written(tokens, len(tokens) if is_spelled else None)

    def finished(self, state: Written) -> bool:
        return False

    def extended(self, one: Hypothesis, scores: dict[int, float], place: int) -> list[Hypothesis]:
        most = 1 if one.state.words else self.wanted + 3
        floor = max(scores.values(), default=0.0) - _NATS_BEHIND
        likely = sorted((token for token, score in scores.items() if score > floor), key=lambda token: -scores[token])
        best = {token: scores[token] for token in likely[:most]}
        return [self._noted(candidate) for candidate in super().extended(one, best, place)]

    def select(self, candidates: list[Hypothesis], width: int) -> list[Hypothesis]:
        ranked = self._ranked()
        scores = [self._scores[word] for word in ranked]
        floor = max([*scores[:1], *(one.score for one in candidates[:1])], default=0.0) - _NATS_BEHIND
        floor = max([floor, *scores[self.wanted - 1 :]])
        seeking = [one for one in candidates if not one.state.words and one.score > floor]
        leading = [one for one in candidates if one.state.words and one.state.words[0] == ranked[0]]
        return [*filter(self._goes_on, leading[:1]), *seeking][:width]

    def _ranked(self) -> list[str]:
        return heapq.nlargest(self.wanted, self._scores, key=self._scores.__getitem__)

    def _goes_on(self, one: Hypothesis) -> bool:
        state = one.state
        room = _TOKENS_TO_A_WORD * self.words - (len(state.tokens) - state.spelled)
        is_likely = one.score - state.first > _LEAST_CONFIDENCE
        return not state.ended and len(state.words) < self.words and room > 0 and is_likely

    def _noted(self, one: Hypothesis) -> Hypothesis:
        state: Written = one.state
        if state.spelled is None or not (words := self._words(state, state.spelled)):
            return one
        if not state.words:
            known = self._scores.get(words[0], -math.inf)
            self._scores[words[0]] = max(known, one.score) + math.log1p(math.exp(-abs(known - one.score)))
            self._lines.setdefault(words[0], words[0])
            state = state._replace(first=one.score)
        else:
            self._lines[words[0]] = "".join(words)
        return one._replace(state=state._replace(words=words))

    def _words(self, state: Written, spelled: int) -> tuple[str, ...]:
        """The words after the caret that no further token could change. The end of the sentence is an empty one."""
        vocabulary, given, own = self.vocabulary, state.tokens[:spelled], state.tokens[spelled:]
        over = state.ended or len(own) >= _LONGEST_WORD + _TOKENS_TO_A_WORD * self.words
        lacking = 0
        for token in state.tokens[-4:] if vocabulary.fragments else ():
            lacking = vocabulary.bytes_lacking(lacking, token)
        if lacking and not over:
            return state.words
        extra = self.spellings.extras[given[len(self.head) :]]
        text = self.tail + extra + vocabulary.decode(own[:-1] if state.ended else own, given)
        words, done = [], len(self.tail)
        for _, end in RAW.spans(text):
            may_grow = len(text) - end < 2 and RAW.may_grow(text[:end]) and continues_run(text[end:] or "a")
            if may_grow and not over and end >= done:
                break
            if end > done:
                words.append(text[done:end])
                done = end
        return tuple(words[: self.words]) or (("",) if over else ())
