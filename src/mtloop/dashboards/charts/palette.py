"""Each system's colour and shape."""

from collections import Counter
from collections.abc import Iterable, Sequence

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
        self._systems |= {name: members[0] for name, members in comparison.pools.items()}

    def include(self, label: str, system: str) -> None:
        """For a label that is not the comparison's."""
        self._systems.setdefault(label, system)

    def look(self, label: str) -> tuple[str, str]:
        """Its colour and its shape."""
        system = self._systems[label]
        copy = [other for other, its_system in self._systems.items() if its_system == system].index(label)
        return self._colours[system], SHAPES[(list(self._colours).index(system) + 3 * copy) % len(SHAPES)]
