"""Writes the shipped shortlists from the news training text. See docs/results/method.md for MTLOOP_DATA."""

import hashlib
import json
import os
from pathlib import Path

from mtloop.harness.data.lines import read_lines
from mtloop.systems.model.files import DEFAULT_MODEL
from mtloop.systems.model.loader import read_pretrained
from mtloop.systems.model.shortlist import SHIPPED, commonest

for language in ("de", "fr"):
    vocabulary = read_pretrained(DEFAULT_MODEL, f"en-{language}").vocabulary
    text = Path(os.environ["MTLOOP_DATA"], "news", f"en-{language}", f"train.{language}.gz")
    shortlist = {
        "vocabulary_sha256": hashlib.sha256(vocabulary.serialized).hexdigest(),
        "tokens": commonest(read_lines(text), vocabulary, text.name),
    }
    (SHIPPED / f"{language}.json").write_text(json.dumps(shortlist, separators=(",", ":")) + "\n")
