"""What a run was made with."""

import os
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from mtloop.harness.core.dialogue import Segment, data_hash
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.words import RAW, RAW_1, WordRule, raw_rules_agree
from mtloop.harness.measures.scores import SCRIPT_SAMPLE, count_references, unspaced_script
from mtloop.harness.store.runs import Provenance

_PACKAGES = ("mtloop", "torch", "onnxruntime", "sentencepiece", "sacrebleu", "sacremoses", "pyter3", "numpy", "regex")


def provenance_of(segments: Sequence[Segment], pair: Pair, words: WordRule) -> Provenance:
    made = Provenance()
    made.python = platform.python_version()
    made.packages = {name: version(name) for name in _PACKAGES}
    made.hardware = {"platform": platform.platform(), "processor": _processor(), "cores": os.cpu_count()}
    made.data_sha256 = data_hash(segments)
    made.words = words.name
    if words is RAW and all(raw_rules_agree(text) for one in segments for text in _texts(one)):
        made.same_words = [RAW_1.name]
    made.script = unspaced_script(pair.target, [segment.reference for segment in segments[:SCRIPT_SAMPLE]])
    made.references = count_references(len(segment.references) for segment in segments)
    return made


def _texts(segment: Segment) -> tuple[str, ...]:
    """Those that editors and costs work on."""
    return segment.reference, segment.draft or ""


def _processor() -> str:
    described = Path("/proc/cpuinfo")  # on Linux, platform.processor() names only the architecture
    lines = described.read_text().splitlines() if described.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
