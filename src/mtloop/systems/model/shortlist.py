"""The tokens that a language commonly needs. Scoring only those saves a third of a decoder step."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import SHIPPED_SHORTLIST
from mtloop.harness.data.lines import read_lines
from mtloop.systems.model.vocabulary import Vocabulary

SHIPPED = Path(__file__).parent.parent / "weights" / "shortlists"
SIZE = 10_240
_LEAST_TOKENS = 100_000  # less text would leave out everyday words


def read_shortlist(name: str, vocabulary: Vocabulary, language: str) -> list[int]:
    if name != SHIPPED_SHORTLIST:
        return commonest(read_lines(Path(name).expanduser()), vocabulary, name)
    path = SHIPPED / f"{language}.json"
    shipped = json.loads(path.read_bytes()) if path.is_file() else {}
    if shipped.get("vocabulary_sha256") != hashlib.sha256(vocabulary.serialized).hexdigest():
        languages = " and ".join(sorted(path.stem for path in SHIPPED.glob("*.json")))
        raise InputError(
            f"Shortlists ship for T5's vocabulary in {languages}: give --shortlist a file of text in {language}."
        )
    return list(shipped["tokens"])


def commonest(lines: Iterable[str], vocabulary: Vocabulary, name: str) -> list[int]:
    counts = Counter(token for line in lines for token in vocabulary.encode(line))
    if counts.total() < _LEAST_TOKENS:
        raise InputError(
            f"{name} has {counts.total():,} tokens: a shortlist needs a text of {_LEAST_TOKENS:,} or more."
        )
    return sorted(token for token, _ in counts.most_common(SIZE))
