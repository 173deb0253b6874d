"""The command that sets the forecast of time beside people's clock."""

from typing import Annotated

from typer import Argument

import mtloop
from mtloop.cli import options
from mtloop.cli.output import print_report


def check(
    run: Annotated[
        str | None, Argument(metavar="RUN", help="A study or imported times. By default the latest of those.")
    ] = None,
    effort: options.Effort = None,
    pool: options.Pool = None,
    cap: options.Cap = None,
    exclude: options.Exclude = None,
    seed: options.Seed = 0,
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Set the forecast beside people's times: by condition, by sentence and by engine."""
    report = mtloop.check_effort(run, effort=effort, pool=pool or None, cap=cap, exclude=exclude, seed=seed, db=db)
    print_report(report, json)
