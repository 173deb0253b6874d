"""Small logs in IMTLab's format, whose costs are known."""

import json
from pathlib import Path

WORDS = ("Haus", "Garten", "Fenster", "Tür", "Dachboden", "Weg", "Apfelbaum", "Zaun")
SOURCES = [f"{'very ' * number}old thing {number}" for number in range(len(WORDS))]
REFERENCES = [f"{word} {word}s Nummer{number}" for number, word in enumerate(WORDS)]
TEXTS = "--source s.en --reference s.de --pair en-de"


def step(*runs, shown=None):
    """Each run is a tag and its text."""
    tagged = {"revisedHypo": "".join(text for _, text in runs), "tags": [tag for tag, text in runs for _ in text]}
    return tagged | ({} if shown is None else {"hypothesis": shown})


def dialogue(line, typed=1, logged=True, seconds=0.5):
    """Covers a wrong last word, then types the first `typed` characters over an X. It costs `typed` + 2."""
    reference = REFERENCES[line]
    start, end = reference[typed:].rsplit(" ", 1)
    process = [
        step((1, f"X{start} "), (4, "falsch"), shown=f"X{start} falsch" if logged else None),
        step((3, reference[:typed]), (1, f"{start} {end}"), shown=f"X{start} {end}" if logged else None),
    ]
    return {"id": line, "translation": reference, "response_time": seconds, "success": True, "process": process}


def write_log(name, dialogues):
    for file, lines in (("s.en", SOURCES), ("s.de", REFERENCES)):
        Path(file).write_text("\n".join(lines), "utf-8")
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps([*dialogues, {"id": "avg statistics"}]), "utf-8")
    return name


def whole_log(name, typed=lambda line: 1, **options):
    """Its times are its own, as in any real log."""
    seconds = int.from_bytes(name.encode()) % 9973 / 100
    return write_log(name, [dialogue(line, typed(line), seconds=seconds, **options) for line in range(len(WORDS))])
