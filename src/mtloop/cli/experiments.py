"""The commands that make a run."""

import inspect
import sys
from collections.abc import Callable, Collection
from contextlib import redirect_stdout
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Context, Option

import mtloop
from mtloop.cli import options
from mtloop.cli.output import print_json, print_layout, print_report, say


def _shared(
    *,
    systems: options.Systems,
    source: options.MaybeSource = None,
    reference: options.MaybeReferences = None,
    data: options.Data = None,
    columns: options.Columns = None,
    glossary: options.Glossary = None,
    memory: options.Memory = None,
    context: options.Context = 0,
    learn: options.Learn = False,
    pair: options.Pair = "en-de",
    tokenized: options.Tokenized = False,
    tags: options.Tags = "drop",
    encoding: options.Encoding = "utf-8",
    limit: options.Limit = None,
    seed: options.Seed = 0,
    batch: options.Batch = 1,
    device: options.Device = "auto",
    workers: options.Workers = None,
    ray: options.Ray = None,
    precision: options.Precision = "fp32",
    shortlist: options.Shortlist = None,
    cost: options.Cost = "paper",
    effort: options.Effort = None,
    latency: options.Latency = None,
    metrics: options.Metrics = None,
    ter: options.Ter = "sacrebleu",
    ignore_case: options.IgnoreCase = False,
    baseline: options.Baseline = None,
    db: options.Database = "mtloop.db",
    resume: options.Resume = False,
    json: options.Json = False,
) -> None:
    """Declares the options of every experiment."""


def with_shared_options(command: Callable[..., None], without: Collection[str] = ()) -> Callable[..., None]:
    """Typer reads options from a signature, so `**shared` is spelled out there, less those that it declares."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = [one for one in inspect.signature(_shared).parameters.values() if one.name not in without]
    listed = {one.name: one for one in (*shared[:3], *own, *shared[3:])} | {one.name: one for one in own}
    command.__signature__ = inspect.Signature(list(listed.values()))  # type: ignore[attr-defined]
    command.__annotations__ = _shared.__annotations__ | command.__annotations__
    return command


@with_shared_options
def constraints(**shared: Any) -> None:
    """Translate with 0 to 5 random stretches of the reference kept."""
    carry_out(mtloop.constraints, **shared)


@with_shared_options
def simulate(
    *,
    draft: options.MaybeDraft = None,
    rounds: Annotated[
        str | None, Option(metavar="N|all", help="Revisions before the editor finishes by hand; the oracle's are 5.")
    ] = None,
    editor: Annotated[str, Option("--editor", metavar="EDITOR", help="See `mtloop editors`.")] = "oracle",
    **shared: Any,
) -> None:
    """Let a simulated editor correct each system, round by round."""
    carry_out(mtloop.simulate, draft=draft, rounds=rounds, editor=editor, **shared)


@with_shared_options
def replay(
    *,
    draft: options.MaybeDraft = None,
    keep: Annotated[
        Literal["typed", "unchanged"], Option(help="The post-edit's words that interactive systems are given.")
    ] = "typed",
    from_run: Annotated[
        str | None, Option(metavar="RUN", help="In place of texts: the templates of an imported run or a study.")
    ] = None,
    invocation: Context,
    **shared: Any,
) -> None:
    """Judge systems on what real post-editors did to real drafts, or on the templates that people made."""
    if from_run is not None:
        # The pair is the run's, so the defaults must not pass for the user's word.
        sources = {key: invocation.get_parameter_source(key) for key in ("pair", "keep")}
        unsaid = {key for key, source in sources.items() if source is None or source.name == "DEFAULT"}
        given: dict[str, Any] = {key: value for key, value in (shared | {"keep": keep}).items() if key not in unsaid}
        carry_out(mtloop.replay, draft=draft, from_run=from_run, **given)
        return
    carry_out(mtloop.replay, draft=draft, keep=keep, **shared)


@partial(with_shared_options, without=("cost", "effort", "latency", "metrics", "ter", "ignore_case"))
def complete(**shared: Any) -> None:
    """Predict half-typed words, and each next word."""
    carry_out(mtloop.complete, **shared)


def carry_out(
    experiment: Callable[..., "mtloop.Report"], json: bool, metrics: list[str] | None = None, **settings: Any
) -> None:
    try:
        with redirect_stdout(sys.stderr):  # a system or an editor may print
            report = experiment(**settings, **({"metrics": metrics} if metrics else {}))
        print_report(report, json)
    except KeyboardInterrupt:
        say("Interrupted. Finished dialogues are stored: repeat the command with --resume to go on.")
        raise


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
    from mtloop.api.experiments import reports_of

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


_DEMO_SYSTEMS = ("transformer", "prefix", "lcd", "bitiimt", "infill")


def demo(
    limit: options.Limit = None,
    batch: options.Batch = 1,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Compare five systems on a small bundled sample."""
    from mtloop.api.experiments import SAMPLE
    from mtloop.harness.reports.verdict import SAMPLE_CAVEAT

    say("A simulated editor corrects each system's translations of a few model-written sentences.")
    say("The first run downloads google-t5/t5-small (242 MB).")
    source, reference = SAMPLE / "sample.en", SAMPLE / "sample.de"
    report = mtloop.simulate(
        _DEMO_SYSTEMS, source, reference, limit=limit, batch=batch, seed=seed, device=device, db=db
    )
    print_report(report, json)
    if not json:
        from mtloop.api.ranking import ranking_layout

        print()
        print_layout(ranking_layout(report))
    same_database = "" if db == "mtloop.db" else f" --db {db}"
    for line in (
        "",
        f"{SAMPLE_CAVEAT} Try next:",
        "  mtloop compare --outputs 'YOURS/*.de' --source YOURS.en --reference YOURS.de",
        f"  mtloop dashboard{same_database}",
        f"  mtloop report {report.run} --cost ksmr{same_database}",
        "  mtloop simulate --system lcd --system bitiimt --source YOURS.en --reference YOURS.de",
        "  mtloop systems",
    ):
        say(line) if json else print(line)


