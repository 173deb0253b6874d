"""From a stored vocabulary to the class that reads it."""

from mtloop.systems.models.dictionary import Dictionaries, DictionaryVocabulary
from mtloop.systems.models.sentence_pieces import SentencePieces
from mtloop.systems.models.sentinels import SentinelVocabulary
from mtloop.systems.models.vocabulary import Vocabulary


def read_vocabulary(serialized: bytes) -> Vocabulary:
    """The inverse of `Vocabulary.serialized`. No SentencePiece model starts as JSON does."""
    if serialized.startswith(b"{"):
        return vocabulary_of(Dictionaries.model_validate_json(serialized))
    return SentinelVocabulary(serialized)


def vocabulary_of(dictionaries: Dictionaries) -> DictionaryVocabulary:
    if dictionaries.pieces == "sentencepiece":
        return SentencePieces(dictionaries)
    from mtloop.systems.models.moses_pieces import MosesPieces  # sacremoses is slow to import

    return MosesPieces(dictionaries)
