"""The two ways to explore a template's blanks: with an adapter all at once, or with any model one after another."""

import math
from collections.abc import Callable, Iterable, Sequence

from rapidfuzz.distance import Prefix

from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import RAW
from mtloop.systems.builtin.infill.exploration import Fill, Gap, Steering
from mtloop.systems.builtin.infill.rejections import Rejected
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.search.blanks import Blank, BlankRule, FillState
from mtloop.systems.search.constrained import ConstrainedRule, ConstraintState
from mtloop.systems.search.kept_text import TextBuilder
from mtloop.systems.search.rule import Allowed, Hypothesis

_WORDS_AHEAD = 2  # of the kept text after a blank, which a fill must lead into
_SPARE_TOKENS = 6  # by which a fill may outgrow what is expected
_EMPTY_FILL_NATS = 2.0  # an editor seldom leaves a blank for nothing
_MARGIN_NATS = 3.0  # a fill this far behind the best whole one is given up
_UNLIKELY_NATS = 7.0  # the words of a fill that is less likely than this are hardly ever worth offering
_UNLIKELY_FILLS = 2  # that are followed all the same, as one may lead into the kept text


class AdapterRule(BlankRule):
    """BiTIIMT's search, which steers round rejected words and remembers every fill that it tries."""

    shows_half_typed = True

    def __init__(
        self, vocabulary: Vocabulary, template: Template, limit: int, rejected: Sequence[Rejected], steering: Steering
    ) -> None:
        """`rejected` has an entry for the place before each kept word, and one for the end."""
        super().__init__(vocabulary, template, limit)
        self.steering, self.gaps = steering, list[Gap]()
        for blank, closer in zip(self.blanks, self.closers, strict=True):
            matters = not (vocabulary.marks_spaces or blank.typed)
            seen = vocabulary.encode(blank.after.text) if blank.after and matters else []
            self.gaps.append(Gap(vocabulary, blank, rejected[blank.place], steering, [closer], seen))

    def options(self, state: FillState, length: int) -> tuple[Allowed, Sequence[int]]:
        allowed, named = super().options(state, length)
        return self.gaps[state.blank].allowed(state.fill, allowed, named), named

    def extended(self, one: Hypothesis, scores: dict[int, float], place: int) -> list[Hypothesis]:
        return super().extended(one, self.gaps[one.state.blank].steered(one.state.fill, scores), place)

    def select(self, candidates: list[Hypothesis], width: int) -> list[Hypothesis]:
        """Hypotheses that differ only in earlier blanks would all try the same fill here, so the best one stays."""
        if not self.steering.doubts:
            return super().select(candidates, width)
        distinct: dict[FillState, Hypothesis] = {}
        for one in candidates:
            distinct.setdefault(one.state, one)
        return _varied(distinct.values(), width, self._is_doubtful)

    def _is_doubtful(self, one: Hypothesis) -> bool:
        return bool(one.state.fill) and self.gaps[one.state.blank].is_doubtful(one.state.fill)