_PEERS = ["generate", "ctranslate2-fp32", "ctranslate2-int8"]


def bench(
    systems: Annotated[
        list[str] | None, Option("--system", metavar="SYSTEM", help="Repeat it for each. By default the built-in ones.")
    ] = None,
    peers: Annotated[
        list[str] | None, Option("--peer", metavar="NAME", help=f"Of {', '.join(_PEERS)}, or none. By default all.")
    ] = None,
    suggest: Annotated[
        list[str] | None,
        Option(metavar="SYSTEM", help="Time its suggestions after a keystroke. With no --system, prefix's."),
    ] = None,
    source: options.MaybeSource = None,
    reference: options.MaybeReferences = None,
    draft: options.MaybeDraft = None,
    data: options.Data = None,
    columns: options.Columns = None,
    model: Annotated[str | None, Option(metavar="NAME", help="By default google-t5/t5-small.")] = None,
    beam: Annotated[int, Option(metavar="N", min=1, max=200, help="Of every system.")] = 5,
    rounds: Annotated[int, Option(metavar="N", min=0, help="Revisions to time; 0 for plain translation alone.")] = 5,
    pair: options.Pair = "en-de",
    tokenized: options.Tokenized = False,
    tags: options.Tags = "drop",
    encoding: options.Encoding = "utf-8",
    limit: options.Limit = None,
    seed: options.Seed = 0,
    batch: Annotated[int, Option(metavar="N", help="Time batches of N, beside one at a time.")] = 1,
    device: options.Device = "auto",
    precision: options.Precision = "fp32",
    shortlist: options.Shortlist = None,
    run: Annotated[str | None, Option("--run", metavar="RUN", help="Only show a stored benchmark again.")] = None,
    db: options.Database = "mtloop.db",
    json: options.Json = False,
) -> None:
    """Time systems beside transformers' generate and CTranslate2.

    With no text it uses the demo's sample. Run nothing else meanwhile.
    """
    settings = {name: value for name, value in locals().items() if name not in ("systems", "peers", "run", "json")}
    settings["suggest"] = suggest or ()
    from mtloop.api.experiments import stored_bench
    from mtloop.harness.experiments.benchmark import benchmark_layout

    wanted = [peer for peer in peers or _PEERS if peer != "none"]
    with redirect_stdout(sys.stderr):  # a system may print
        report = stored_bench(run, db) if run else mtloop.bench(systems or (), peers=wanted, **settings)
    if json:
        print(report.to_json())
    else:
        print_layout(benchmark_layout(report))
