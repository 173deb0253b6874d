"""BiTIIMT's search (Xiao et al. 2022, section 3.3): write fills until as many are closed as there are blanks."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mtloop.harness.core.spacing import closes
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.words import RAW, ends_in_run
from mtloop.systems.model.inputs import fill_end
from mtloop.systems.model.vocabulary import Vocabulary
from mtloop.systems.search.kept_text import Spelling, TextBuilder, spell, with_neighbours_joined
from mtloop.systems.search.rule import Allowed, Hypothesis, Rule, Unwritten, within_word


class Blank(NamedTuple):
    """A half-typed word is shown to the model as a blank, whose fill must start with it."""

    place: int  # how many kept words stand before it
    after: Kept | None = None  # the kept part before it
    typed: str = ""  # the half-typed word
    openings: Sequence[Spelling] = ()
    allowed: Allowed = Allowed.TEXT

    def opening_of(self, fill: tuple[int, ...]) -> Spelling | None:
        return next((one for one in self.openings if fill[: len(one.tokens)] == one.tokens), None)

    def decoded(self, vocabulary: Vocabulary, fill: tuple[int, ...], seen: Sequence[int]) -> str:
        """What `fill` adds to the kept text. `seen` are the tokens before it."""
        opening, _, extra = self.opening_of(fill) or Spelling((), False)
        return extra + vocabulary.decode(fill[len(opening) :], [*seen, *opening])


class FillState(NamedTuple):
    blank: int = 0
    fill: tuple[int, ...] = ()


class BlankRule(Rule[FillState]):
    start = FillState()
    shows_half_typed = False

    def __init__(self, vocabulary: Vocabulary, template: Template, limit: int) -> None:
        self.vocabulary, self.limit = vocabulary, limit
        self.template = with_neighbours_joined(template)
        self.blanks: list[Blank] = []
        shown: list[Kept | str | None] = []
        parts, words = self.template.parts, 0
        for place, part in enumerate(parts):
            before = parts[place - 1] if place else None
            words += len(RAW.spans(part.text)) if part else 0
            if part and part.open:
                cut = RAW.spans(part.text)[-1][0]
                head, word = part.text[:cut], part.text[cut:]
                glued = not head[-1].isspace() if head else closes(word)
                free = parts[place + 1 : place + 2] == (None,)
                allowed = Allowed.TEXT if free else Allowed.SAME_WORD if ends_in_run(word) else Allowed.NOTHING
                self.blanks.append(Blank(words, part, word, spell(vocabulary, Kept(word, True), glued), allowed))
                shown += [head, Kept(word, True) if self.shows_half_typed else "", None]
            elif part:
                shown.append(part)
            elif not (before and before.open):
                self.blanks.append(Blank(words, before))
                shown.append(None)
        self.shown = [Kept(part.strip()) if isinstance(part, str) else part for part in shown if part != ""]
        # With nothing to show, the model is asked for a plain translation, and ends it as one.
        self.closers = [fill_end(vocabulary, n) if any(self.shown) else vocabulary.end for n in range(len(self.blanks))]
        self.spelled = {token for blank in self.blanks for opening in blank.openings for token in opening.tokens}
        self.given_length = sum(len(vocabulary.encode(part.text)) for part in self.shown if part and not part.open)

    def options(self, state: FillState, length: int) -> tuple[Allowed, Sequence[int]]:
        blank, fill = self.blanks[state.blank], state.fill
        if blank.openings and not blank.opening_of(fill):
            going = (one.tokens for one in blank.openings if one.tokens[: len(fill)] == fill)
            return Allowed.NOTHING, list(dict.fromkeys(tokens[len(fill)] for tokens in going))
        allowed = blank.allowed
        if length >= self.limit:
            allowed = Allowed.NOTHING
        elif not fill and blank.after and RAW.may_grow(blank.after.text):
            allowed = Allowed.NEW_WORD
        elif fill and fill[-1] in self.vocabulary.unfinished and allowed != Allowed.NOTHING:
            return within_word(allowed), ()
        return allowed, (self.closers[state.blank],)

    def advance(self, state: FillState, token: int) -> FillState:
        closed = token == self.closers[state.blank]
        return FillState(state.blank + 1) if closed else FillState(state.blank, (*state.fill, token))

    def finished(self, state: FillState) -> bool:
        return state.blank == len(self.blanks)

    def unwritten(self) -> Unwritten:
        texts: list[list[int]] = [[]]
        for part in self.shown:
            if part is None:
                texts.append([])
            elif not part.open:
                texts[-1] += self.vocabulary.encode(part.text, glued=closes(part.text))
        texts[-1].append(self.vocabulary.end)
        return Unwritten(texts[0], list(zip(self.closers, texts[1:], strict=True)))

    def text(self, hypothesis: Hypothesis) -> str:
        return self.written([[fill] for fill in self.fills(hypothesis)]).finish()

    def fills(self, hypothesis: Hypothesis) -> list[str]:
        """What it adds to the template in each blank."""
        fills: list[str] = []
        state, seen = self.start, list[int]()  # without marked spaces, those of a fill depend on the text before it
        for token in hypothesis.tokens:
            state, before = self.advance(state, token), state
            if state.blank > before.blank:
                blank = self.blanks[before.blank]
                if blank.after and not (self.vocabulary.marks_spaces or blank.after.open):
                    seen += self.vocabulary.encode(blank.after.text)
                fills.append(blank.decoded(self.vocabulary, before.fill, seen))
                seen += before.fill
        return fills

    def written(self, fills: Iterable[Sequence[str | None]]) -> TextBuilder:
        """Each fill is pieces of text, with None where words are left out."""
        builder, coming, after_open = TextBuilder(self.template.words), iter(fills), False
        for part in self.template:
            if part:
                builder.keep(part)
            if part.open if part else not after_open:
                for piece in next(coming):
                    builder.leave_hole() if piece is None else builder.write(piece)
            after_open = bool(part and part.open)
        return builder
