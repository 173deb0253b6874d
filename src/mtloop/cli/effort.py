"""The command that learns seconds from edits."""

from pathlib import Path
from typing import Annotated

import typer

from mtloop.cli import options
from mtloop.cli.options import Command
from mtloop.cli.output import print_json, print_notes, print_table
from mtloop.harness.reports.tables import number, text, with_interval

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
    model = fitted["model"]
    errors = *with_interval("Mean error", "error", 2), *with_interval("More than edits", "excess", 2)
    title = f"Held-out error in seconds, on {model['fitted_on']['times']:,} times"
    print_table(title, [text("Model", "model"), *errors, number("Median error", "median_error", 2)], [fitted["rows"]])
    rates = [{"per": name.replace("_", " "), "seconds": rate} for name, rate in model["seconds_per"].items()]
    print_table("The model", [text("For each", "per"), number("Seconds", "seconds", 3)], [rates])
    print_notes(
        f"Errors are absolute, from {fitted['settings']['folds']}-fold cross-validation by sentence, breaks included.",
        f"Wrote {output}. Use it with: mtloop report RUN --effort {output}",
    )
