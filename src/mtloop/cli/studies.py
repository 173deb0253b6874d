"""The commands that run a study with people."""

from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from mtloop.cli import options
from mtloop.cli.options import Command
from mtloop.cli.output import print_json, print_layout, print_notes, print_tables, say
from mtloop.harness.core.errors import InputError
from mtloop.harness.reports.tables import Table, key_text, participants_table

app = Typer(help="Run a study with translators.", rich_markup_mode=None)

Run = Annotated[str | None, Option("--run", metavar="RUN", help="The study's number; by default the latest.")]
OnlyRun = Annotated[str | None, Option("--run", metavar="RUN", help="The study's number, if there are several.")]
Participant = Annotated[str, Argument(metavar="PARTICIPANT", help="Their code, such as P03.")]
Url = Annotated[str | None, Option(metavar="ADDRESS", help="What links begin with; by default the study file's url.")]


@app.command(cls=Command)
def init(folder: Annotated[Path, Argument(metavar="DIR", help="It is made if need be.")]) -> None:
    """Write a working study file, with sample text."""
    from mtloop.api import studies

    file = studies.init(folder)
    say(f"Wrote {file}. Edit it, or try it as it is: mtloop study create {file}")


@app.command(cls=Command)
def plan(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="A study file, in place of the numbers.")] = None,
    participants: Annotated[int | None, Option(metavar="N", help="By default the file's, or 8.")] = None,
    segments: Annotated[int | None, Option(metavar="N", help="For each person; by default the file's, or 40.")] = None,
    conditions: Annotated[int | None, Option(metavar="N", help="With the baseline; by default 2.")] = None,
    effect: Annotated[float, Option(metavar="PERCENT", help="The change in time: -20 is a fifth less.")] = -20,
    from_run: Annotated[
        str | None, Option(metavar="RUN", help="Take the noise from this study or import, not from public studies.")
    ] = None,
    charts: Annotated[Path | None, Option(metavar="DIR", help="Also write the chart there, as SVG and PDF.")] = None,
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Say how likely a study is to find an effect, and how many people and segments it needs."""
    from mtloop.api.plans import plan_study
    from mtloop.studies.planning.plan import plan_layout

    result = plan_study(
        file,
        participants=participants,
        segments=segments,
        conditions=conditions,
        effect=effect,
        from_run=from_run,
        charts=charts,
        db=db,
    )
    if json:
        print_json(result)
    else:
        print_layout(plan_layout(result))
    if charts:
        say(f"Wrote to {charts}, as SVG and PDF: power.")
    elif not json:
        say("--charts DIR draws this as a chart.")


@app.command(cls=Command)
def create(
    file: Annotated[Path, Argument(metavar="FILE", help="The study file.")],
    url: Url = None,
    device: options.Device = "auto",
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Freeze a study's design, and print a private link for each participant."""
    from mtloop.api import studies

    _print_links(studies.create(file, db, url, device), json)
    say("The links work while `mtloop study serve` runs.")


@app.command(cls=Command)
def serve(
    run: Annotated[str | None, Option("--run", metavar="RUN", help="Serve only this study; by default all.")] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="To listen on.")] = "127.0.0.1",
    device: options.Device = "auto",
    db: options.Database = "mtloop.db",
) -> None:
    """Serve the editor to participants."""
    from mtloop.api import studies

    studies.serve(run, db, host, port, device)


@app.command(cls=Command)
def status(run: Run = None, db: options.Database = "mtloop.db", json: options.Json = False) -> None:
    """Show who is where."""
    from mtloop.api import studies

    result = studies.status(run, db)
    if json:
        print_json(result)
        return
    print_tables([participants_table(_title(result), result["rows"])])


