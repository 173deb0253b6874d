"""How requests become a network's tokens, for training and decoding alike.

Infilling follows BiTIIMT (Xiao et al. 2022, section 3.2.1), with a numbered sentinel for each blank:

    in:   source <sep> Das Haus <0> am See <1>
    out:  steht <1> . <2>

A fill is closed by the next blank's sentinel, which stands for the paper's <eob>. `infill` is also shown a
half-typed word, as `Das <sep> Ha <0>`, and its fill then starts with the whole word.

Post-editing has two inputs: the masked draft, and the source.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from mtloop.harness.core.spacing import closes
from mtloop.harness.core.template import Kept
from mtloop.systems.model.model import Model
from mtloop.systems.model.vocabulary import Vocabulary


def infilling_input(model: Model, source: str, pair: str, parts: Sequence[Kept | None]) -> list[int]:
    """With nothing kept, this is the input of plain translation."""
    vocabulary = model.vocabulary
    tokens = model.source_tokens(source, pair)
    if any(parts):
        tokens.append(vocabulary.separator)
        blanks = 0
        for part in parts:
            if part is None:
                tokens.append(vocabulary.blank(blanks))
                blanks += 1
            elif part.open:
                tokens += [vocabulary.separator, *vocabulary.encode(part.text)]
            else:
                tokens += vocabulary.encode(part.text, glued=closes(part.text))
    return [*tokens, vocabulary.end]


def infilling_output(vocabulary: Vocabulary, fills: Sequence[str]) -> list[int]:
    """A fill starts with a space unless it is written against the text before it."""
    tokens = []
    for blank, fill in enumerate(fills):
        tokens += [*vocabulary.encode(fill, glued=not fill[:1].isspace()), fill_end(vocabulary, blank)]
    return tokens


def fill_end(vocabulary: Vocabulary, blank: int) -> int:
    return vocabulary.blank(blank + 1)


@dataclass(frozen=True)
class MaskedText:
    """Carries characters that a vocabulary lacks through a post-editor: hidden as <unk> going in, put back after."""

    tokens: list[int]
    hidden: list[str]  # the text behind each <unk>
    text: str

    @classmethod
    def of(cls, text: str, vocabulary: Vocabulary) -> Self:
        return cls(*vocabulary.mask(text), text)

    def restore(self, edited: Sequence[int], vocabulary: Vocabulary) -> str | None:
        """The text of `edited`, or None if it drops, adds or may have swapped any hidden characters."""
        before, after = _surroundings(self.tokens, vocabulary), _surroundings(edited, vocabulary)
        if not len(self.hidden) == len(before) == len(after):
            return None
        if len(set(self.hidden)) > 1 and before != after:
            return None
        return vocabulary.unmask(edited, self.hidden, self.text)


def post_editing_inputs(model: Model, source: str, pair: str, draft: MaskedText) -> tuple[list[int], list[int]]:
    """The draft comes first, so the decoder reads it below the source."""
    end = model.vocabulary.end
    return [*draft.tokens, end], [*model.source_tokens(source, pair), end]


def _surroundings(tokens: Sequence[int], vocabulary: Vocabulary) -> list[tuple[int, int]]:
    padded = [vocabulary.start, *tokens, vocabulary.end]
    return [(padded[at], padded[at + 2]) for at, token in enumerate(tokens) if token == vocabulary.unknown]
