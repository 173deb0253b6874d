"""The commands that make a run."""

import inspect
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Annotated, Any, Literal

from typer import Context, Option

import mtloop
from mtloop.cli import options
from mtloop.cli.output import print_report, say


def _shared(
    *,
    systems: options.Systems,
    source: options.MaybeSource = None,
    reference: options.MaybeReference = None,
    data: options.Data = None,
    columns: options.Columns = None,
    pair: options.Pair = "en-de",
    tokenized: options.Tokenized = False,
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
    ter: options.Ter = "sacrebleu",
    ignore_case: options.IgnoreCase = False,
    baseline: options.Baseline = None,
    db: options.Database = "mtloop.db",
    resume: options.Resume = False,
    json: options.Json = False,
) -> None:
    """Declares the options of every experiment."""


def _with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer reads options from a signature, so `**shared` is spelled out there."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = list(inspect.signature(_shared).parameters.values())
    command.__signature__ = inspect.Signature([*shared[:3], *own, *shared[3:]])  # type: ignore[attr-defined]
    command.__annotations__ |= _shared.__annotations__
    return command


@_with_shared_options
def constraints(**shared: Any) -> None:
    """Translate with 0 to 5 random stretches of the reference kept."""
    _carry_out(mtloop.constraints, **shared)


@_with_shared_options
def simulate(
    *,
    draft: options.MaybeDraft = None,
    rounds: Annotated[
        str | None, Option(metavar="N|all", help="Revisions before the editor finishes by hand; the oracle's are 5.")
    ] = None,
    editor: Annotated[str, Option("--editor", metavar="EDITOR", help="See `mtloop editors`.")] = "oracle",
    effort: options.Effort = None,
    **shared: Any,
) -> None:
    """Let a simulated editor correct each system, round by round."""
    _carry_out(mtloop.simulate, draft=draft, rounds=rounds, editor=editor, effort=effort, **shared)


@_with_shared_options
def replay(
    *,
    draft: options.MaybeDraft = None,
    keep: Annotated[
        Literal["typed", "unchanged"], Option(help="The post-edit's words that interactive systems are given.")
    ] = "typed",
    from_run: Annotated[
        str | None, Option(metavar="RUN", help="In place of texts: the templates of an imported run or a study.")
    ] = None,
    context: Context,
    **shared: Any,
) -> None:
    """Judge systems on what real post-editors did to real drafts, or on the templates that people made."""
    if from_run is not None:
        # The pair is the run's, so the defaults must not pass for the user's word.
        sources = {key: context.get_parameter_source(key) for key in ("pair", "keep")}
        unsaid = {key for key, source in sources.items() if source is None or source.name == "DEFAULT"}
        given: dict[str, Any] = {key: value for key, value in (shared | {"keep": keep}).items() if key not in unsaid}
        _carry_out(mtloop.replay, draft=draft, from_run=from_run, **given)
        return
    _carry_out(mtloop.replay, draft=draft, keep=keep, **shared)


def _carry_out(experiment: Callable[..., "mtloop.Report"], json: bool, **settings: Any) -> None:
    try:
        with redirect_stdout(sys.stderr):  # a system or an editor may print
            report = experiment(**settings)
        print_report(report, json)
    except KeyboardInterrupt:
        say("Interrupted. Finished dialogues are stored: repeat the command with --resume to go on.")
        raise