@app.command(cls=Command)
def add(
    count: Annotated[int, Argument(metavar="N", min=1, help="How many.")] = 1,
    run: Run = None,
    url: Url = None,
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Add participants. They take the places of those who withdrew, and then go on with the square."""
    from mtloop.api import studies

    _print_links(studies.add(count, run, db, url), json)


@app.command(cls=Command)
def reissue(
    participant: Participant,
    run: OnlyRun = None,
    url: Url = None,
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Replace a lost link. The old one stops working, and the work is kept."""
    from mtloop.api import studies

    _print_links(studies.reissue(participant, run, db, url), json)


@app.command(cls=Command)
def stop(
    participant: Participant, run: OnlyRun = None, db: options.Database = "mtloop.db", json: options.Json = False
) -> None:
    """End the study for one person, for good. What they have accepted counts, also in an unfinished document."""
    from mtloop.api import studies

    result = studies.stop(participant, run, db)
    if json:
        print_json(result)
        return
    print_tables([participants_table(_title(result), result["rows"])])


@app.command(cls=Command)
def withdraw(
    participant: Participant, run: OnlyRun = None, db: options.Database = "mtloop.db", json: options.Json = False
) -> None:
    """Erase one person's data, for good."""
    from mtloop.api import studies

    result = studies.withdraw(participant, run, db)
    if json:
        print_json(result)
    else:
        print_notes(f"Erased {result['rows'][0]['participant']} from study {result['run']}.")
    say("Exports and backups are not touched. `mtloop study add` fills the place.")
    if any(condition.get("learn") for condition in result["settings"]["conditions"]):
        say("A running system still has what it learned from them, and uses it for nobody: restart `study serve`.")


@app.command(cls=Command)
def export(
    by: Annotated[Literal["segment", "event", "answer"], Option(help="What a row is.")] = "segment",
    for_rating: Annotated[bool, Option("--for-rating", help="The final texts, blinded and shuffled.")] = False,
    distinct: Annotated[bool, Option("--distinct", help="With --for-rating: identical texts only once.")] = False,
    form: Annotated[
        Literal["csv", "jsonl", "tmx", "xliff", "xliff2"] | None,
        Option(
            "--format", help="By default as --output ends, or csv. xliff is XLIFF 1.2, or copies of the study's own."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "--out", metavar="FILE", help="A new file, or a folder for copies of XLIFF texts."),
    ] = None,
    original: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Where an XLIFF text is now, if it was moved.")
    ] = None,
    cost: options.Cost = "paper",
    run: Run = None,
    db: options.Database = "mtloop.db",
) -> None:
    """Write a study's data, with people under their codes, to standard output or a file."""
    from mtloop.api import studies
    from mtloop.harness.data.export import bilingual_for, format_for

    if distinct and not for_rating:
        raise InputError("--distinct is for raters: add --for-rating, or leave it out.")
    form = form or bilingual_for(output) or format_for(output)
    if form in ("tmx", "xliff", "xliff2"):
        if for_rating or by != "segment":
            raise InputError("TMX and XLIFF hold each person's translations: leave out --by and --for-rating.")
        for sentence in studies.export_translations(run, db, form, output, original or ()):
            say(sentence)
        return
    if original:
        raise InputError("--original names the XLIFF file to write into: give --format xliff, or leave it out.")
    if for_rating and by != "segment":
        raise InputError(f"--for-rating writes a row for each segment: leave out --by {by}.")
    rating: studies.Unit = "distinct rating" if distinct else "rating"
    rows = studies.export(run, db, rating if for_rating else by, form, output, cost)
    if output or not rows:
        say(f"Wrote {rows:,} rows to {output or 'standard output'}.")


def _print_links(result: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    people = [list(rows) for _, rows in groupby(result["rows"], lambda row: row["participant"])]
    rows = [rows[0] | {"order": ", ".join(dict.fromkeys(row["condition"] for row in rows))} for rows in people]
    columns = [key_text("Participant", "participant"), key_text("Link", "link"), key_text("Order", "order")]
    print_tables([Table(_title(result), columns, [rows])])
    say("Links are shown only now. Send each to one person, and keep your own note of who has which code.")


def _title(result: dict[str, Any]) -> str:
    return f"Study {result['run']}: {result['settings']['title']}"
