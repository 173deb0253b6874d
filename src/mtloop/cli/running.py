"""The command that carries out an experiment file."""

import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from mtloop.cli import options
from mtloop.cli.output import print_json, print_report, say


def run(
    file: Annotated[Path, Argument(metavar="EXPERIMENT.toml", help="Its keys are the experiments' options.")],
    limit: options.Limit = None,
    batch: Annotated[int | None, Option(metavar="N", help="Run N dialogues in lockstep.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Of the runs' random draws.")] = None,
    device: Annotated[str | None, Option(metavar="NAME", help="auto, cpu, cuda or cuda:N.")] = None,
    precision: Annotated[Literal["fp32", "bf16", "int8"] | None, Option(help="Of every built-in system.")] = None,
    shortlist: options.Shortlist = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    db: Annotated[str | None, Option(metavar="PATH_OR_URL", help="By default the file's, or mtloop.db.")] = None,
    models: Annotated[Path, Option(metavar="FOLDER", help="Where the file's trainings write.")] = Path("models"),
    resume: options.Resume = False,
    json: options.Json = False,
) -> None:
    """Carry out a whole comparison from a file. Options win over it."""
    given = {"limit": limit, "batch": batch, "seed": seed, "device": device, "db": db, "resume": resume or None}
    given |= {"workers": workers, "ray": ray, "precision": precision, "shortlist": shortlist}
    from mtloop.api.experiment_files import reports_of

    reports = []
    coming = reports_of(file, models, {key: value for key, value in given.items() if value is not None})
    try:
        while True:
            with redirect_stdout(sys.stderr):  # a system or an editor may print
                if (report := next(coming, None)) is None:
                    break
            reports.append(asdict(report))
            if not json:
                print_report(report, as_json=False)
                print()
    except KeyboardInterrupt:
        say("Interrupted. Finished work is stored: repeat the command with --resume to go on.")
        raise
    if json:
        print_json(reports[0] | {"rows": [row for one in reports for row in one["rows"]], "runs": reports})
