"""The commands that need no system."""

from pathlib import Path
from typing import Annotated

from typer import Option

import mtloop
from mtloop.cli import options
from mtloop.cli.output import print_json, print_report, print_tables, say
from mtloop.harness.presenting.listings import runs_table


def score(
    hypothesis: Annotated[Path, Option(metavar="FILE", help="The translations to score, one a line.")],
    reference: options.MaybeReference = None,
    data: options.Data = None,
    columns: options.Columns = None,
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
        print_tables([runs_table(f"Runs in {db}", rows)])
