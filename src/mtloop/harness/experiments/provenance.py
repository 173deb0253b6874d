"""What a run was made with."""

import os
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from mtloop.harness.core.dialogue import Segment, data_hash
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.words import word_rule
from mtloop.harness.measures.scores import count_references, unspaced_script
from mtloop.harness.store.runs import Provenance

_PACKAGES = ("mtloop", "torch", "sentencepiece", "sacrebleu", "sacremoses", "pyter3", "numpy", "regex")
_SAMPLED = 1000  # the references that the script is told from


def provenance_of(segments: Sequence[Segment], pair: Pair, tokenized: bool) -> Provenance:
    made = Provenance()
    made.python = platform.python_version()
    made.packages = {name: version(name) for name in _PACKAGES}
    made.hardware = {"platform": platform.platform(), "processor": _processor(), "cores": os.cpu_count()}
    made.data_sha256 = data_hash(segments)
    made.words = word_rule(tokenized).name
    made.script = unspaced_script(pair.target, [segment.reference for segment in segments[:_SAMPLED]])
    made.references = count_references(len(segment.references) for segment in segments)
    return made


def _processor() -> str:
    described = Path("/proc/cpuinfo")  # on Linux, platform.processor() names only the architecture
    lines = described.read_text().splitlines() if described.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
