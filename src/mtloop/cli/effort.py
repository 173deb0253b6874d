"""The command that learns seconds from edits."""

from pathlib import Path
from typing import Annotated

import typer

from mtloop.cli import options
from mtloop.cli.options import Command
from mtloop.cli.output import print_json, print_notes, print_tables
from mtloop.harness.core.fields import Json
from mtloop.harness.reports.tables import Column, Table, interval, key_text, number, text

app = typer.Typer(rich_markup_mode=None, help="Learn how long edits take.")


@app.command(cls=Command)
def fit(
    run: Annotated[str | None, typer.Option("--run", metavar="RUN", help="A study, in place of the files.")] = None,
    source: options.MaybeSource = None,
    draft: options.MaybeDraft = None,
    reference: options.MaybeReference = None,
    times: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Seconds, one a line, or a table with a column seconds.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "--out", metavar="FILE", help="The model.")] = Path("effort.json"),
    tokenized: options.Tokenized = False,
    encoding: options.Encoding = "utf-8",
    limit: options.Limit = None,
    seed: options.Seed = 0,
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Fit seconds to edits, on a study or on logged post-edits."""
    from mtloop.api.effort import fit_effort

    fitted = fit_effort(
        output,
        run=run,
        source=source,
        draft=draft,
        reference=reference,
        times=times,
        db=db,
        tokenized=tokenized,
        encoding=encoding,
        limit=limit,
        seed=seed,
    )
    if json:
        print_json(fitted)
        return
    print_tables([_errors_table(fitted), _rates_table(fitted["model"]["seconds_per"])])
    print_notes(
        f"Errors are absolute, from {fitted['settings']['folds']}-fold cross-validation by sentence, breaks included.",
        f"Wrote {output}. Use it with: mtloop report RUN --effort {output}",
    )


def _errors_table(fitted: Json) -> Table[Json]:
    columns: list[Column[Json]] = [
        key_text("Model", "model"),
        number("Mean error", lambda row: row["error"], 2),
        interval(lambda row: row["intervals"].get("error"), 2),
        number("More than edits", lambda row: row["excess"], 2),
        interval(lambda row: row["intervals"].get("excess"), 2),
        number("Median error", lambda row: row["median_error"], 2),
    ]
    return Table(
        f"Held-out error in seconds, on {fitted['model']['fitted_on']['times']:,} times", columns, [fitted["rows"]]
    )


def _rates_table(seconds_per: dict[str, float]) -> Table[str]:
    columns: list[Column[str]] = [
        text("For each", lambda name: name.replace("_", " ")),
        number("Seconds", lambda name: seconds_per[name], 3),
    ]
    return Table("The model", columns, [list(seconds_per)])