class GapRule(ConstrainedRule):
    """Constrained search through one blank. It ends when no fill is worth going on with, and `best` is its result.

    A search through a whole template spends its beam on the banks, and so tries hardly more than one fill in a blank.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        template: Template,
        blank: Blank,
        rejected: Rejected,
        steering: Steering,
        limit: int,
        expected: float,
    ) -> None:
        """`template` has the text so far, the blank, and what follows. A fill is `expected` to have so many tokens."""
        super().__init__(vocabulary, template, limit, ordered=True)
        self.met_before = int(template.parts[0] is not None)
        self.last = len(self.constraints) - (template.parts[-1] is None and len(template.kept) > self.met_before)
        spellings = [one.spelling for one in self._starts(self.start, [0])] if self.met_before else []
        # Where the text before may be spelled in several ways, a fill starts with the tokens in which they differ.
        varies = bool(blank.typed) or len(spellings) > 1
        heads = [one.tokens[: -1 if varies else None] for one in spellings] or [()]
        lead = heads[0][: min(Prefix.similarity(heads[0], head) for head in heads)]
        openings = [one._replace(tokens=one.tokens[len(lead) :]) for one in spellings if varies]
        closers = {one.tokens[0] for one in self.constraints[self.met_before].spellings}
        self.gap = Gap(vocabulary, blank._replace(openings=openings), rejected, steering, closers, lead)
        self.longest = len(lead) + expected + _SPARE_TOKENS
        self.best: Fill = ()
        self.best_score = -math.inf
        self._start: float | None = None  # the score of the text before the blank
        self._exploring: dict[int, Fill] = {}  # of the beam's states by identity, as a state holds no tokens

    def options(self, state: ConstraintState, length: int) -> tuple[Allowed, Sequence[int]]:
        allowed, named = super().options(state, length)
        fill = self._exploring.get(id(state))
        return allowed if fill is None else self.gap.allowed(fill, allowed, named), named

    def finished(self, state: ConstraintState) -> bool:
        return len(state.met) >= self.last

    def extended(self, one: Hypothesis, scores: dict[int, float], place: int) -> list[Hypothesis]:
        if self._start is None and len(one.state.met) == self.met_before:
            self._start = one.score
        steered = self.gap.steered(self._fill(one), scores)
        if self._is_closing(one.state):  # kept text may hold a word that was rejected before it
            steered |= {token: scores[token] for token in super().options(one.state, len(one.tokens))[1]}
        candidates = super().extended(one, steered, place)
        for whole in (candidate for candidate in candidates if self.finished(candidate.state)):
            fill = whole.tokens[len(self.gap.seen) : whole.state.met[self.met_before].start]
            if (score := whole.score - _EMPTY_FILL_NATS * (not fill)) > self.best_score:
                self.best, self.best_score, self.floor = fill, score, score - _MARGIN_NATS
        return [candidate for candidate in candidates if not self.finished(candidate.state)]

    def select(self, candidates: list[Hypothesis], width: int) -> list[Hypothesis]:
        """The whole width goes to fills. Beside them, each bank keeps its best way into the kept text."""
        closing: dict[int, Hypothesis] = {}
        filling = []
        for one in candidates:
            if self._is_closing(one.state):
                if one.score > self.best_score:
                    closing.setdefault(one.state.bank, one)
            elif one.score > self.floor and (len(one.tokens) <= self.longest or self.best_score == -math.inf):
                filling.append(one)
        if self._start is not None:
            filling[_UNLIKELY_FILLS:] = (
                one for one in filling[_UNLIKELY_FILLS:] if one.score > self._start - _UNLIKELY_NATS
            )
        filling = _varied(filling, width, lambda one: self.gap.is_doubtful(self._fill(one)))
        self._exploring = {id(one.state): self._fill(one) for one in filling}
        return [*filling, *closing.values()]

    def _fill(self, one: Hypothesis) -> Fill:
        return one.tokens[len(self.gap.seen) :]

    def _is_closing(self, state: ConstraintState) -> bool:
        return len(state.met) > self.met_before or (len(state.met) == self.met_before and bool(state.begun))


class BlankByBlank:
    """Explores each blank in a search of its own, which reads the kept text and the best fills before it."""

    def __init__(self, layout: BlankRule, rejected: Sequence[Rejected], steering: Steering, lacking: float) -> None:
        """All fills together are expected to have `lacking` tokens."""
        self.layout, self.rejected, self.steering, self.lacking = layout, rejected, steering, lacking
        self.gaps: list[Gap] = []
        self.fills: list[str] = []  # the best of each
        self._limit = layout.limit
        parts = layout.template.parts
        after_open = [False, *(bool(part and part.open) for part in parts)]
        self._starts = [at for at, part in enumerate(parts) if (part.open if part else not after_open[at])]
        self.rule = self._next_rule()

    def further(self) -> GapRule | None:
        """After the search with `rule`, the next one. None if all blanks are explored, or if no fill was found."""
        rule, gap = self.rule, self.rule.gap
        if rule.best_score == -math.inf:
            return None
        self.gaps.append(gap)
        self.fills.append(gap.trial(rule.best).text[len(gap.blank.typed) :])
        self._limit -= len(rule.best)
        if self.is_done:
            return None
        self.rule = self._next_rule()
        return self.rule

    @property
    def is_done(self) -> bool:
        return len(self.fills) == len(self._starts)

    def _next_rule(self) -> GapRule:
        layout, vocabulary, number = self.layout, self.layout.vocabulary, len(self.fills)
        blank, parts, start = layout.blanks[number], layout.template.parts, self._starts[number]
        builder, fills = TextBuilder(layout.template.words), dict(zip(self._starts, self.fills, strict=False))
        for at, part in enumerate(parts[: start + 1]):
            if part:
                builder.keep(part)
            builder.write(fills.get(at, ""))
        rest = parts[start + bool(blank.typed) :]
        template = Template([Kept(builder.finish(), bool(blank.typed)), *_first_words(rest)], layout.template.rule)
        rejected = self.rejected[blank.place]
        sizes = [self.lacking / len(layout.blanks), *(len(vocabulary.encode(text)) for text in rejected.stretches)]
        expected = max(sizes) if any(rest) else math.inf
        return GapRule(vocabulary, template, blank, rejected, self.steering, max(self._limit, 0), expected)


def _first_words(parts: Sequence[Kept | None]) -> list[Kept | None]:
    """As far as the first few kept words, with a blank for whatever comes after them."""
    for at, part in enumerate(parts):
        if part:
            text = part.text[: RAW.spans(part.text)[:_WORDS_AHEAD][-1][1]]
            whole = text == part.text
            is_last = whole and at == len(parts) - 1 and not part.open
            return [*parts[:at], Kept(text, part.open and whole), *([] if is_last else [None])]
    return list(parts)


def _varied(
    candidates: Iterable[Hypothesis], width: int, is_doubtful: Callable[[Hypothesis], bool]
) -> list[Hypothesis]:
    """The best, of which under half hold words that the editor removed, if there are enough others."""
    chosen: list[Hypothesis] = []
    doubtful: list[Hypothesis] = []
    room = max(width // 2, 1)
    for one in candidates:
        if is_doubtful(one) and (room := room - 1) < 0:
            doubtful.append(one)
        else:
            chosen.append(one)
        if len(chosen) == width:
            break
    return (chosen + doubtful)[:width]
