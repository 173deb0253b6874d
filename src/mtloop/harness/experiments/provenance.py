"""What a run was made with."""

import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

_PACKAGES = ("mtloop", "torch", "sentencepiece", "sacrebleu", "sacremoses", "pyter3", "numpy", "regex")


def surroundings() -> dict[str, Any]:
    return {
        "python": platform.python_version(),
        "packages": {name: version(name) for name in _PACKAGES},
        "hardware": {"platform": platform.platform(), "processor": _processor(), "cores": os.cpu_count()},
    }


def _processor() -> str:
    described = Path("/proc/cpuinfo")  # on Linux, platform.processor() names only the architecture
    lines = described.read_text().splitlines() if described.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
