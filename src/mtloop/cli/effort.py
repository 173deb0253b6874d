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
    run: Annotated[
        list[str] | None,
        typer.Option("--run", metavar="RUN", help="A study or imported times, in place of the files. Repeatable."),
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Fit these times alone, without the shipped rates.")] = False,
    source: options.MaybeSource = None,
    draft: options.MaybeDraft = None,
    reference: options.MaybeReference = None,
    times: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Seconds, one a line, or a table with a column seconds.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "--out", metavar="FILE", help="The model.")] = Path("effort.json"),
    pair: options.Pair = "en-de",
    tokenized: options.Tokenized = False,
    encoding: options.Encoding = "utf-8",
    limit: options.Limit = None,
    seed: options.Seed = 0,
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Adjust the rates of --cost seconds to a study, to imported times or to logged post-edits."""
    from mtloop.api.effort import fit_effort

    fitted = fit_effort(
        output,
        run=run or None,
        fresh=fresh,
        pair=pair,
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
    print_tables([_errors_table(fitted), _rates_table(fitted["model"])])
    before = fitted["rows"][0].get("shipped_error")
    print_notes(
        f"Errors are absolute, from {fitted['settings']['folds']}-fold cross-validation by sentence, breaks included.",
        *([] if before is None else [f"With the shipped rates unadjusted, the mean error is {before:.2f}."]),
        *([] if fresh else ["A rate that is not fitted has followed the overall speed."]),
        f"The model takes a person to make {fitted['model']['allowance']['share']:.0%} of the edits to a reference.",
        f"Wrote {output}. Use it with: mtloop report RUN --cost seconds --effort {output}",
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


def _rates_table(model: Json) -> Table[str]:
    from mtloop.harness.measures.effort.model import shipped_model

    seconds_per, shipped = model["seconds_per"], shipped_model().seconds_per
    columns: list[Column[str]] = [
        text("For each", lambda name: name.replace("_", " ")),
        number("Seconds", lambda name: seconds_per[name], 3),
        number("Shipped", lambda name: getattr(shipped, name), 3),
        text("Basis", lambda name: model["basis"][name]),
    ]
    return Table("The model", columns, [list(seconds_per)])
