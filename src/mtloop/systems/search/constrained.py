"""Lexically constrained decoding with dynamic beam allocation (Post and Vilar 2018, section 3)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from mtloop.harness.core.spacing import join
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import RAW, continues_run, ends_in_run, is_unspaced
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.search.kept_text import Spelling, TextBuilder, spell, with_neighbours_joined
from mtloop.systems.search.rule import Allowed, Hypothesis, Rule, within_word

Candidate = TypeVar("Candidate")


class Constraint(NamedTuple):
    part: Kept | None  # None for the end of the sentence
    spellings: list[Spelling]
    before: Allowed  # what the model may write before it


class Match(NamedTuple):
    constraint: int
    spelling: Spelling
    start: int  # in the hypothesis


class ConstraintState(NamedTuple):
    length: int = 0
    tail: str = ""  # the last two characters written
    met: tuple[Match, ...] = ()
    met_tokens: int = 0
    begun: tuple[Match, ...] = ()  # longest first
    # Kept "Haus" is met only until "boot" follows. Then this is the state to go on from.
    if_word_goes_on: "ConstraintState | None" = None
    ended: bool = False
    unfinished: bool = False  # the last token says that its word goes on
    bytes_lacking: int = 0  # of the last character

    @property
    def bank(self) -> int:
        return self.met_tokens + (self.length - self.begun[0].start if self.begun else 0)


class ConstrainedRule(Rule[ConstraintState]):
    """`ordered` honours the template's order and ends. Otherwise each kept part may stand anywhere."""

    start = ConstraintState()

    def __init__(self, vocabulary: Vocabulary, template: Template, limit: int, ordered: bool) -> None:
        self.vocabulary, self.limit, self.ordered, self.words = vocabulary, limit, ordered, template.words
        template = with_neighbours_joined(template)
        loose = Template([*(piece for part in template.kept for piece in (None, part)), None])
        self.constraints = list(_constraints(vocabulary, template if ordered else loose))
        self.spelled = {token for one in self.constraints for spelling in one.spellings for token in spelling.tokens}
        self._started: dict[int, tuple[ConstraintState, list[Match]]] = {}  # by identity, as a state is slow to hash

    def options(self, state: ConstraintState, length: int) -> tuple[Allowed, Sequence[int]]:
        due = self._due(state)
        # Once a constraint is begun, only its own next token is put forward, as in the paper.
        leading = [match for match in state.begun if match.start == state.begun[0].start] or self._starts(state, due)
        named = dict.fromkeys(match.spelling.tokens[length - match.start] for match in leading)
        return self._allowed(state, due), list(named)

    def advance(self, state: ConstraintState, token: int) -> ConstraintState:
        text = self.vocabulary.text(token)
        if state.if_word_goes_on and continues_run(text):
            state = state.if_word_goes_on
        due, length = self._due(state), state.length + 1
        anywhere = self.constraints[due[0]].before == Allowed.TEXT
        matches = [*state.begun, *(self._starts(state, due) if anywhere or not state.begun else ())]
        matches = [match for match in matches if match.spelling.tokens[state.length - match.start] == token]
        begun = tuple(match for match in matches if length - match.start < len(match.spelling.tokens))
        unfinished = token in self.vocabulary.unfinished
        lacking = self.vocabulary.bytes_lacking(state.bytes_lacking, token)
        tail = (state.tail + text)[-2:]
        unmet = ConstraintState(length, tail, state.met, state.met_tokens, begun, None, False, unfinished, lacking)
        whole = next((match for match in matches if length - match.start == len(match.spelling.tokens)), None)
        if whole is None:
            return unmet
        part, spellings, _ = self.constraints[whole.constraint]
        return unmet._replace(
            tail=(state.tail + part.text + whole.spelling.extra)[-2:] if part else unmet.tail,  # <unk> has no text
            met=(*state.met, whole),
            met_tokens=state.met_tokens + len(spellings[0].tokens),
            begun=(),
            if_word_goes_on=unmet if part and not part.open and RAW.may_grow(part.text) else None,
            unfinished=unfinished and bool(part and part.open),
            ended=token == self.vocabulary.end,
        )

    def finished(self, state: ConstraintState) -> bool:
        return state.ended

    def progress(self, state: ConstraintState) -> int:
        return state.bank

    def select(self, candidates: list[Hypothesis], width: int) -> list[Hypothesis]:
        return _allocate(candidates, [candidate.state.bank for candidate in candidates], width)

    def text(self, hypothesis: Hypothesis) -> str:
        builder, done = TextBuilder(self.words), 0
        for match in hypothesis.state.met:
            between = self.vocabulary.decode(hypothesis.tokens[done : match.start], hypothesis.tokens[:done])
            if self.vocabulary.fragments and self.constraints[match.constraint].before == Allowed.SAME_WORD:
                between = RAW.split(f"a{between}")[0][1:]  # bytes that began as a letter may have ended as a sign
            builder.write(between)
            if part := self.constraints[match.constraint].part:
                glued = match.spelling.glued and not between.endswith(" ")
                builder.keep(part, glued if self.vocabulary.marks_spaces else None)
                builder.write(match.spelling.extra)
            done = match.start + len(match.spelling.tokens)
        return builder.finish()

    def _due(self, state: ConstraintState) -> Sequence[int]:
        """The constraints that may be met next."""
        last = len(self.constraints) - 1
        if self.ordered or len(state.met) == last:
            return (len(state.met),)
        met = {match.constraint for match in state.met}
        return [index for index in range(last) if index not in met]

    def _allowed(self, state: ConstraintState, due: Sequence[int]) -> Allowed:
        allowed = self.constraints[due[0]].before
        if state.length - state.bank >= self.limit or (allowed != Allowed.TEXT and state.begun):
            return Allowed.NOTHING
        if allowed == Allowed.TEXT and state.if_word_goes_on and not self._may_go_on(state):
            return Allowed.NEW_WORD
        if allowed == Allowed.SAME_WORD and not ends_in_run(state.tail):
            return Allowed.NOTHING
        return within_word(allowed) if state.unfinished else allowed

    def _starts(self, state: ConstraintState, due: Sequence[int]) -> list[Match]:
        """Asked again for every token that may follow `state`."""
        if id(state) not in self._started:
            self._started[id(state)] = state, self._find_starts(state, due)
        return self._started[id(state)][1]

    def _find_starts(self, state: ConstraintState, due: Sequence[int]) -> list[Match]:
        # "Haus@@ boot" holds no word "boot", and nothing starts inside a character.
        if (state.unfinished or state.bytes_lacking) and self._allowed(state, due) != Allowed.NOTHING:
            return []
        in_word = bool(state.if_word_goes_on) or ends_in_run(state.tail)
        starts, opens = [], self.vocabulary.starts_glued and not state.length
        for index in due:
            part, spellings, _ = self.constraints[index]
            leans = bool(part and join(state.tail, part.text) == state.tail + part.text) or state.tail[-1:] in '"“ '
            may_glue = bool(part and state.length and leans and not (in_word and continues_run(part.text)))
            # Or the search would force a space into Chinese or Thai.
            unspaced = part and all(map(is_unspaced, (state.tail[-1:], part.text[0])))
            wanted = [one for one in spellings if one.glued] if unspaced or opens else []
            wanted = wanted or [one for one in spellings if may_glue or not one.glued]
            starts += [Match(index, one, state.length) for one in wanted]
        return starts

    def _may_go_on(self, state: ConstraintState) -> bool:
        """Whether the part just met could as well be met later."""
        return self.constraints[state.met[-1].constraint].before == Allowed.TEXT


