"""The commands that need no system."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import mtloop
from mtloop.cli import options
from mtloop.cli.printing import Column, number, print_json, print_table, say, text
from mtloop.cli.tables import print_report


def score(
    hypothesis: Annotated[Path, Option(metavar="FILE", help="The translations to score, one a line.")],
    reference: options.Reference,
    pair: options.Pair = "en-de",
    tokenized: options.Tokenized = False,
    encoding: options.Encoding = "utf-8",
    limit: options.Limit = None,
    seed: options.Seed = 0,
    ter: options.Ter = "sacrebleu",
    ignore_case: options.IgnoreCase = False,
    json: options.Json = False,
) -> None:
    """Give BLEU, chrF and TER of a file of translations."""
    settings = dict(locals())
    del settings["json"]
    print_report(mtloop.score(**settings), json)


def runs(db: options.Database = "mtloop.db", json: options.Json = False) -> None:
    """List the stored runs."""
    rows = mtloop.runs(db=db)
    if json:
        print_json({"run": None, "settings": {"db": db}, "rows": rows})
    elif not rows:
        say(f"There are no runs in {db}: make one with `mtloop demo`.")
    else:
        columns = [
            *(number("Run", "run"), text("Started", "started"), text("Experiment", "experiment"), text("Pair", "pair")),
            number("Segments", "segments"),
            Column("Done", lambda row: f"{100 * row['dialogues'] // max(row['dialogues_planned'], 1)}%"),
            Column("Source", lambda row: Path(row["source"]).name, left=True),
            Column("Systems", lambda row: "  ".join(row["systems"]), left=True),
        ]
        print_table(f"Runs in {db}", columns, [rows])


def report(
    run: Annotated[str | None, Argument(metavar="RUN", help="Its number; by default the latest.")] = None,
    cost: Annotated[options.CostName | None, Option(help="Another definition of edit cost.")] = None,
    ter: Annotated[options.TerName | None, Option(help="Another library for TER.")] = None,
    ignore_case: Annotated[bool | None, Option("--ignore-case/--keep-case", help="Letter case in TER.")] = None,
    baseline: options.Baseline = None,
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Print a stored run's tables."""
    changes = {"cost": cost, "ter": ter, "ignore_case": ignore_case, "baseline": baseline}
    print_report(mtloop.report(run, db=db, **{key: value for key, value in changes.items() if value is not None}), json)
