"""Between a request's text and the dictionary symbols that fairseq reads and writes."""

from collections.abc import Sequence

from mtloop.harness.core.spacing import closes
from mtloop.harness.core.template import Kept
from mtloop.harness.core.tokenization import respace
from mtloop.systems.models.dictionary import DictionaryVocabulary
from mtloop.systems.models.vocabulary import NEVER_IN_A_VOCABULARY

_UNKNOWN = "<unk>"


def source_symbols(vocabulary: DictionaryVocabulary, source: str) -> str:
    symbols, offset = vocabulary.dictionaries.source.symbols, vocabulary.source_offset
    tokens = vocabulary.encode_source(source)
    return " ".join(_UNKNOWN if token == vocabulary.unknown else symbols[token - offset] for token in tokens)


class KeptSymbols:
    """Kept text that the dictionary lacks goes to fairseq as <unk>, and is put back where fairseq wrote it."""

    def __init__(self, vocabulary: DictionaryVocabulary, parts: Sequence[Kept]) -> None:
        self._vocabulary, self._parts = vocabulary, parts
        self._masked = [self._mask(part.text) for part in parts]
        symbols = vocabulary.dictionaries.target.symbols
        self.parts = [" ".join(symbols[token] or _UNKNOWN for token in tokens) for tokens, _ in self._masked]

    def text(self, written: str) -> str:
        """Nothing is moved or added, so where fairseq breaks a template, the text does."""
        unknown = self._vocabulary.unknown
        symbols = [symbol for symbol in written.split(" ") if symbol and not symbol.startswith("madeupword")]
        tokens, hidden, done = self._vocabulary.target_tokens(symbols), [], 0
        for kept, behind in self._masked:
            start = next((at for at in range(done, len(tokens)) if tokens[at : at + len(kept)] == kept), None)
            if start is not None and kept.count(unknown) == len(behind):
                hidden += [*[_UNKNOWN] * tokens[done:start].count(unknown), *behind]
                done = start + len(kept)
        hidden += [_UNKNOWN] * tokens[done:].count(unknown)
        original = f" {NEVER_IN_A_VOCABULARY} ".join(part.text for part in self._parts)
        text = self._vocabulary.unmask(tokens, hidden, original)
        return respace(" ".join(filter(None, text.split(" "))), like=original)

    def _mask(self, text: str) -> tuple[list[int], list[str]]:
        tokens, hidden = self._vocabulary.mask(text)
        return (self._vocabulary.encode(text, glued=True), []) if closes(text) and not hidden else (tokens, hidden)
