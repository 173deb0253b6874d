"""Fits the shipped habits of the editor human-like to all of IMTLab's logs.

python recipes/shipped/human-like.py $MTLOOP_DATA/imtlab
"""

import sys
from pathlib import Path

from mtloop.harness.core.words import RAW
from mtloop.harness.data.formats.imtlab import read_log
from mtloop.harness.data.lines import read_lines
from mtloop.harness.editors.human_like.habits import SHIPPED
from mtloop.harness.editors.human_like.steps import IMTLAB, Logged, fit_habits

CREDIT = (
    "Counted in the logs of IMTLab (Huang et al., EMNLP 2023; NJUNLP/IMTLab at 84b5888e, human_exps/). "
    "MIT License, Copyright (c) 2022 Xuu-Huang."
)


def logged(path: Path, folder: Path) -> Logged:
    system, pair = path.name.removesuffix(".json.gz").split("_")
    texts = "zhen" if "zh" in pair else "ende"
    sources, references = (list(read_lines(folder / f"{texts}.{language}")) for language in (pair[:2], pair[2:]))
    dialogues = read_log(path, sources, references, path.parent.name).dialogues
    return Logged("prefix" if system == "prefix" else "template", RAW, dialogues)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    logs = [logged(path, folder) for path in sorted(folder.glob("human*/*.json.gz"))]
    origin = {"credit": CREDIT, "caveat": IMTLAB, "pairs": ["de-en", "en-de", "en-zh", "zh-en"]}
    fit_habits(logs, origin).write(Path(sys.argv[2]) if sys.argv[2:] else SHIPPED)
