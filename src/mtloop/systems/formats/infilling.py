"""BiTIIMT's input and output (Xiao et al. 2022, section 3.2.1), with a numbered sentinel for each blank.

    in:   source <sep> Das Haus <0> am See <1>
    out:  steht <1> . <2>

A fill is closed by the next blank's sentinel, which stands for the paper's <eob>. `infill` is also shown a
half-typed word, as `Das <sep> Ha <0>`, and its fill then starts with the whole word.
"""

from collections.abc import Sequence

from mtloop.harness.core.spacing import closes
from mtloop.harness.core.template import Kept
from mtloop.systems.models.model import Model
from mtloop.systems.models.vocabulary import Vocabulary


def input_tokens(model: Model, source: str, pair: str, parts: Sequence[Kept | None]) -> list[int]:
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


def fill_end(vocabulary: Vocabulary, blank: int) -> int:
    return vocabulary.blank(blank + 1)


def output_tokens(vocabulary: Vocabulary, fills: Sequence[str]) -> list[int]:
    """A fill starts with a space unless it is written against the text before it."""
    tokens = []
    for blank, fill in enumerate(fills):
        tokens += [*vocabulary.encode(fill, glued=not fill[:1].isspace()), fill_end(vocabulary, blank)]
    return tokens
