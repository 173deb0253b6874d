"""mtloop measures how much human work a translation system saves, and how long it keeps the human waiting."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mtloop.api.checks import check_effort
    from mtloop.api.editors import check_editors, fit_editor
    from mtloop.api.effort import fit_effort
    from mtloop.api.experiments import bench, complete, constraints, replay, run, simulate
    from mtloop.api.exports import export
    from mtloop.api.imports import import_imtlab, import_scores, import_timed
    from mtloop.api.plans import plan_study
    from mtloop.api.ranking import compare
    from mtloop.api.reports import Frames, frames, report, runs, score
    from mtloop.api.systems import load_system, translate
    from mtloop.api.training import train
    from mtloop.harness.core.errors import InputError
    from mtloop.harness.core.languages import Pair
    from mtloop.harness.core.protocol import Match, Request, Response, Round, System, Term, Unit
    from mtloop.harness.core.revision import Revision, Span
    from mtloop.harness.core.template import Kept, Template
    from mtloop.harness.editors.editor import Editor, Turn
    from mtloop.harness.reports.report import Report

__all__ = [
    "Editor",
    "Frames",
    "InputError",
    "Kept",
    "Match",
    "Pair",
    "Report",
    "Request",
    "Response",
    "Revision",
    "Round",
    "Span",
    "System",
    "Template",
    "Term",
    "Turn",
    "Unit",
    "bench",
    "check_editors",
    "check_effort",
    "compare",
    "complete",
    "constraints",
    "export",
    "fit_editor",
    "fit_effort",
    "frames",
    "import_imtlab",
    "import_scores",
    "import_timed",
    "load_system",
    "plan_study",
    "replay",
    "report",
    "run",
    "runs",
    "score",
    "simulate",
    "train",
    "translate",
]

# Names are imported on first use, so that the command line starts at once.
_HOMES = {
    "api.checks": ("check_effort",),
    "api.editors": ("check_editors", "fit_editor"),
    "api.effort": ("fit_effort",),
    "api.experiments": ("bench", "complete", "constraints", "replay", "run", "simulate"),
    "api.exports": ("export",),
    "api.imports": ("import_imtlab", "import_scores", "import_timed"),
    "api.plans": ("plan_study",),
    "api.ranking": ("compare",),
    "api.reports": ("Frames", "frames", "report", "runs", "score"),
    "api.training": ("train",),
    "api.systems": ("load_system", "translate"),
    "harness.editors.editor": ("Editor", "Turn"),
    "harness.core.errors": ("InputError",),
    "harness.core.languages": ("Pair",),
    "harness.core.protocol": ("Match", "Request", "Response", "Round", "System", "Term", "Unit"),
    "harness.reports.report": ("Report",),
    "harness.core.revision": ("Revision", "Span"),
    "harness.core.template": ("Kept", "Template"),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"mtloop.{home}"), name)
    raise AttributeError(f"module 'mtloop' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
