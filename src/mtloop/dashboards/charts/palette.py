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
        self._of_systems = colours_by_system(run.settings["systems"] for run in comparison.store.runs())
        order = {system: number for number, system in enumerate(self._of_systems)}
        self._looks = {system: (colour, order[system]) for system, colour in self._of_systems.items()}
        copies: Counter[str] = Counter()
        for label, system in {entry.label: entry.arm.system for entry in comparison.entries}.items():
            self._looks[label] = self._of_systems[system], order[system] + 3 * copies[system]
            copies[system] += 1

    def encoding(self, rows: Sequence[dict[str, Any]], legend: bool = True) -> dict[str, Any]:
        """For the colour and shape of marks whose rows have a label."""
        labels = list(dict.fromkeys(row["label"] for row in rows))
        shown = {"title": None, "orient": "bottom", "labelLimit": 400, "columns": 3} if legend else None
        ranges = {
            "color": [self._looks[label][0] for label in labels],
            "shape": [SHAPES[self._looks[label][1] % len(SHAPES)] for label in labels],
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
