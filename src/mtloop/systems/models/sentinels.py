"""T5's vocabulary, and that of models trained here: SentencePiece pieces, then a hundred sentinels counting down."""

import sentencepiece

from mtloop.systems.models.vocabulary import NEVER_IN_A_VOCABULARY, Specials, Vocabulary

SPECIALS = Specials(start=0, end=1, unknown=2)
_SENTINELS = 100


class SentinelVocabulary(Vocabulary):
    def __init__(self, serialized: bytes) -> None:
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=serialized)
        pieces: list[str] = self._processor.id_to_piece(list(range(self._processor.get_piece_size())))
        texts = ["", "", "", *(piece.replace("▁", " ") for piece in pieces[3:])]
        super().__init__(serialized, texts, SPECIALS, _SENTINELS)

    def encode(self, text: str, glued: bool = False) -> list[int]:
        if not glued or self.unknown in self.encode(text[:1]):
            tokens: list[int] = self._processor.encode(text)
            return tokens[tokens.index(self.unknown) :] if glued else tokens
        # SentencePiece always adds a first space. An unknown character takes it, and merges with nothing.
        tokens = self.encode(NEVER_IN_A_VOCABULARY + text)
        return tokens[tokens.index(self.unknown) + 1 :]

    def encode_source(self, text: str, prompt: str = "") -> list[int]:
        return self.encode(prompt + text)
