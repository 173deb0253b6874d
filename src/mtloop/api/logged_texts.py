"""The texts of an imported run, as line-aligned files."""

import re
from pathlib import Path

from mtloop.api.exporting import make_folder
from mtloop.harness.data.export import new_file
from mtloop.harness.reports.comparison import Comparison


def write_logged_texts(comparison: Comparison, folder: Path) -> list[str]:
    """A file for each system and person, with an empty line where no last response was logged. Returns their names."""
    segments = comparison.store.segments(comparison.runs[0].id)
    texts = {role: [getattr(one, role) for one in segments] for role in ("source", "reference")}
    responses: dict[tuple[str, str], list[str]] = {}
    for entry in comparison.entries:
        for dialogue in comparison.store.dialogues(entry.arm.id).values():
            lines = responses.setdefault((entry.label, dialogue.editor), [""] * len(segments))
            lines[dialogue.segment.position] = dialogue.rounds[-1].text or ""
    for number, ((label, editor), lines) in enumerate(responses.items(), 1):
        if any(lines):
            texts[re.sub(r"\W+", "-", f"{number}-{label[:80]}-{editor[:40]}").strip("-")] = lines
    make_folder(folder)
    for name, lines in texts.items():
        with new_file(folder / f"{name}.txt") as file:
            file.writelines(f"{' '.join(line.splitlines())}\n" for line in lines)
    return [f"{name}.txt" for name in texts]
