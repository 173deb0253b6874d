"""The two inputs of a post-editor."""

from mtloop.systems.formats.masking import Masked
from mtloop.systems.models.model import Model


def input_tokens(model: Model, source: str, pair: str, draft: Masked) -> tuple[list[int], list[int]]:
    """The draft comes first, so the decoder reads it below the source."""
    end = model.vocabulary.end
    return [*draft.tokens, end], [*model.source_tokens(source, pair), end]