def _constraints(vocabulary: Vocabulary, template: Template) -> Iterator[Constraint]:
    """The end of the sentence is the last constraint, or the last token of a part that must stand last."""
    before = Allowed.NOTHING
    for place, part in enumerate(template, 1):
        if part is None:
            before = Allowed.TEXT
            continue
        before_blank = template.parts[place : place + 1] == (None,)
        spellings = spell(vocabulary, part, False, before_blank)
        if vocabulary.marks_spaces:
            spellings += spell(vocabulary, part, True, before_blank)
        if place == len(template.parts) and not part.open:
            yield Constraint(part, [one._replace(tokens=(*one.tokens, vocabulary.end)) for one in spellings], before)
            return
        yield Constraint(part, spellings, before)
        before = Allowed.SAME_WORD
    yield Constraint(None, [Spelling((vocabulary.end,), False)], before)


def _allocate(candidates: Sequence[Candidate], banks: Sequence[int], width: int) -> list[Candidate]:
    """Each bank's best from the highest bank down, then each bank's second best, and so on (Hu et al. 2019).

    A bank holds the candidates that have met the same number of constraint tokens, and `candidates` are sorted best
    first. With more banks than slots, Post and Vilar 2018 give every slot to the highest bank, which writes the
    constraints back to back and ends too soon. That would be an unfair baseline.
    """
    by_bank = defaultdict(list)
    for candidate, bank in zip(candidates, banks, strict=True):
        by_bank[bank].append(candidate)
    stripes = zip_longest(*(by_bank[bank] for bank in sorted(by_bank, reverse=True)))
    return [candidate for stripe in stripes for candidate in stripe if candidate is not None][:width]
