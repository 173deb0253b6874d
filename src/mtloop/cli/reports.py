"""The commands that need no system: they score, show or export."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import mtloop
from mtloop.cli import options
from mtloop.cli.output import print_json, print_report, print_tables, say
from mtloop.harness.core.errors import InputError
from mtloop.harness.reports.tables import runs_table

Format = Literal["markdown", "latex", "csv", "html"]
Runs = Annotated[
    list[str] | None,
    Argument(metavar="[RUN]…", help="Its number; by default the latest. Runs on the same data compare."),
]
OtherCost = Annotated[str | None, Option(metavar="NAME", help=f"Count edits another way: {options.COSTS}")]

_BY_SUFFIX: dict[str, Format] = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".html": "html"}


def report(
    runs: Runs = None,
    cost: OtherCost = None,
    metrics: options.Metrics = None,
    ter: Annotated[options.TerName | None, Option(help="Another library for TER.")] = None,
    ignore_case: Annotated[bool | None, Option("--ignore-case/--keep-case", help="Letter case in TER.")] = None,
    baseline: options.Baseline = None,
    pool: options.Pool = None,
    cap: options.Cap = None,
    exclude: options.Exclude = None,
    against: Annotated[
        str | None, Option(metavar="RUN", help="Set a simulated run beside this run of people: an import or a study.")
    ] = None,
    match: Annotated[
        list[str] | None, Option(metavar="SIMULATED=PEOPLES", help="With --against: two systems that correspond.")
    ] = None,
    effort: options.Effort = None,
    latency: options.Latency = None,
    form: Annotated[Format | None, Option("--format", help="By default for the terminal, or as --output ends.")] = None,
    output: Annotated[
        Path | None, Option("--output", "--out", metavar="FILE", help="In place of standard output.")
    ] = None,
    charts: Annotated[Path | None, Option(metavar="DIR", help="Also write its charts there, as SVG and PDF.")] = None,
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Print a stored run's tables, or write them for a paper."""
    changes = _given(cost=cost, metrics=metrics, ter=ter, ignore_case=ignore_case, baseline=baseline)
    changes |= _given(effort=effort, latency=latency, pool=pool, cap=cap, exclude=exclude)
    if json and (form or output):
        raise InputError("--json goes with neither --format nor --output: leave one out.")
    if charts and against is not None:
        raise InputError("--against draws no charts: leave out --charts.")
    if output:
        _check_output(output, form)
        form = form or _BY_SUFFIX[output.suffix.lower()]
    from mtloop.api.reports import compared, report_of
    from mtloop.harness.experiments.agreement import agreement_layout

    if against is not None or match:
        beside = mtloop.report(runs, db=db, against=against, match=match or (), **changes)
        if form is None:
            print_report(beside, json, agreement_layout)
        else:
            from mtloop.dashboards.document import document

            layout = agreement_layout(beside)
            _write(document(beside, layout, form, verdict=layout.notes[0]), form, output)
        return
    with compared(runs, db, **changes) as comparison:
        made = report_of(comparison)
        if form is None:
            print_report(made, json)
        if form or charts:
            from mtloop.dashboards.document import run_document, write_charts

            if form:
                _write(run_document(comparison, made, form), form, output)
            if charts:
                names = write_charts(comparison, made, charts)
                say(f"Wrote to {charts}, as SVG and PDF: {', '.join(names) or 'nothing'}.")


def export(
    runs: Runs = None,
    form: Annotated[
        Literal["jsonl", "csv", "text", "tmx", "xliff", "xliff2"] | None,
        Option("--format", help="By default jsonl, or as --output ends. tmx, xliff (1.2) and xliff2 are for a study."),
    ] = None,
    by: Annotated[
        Literal["dialogue", "round", "person"], Option(help="What a row is. person is for timed people.")
    ] = "dialogue",
    output: Annotated[
        Path | None, Option("--output", "--out", metavar="PATH", help="A new file or, for text, a folder.")
    ] = None,
    cost: OtherCost = None,
    effort: options.Effort = None,
    latency: options.Latency = None,
    baseline: options.Baseline = None,
    pool: options.Pool = None,
    cap: options.Cap = None,
    exclude: options.Exclude = None,
    db: options.Database = "mtloop.db",
) -> None:
    """Write a run's dialogues or rounds, its texts for another scorer, or a study's translations."""
    changes = _given(effort=effort, latency=latency, baseline=baseline, pool=pool, cap=cap, exclude=exclude)
    mtloop.export(runs, output, format=form, by=by, cost=cost, db=db, **changes)


def dashboard(
    db: Annotated[str | None, Option(metavar="PATH_OR_URL", help="The database of runs; by default mtloop.db.")] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 8501,
    host: Annotated[str, Option(metavar="ADDRESS", help="To listen on. The dashboard has no login.")] = "127.0.0.1",
) -> None:
    """Explore the stored runs in a browser."""
    from mtloop.api.reports import open_dashboard

    open_dashboard(db, host, port)


def _given(**changes: Any) -> dict[str, Any]:
    return {key: value for key, value in changes.items() if value is not None}


def _write(text: str, form: Format, output: Path | None) -> None:
    from mtloop.harness.data.export import write_over

    if output:
        write_over(output, text.encode("utf-8-sig" if form == "csv" else "utf-8"))
    else:
        print(text, end="")


def _check_output(output: Path, form: Format | None) -> None:
    """A report may replace an earlier report, but not a database or a text that was named by mistake."""
    if output.suffix.lower() not in _BY_SUFFIX and (form is None or output.exists()):
        raise InputError(f"Cannot tell that {output} is for a report: let it end in {', '.join(_BY_SUFFIX)}.")


def score(
    hypothesis: Annotated[Path, Option(metavar="FILE", help="The translations to score, one a line.")],
    reference: options.MaybeReferences = None,
    data: options.Data = None,
    columns: options.Columns = None,
    pair: options.Pair = "en-de",
    tokenized: options.Tokenized = False,
    tags: options.Tags = "drop",
    encoding: options.Encoding = "utf-8",
    limit: options.Limit = None,
    seed: options.Seed = 0,
    ter: options.Ter = "sacrebleu",
    ignore_case: options.IgnoreCase = False,
    metrics: options.Metrics = None,
    json: options.Json = False,
) -> None:
    """Give BLEU, chrF and TER of a file of translations."""
    settings = _given(**locals())
    del settings["json"]
    from mtloop.harness.experiments.score import score_layout

    print_report(mtloop.score(**settings), json, score_layout)


def runs(db: options.Database = "mtloop.db", json: options.Json = False) -> None:
    """List the stored runs."""
    rows = mtloop.runs(db=db)
    if json:
        print_json({"run": None, "settings": {"db": db}, "rows": rows})
    elif not rows:
        say(f"There are no runs in {db}: make one with `mtloop demo`.")
    else:
        print_tables([runs_table(f"Runs in {db}", rows)])
