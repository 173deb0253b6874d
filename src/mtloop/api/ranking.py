"""Which system to use: one ranked table."""

from mtloop.api.experiments import Rounds
from mtloop.api.keywords import checked_keywords
from mtloop.api.reports import compared
from mtloop.harness.core.protocol import Precision
from mtloop.harness.core.tags import Tags
from mtloop.harness.data.aids.files import Entries
from mtloop.harness.data.outputs import Outputs
from mtloop.harness.data.testset import Columns, Data, References, Text
from mtloop.harness.editors.editor import Editor
from mtloop.harness.experiments.compare import Compare
from mtloop.harness.experiments.plan import plan
from mtloop.harness.measures.costs import SECONDS, CostChoice
from mtloop.harness.plugins.scorers import Metrics
from mtloop.harness.plugins.systems import Systems
from mtloop.harness.reports.comparison import Effort, TerName
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.tables import Layout
from mtloop.harness.store.database import DEFAULT_DATABASE, Location


@checked_keywords()
def compare(
    systems: Systems = (),
    source: Text | None = None,
    reference: References | None = None,
    *,
    outputs: Outputs | None = None,
    draft: Text | None = None,
    editor: str | Editor = "best",
    rounds: Rounds = None,
    data: Data | None = None,
    columns: Columns | None = None,
    glossary: Entries | None = None,
    memory: Entries | None = None,
    context: int = 0,
    learn: bool = False,
    pair: str = "en-de",
    tokenized: bool = False,
    tags: Tags = "drop",
    encoding: str = "utf-8",
    limit: int | None = None,
    seed: int = 0,
    batch: int = 1,
    device: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    precision: Precision = "fp32",
    shortlist: str | None = None,
    cost: CostChoice = "seconds",
    metrics: Metrics = (),
    effort: Effort = None,
    latency: float | None = None,
    ter: TerName | None = None,
    ignore_case: bool = False,
    baseline: str | None = None,
    db: Location = DEFAULT_DATABASE,
    resume: bool = False,
) -> Report:
    """Rank files of outputs, live systems or both by a forecast of the time that a person needs with each.

    The other arguments are those of `simulate`. With several references, the forecast takes the nearest.

    Args:
        outputs: Files with one translation a line, or patterns such as "systems/*.de". Or each system's name with
            its file or its lines: a dictionary, or a DataFrame with a column for each system.
        editor: How interactive systems are worked with. "best" tries each way on a slice of the segments, which is
            then left out. "post-editing" or an editor fixes the way, and no segment is lost.
        ter: The library for TER, which is left out unless one is named, or "ter" is among the metrics.
        baseline: A system, such as the one in use, to test the others against in a column of its own.
    """
    return plan(Compare(), **locals()).carry_out()


def ranking_layout(simulated: Report) -> Layout:
    """A run of `simulate` as `compare` would show it, had it been given that editor."""
    with compared(simulated, DEFAULT_DATABASE, SECONDS.name, ter=None) as comparison:
        return Compare().layout(Compare().make_report(comparison))
