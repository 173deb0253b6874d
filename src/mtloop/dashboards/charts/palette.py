"""Each system's colour and shape."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from mtloop.harness.reports.comparison import Comparison

# Okabe and Ito's colours, which colour-blind readers can tell apart. Their yellow is darkened and their black is a
# grey, so that all show on white and on black.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#B5A800", "#A0A0A0")
SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-right")
NEUTRAL = "#7F7F7F"


def colours_by_system(runs: Iterable[Sequence[str]]) -> dict[str, str]:
    """A system gets its colour in the first run that has it, so later runs change none."""
    colours: dict[str, str] = {}
    for systems in runs:
        for system in systems:
            beside = Counter(colours[other] for other in dict.fromkeys(systems) if other in colours)
            anywhere = Counter(colours.values())
            colours.setdefault(system, min(COLOURS, key=lambda colour: (beside[colour], anywhere[colour])))
    return colours


class Palette:
    """Shapes tell apart what shares a colour: one system in two runs, or a ninth system."""

    def __init__(self, comparison: Comparison) -> None:
        self._colours = colours_by_system(run.settings.systems for run in comparison.store.runs())
        self._systems = {entry.label: entry.arm.system for entry in comparison.entries}

    def _look(self, label: str) -> tuple[str, str]:
        """A label that is not the comparison's is from another run, and may end in the number of its copy."""
        system = self._systems.setdefault(label, label if label in self._colours else label.rpartition(" #")[0])
        copy = [other for other, its_system in self._systems.items() if its_system == system].index(label)
        return self._colours[system], SHAPES[(list(self._colours).index(system) + 3 * copy) % len(SHAPES)]

    def encoding(self, rows: Sequence[dict[str, Any]], legend: bool = True) -> dict[str, Any]:
        """For the colour and shape of marks whose rows have a label."""
        labels = list(dict.fromkeys(row["label"] for row in rows))
        shown = {"title": None, "orient": "bottom", "labelLimit": 400, "columns": 3} if legend else None
        ranges = {
            channel: [self._look(label)[index] for label in labels] for index, channel in enumerate(("color", "shape"))
        }
        return {
            channel: {
                "field": "label",
                "type": "nominal",
                "scale": {"domain": labels, "range": values},
                "legend": shown,
            }
            for channel, values in ranges.items()
        }
