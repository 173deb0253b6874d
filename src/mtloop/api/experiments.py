"""The experiments. Their keywords are the options of the commands of the same names.

Each function begins by handing on all of its arguments, as `locals()`.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from mtloop.api.checks import planned_checks
from mtloop.api.keywords import checked_keywords, unknown_setting
from mtloop.catalogue import check_of_people
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.protocol import Precision
from mtloop.harness.core.tags import Tags
from mtloop.harness.data.aids.files import Entries
from mtloop.harness.data.testset import Columns, Data, References, Text
from mtloop.harness.editors.editor import Editor
from mtloop.harness.experiments import experiment_files
from mtloop.harness.experiments.automatic import ROLES
from mtloop.harness.experiments.benchmark import PEERS, benchmark_report, run_benchmark
from mtloop.harness.experiments.complete import Complete
from mtloop.harness.experiments.constraints import Constraints
from mtloop.harness.experiments.plan import NOT_SHARED, no_such_setting, plan
from mtloop.harness.experiments.replay import Replay
from mtloop.harness.experiments.settings import Settings
from mtloop.harness.experiments.simulate import Simulate
from mtloop.harness.experiments.templates import Templates
from mtloop.harness.measures.costs import CostChoice
from mtloop.harness.plugins.scorers import Metrics
from mtloop.harness.plugins.systems import Systems, SystemSpec
from mtloop.harness.reports.comparison import Comparison, Effort, TerName
from mtloop.harness.reports.own_measures import OwnMeasures
from mtloop.harness.reports.report import Report
from mtloop.harness.store.database import DEFAULT_DATABASE, Location
from mtloop.harness.store.runs import Store

Rounds = int | Literal["all"] | None
Keep = Literal["typed", "unchanged"]
SAMPLE = Path(__file__).parent.parent / "sample"
_OF_BENCH_ALONE = ("systems", "peers", "suggest", "model", "beam")
_AS_IN_FILE: Any = ...  # None is a value, as in limit=None
_NOT_WITH_FROM_RUN = (
    "source",
    "reference",
    "draft",
    "data",
    "columns",
    "tokenized",
    "keep",
    "ray",
    "glossary",
    "memory",
    "context",
    "learn",
)


def _refusal_for(experiment: str) -> Callable[[str], InputError | str]:
    return lambda key: no_such_setting(experiment, key) if key in NOT_SHARED else unknown_setting(key)


@checked_keywords(_refusal_for("simulate"))
def simulate(
    systems: Systems,
    source: Text | None = None,
    reference: References | None = None,
    *,
    draft: Text | None = None,
    editor: str | Editor = "oracle",
    rounds: Rounds = None,
    data: Data | None = None,
    columns: Columns | None = None,
    glossary: Entries | None = None,
    memory: Entries | None = None,
    context: int = 0,
    learn: bool = False,
    pair: str = "en-de",
    tokenized: bool = False,
    tags: Tags = "drop",
    encoding: str = "utf-8",
    limit: int | None = None,
    seed: int = 0,
    batch: int = 1,
    device: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    precision: Precision = "fp32",
    shortlist: str | None = None,
    cost: CostChoice = "paper",
    metrics: Metrics = (),
    effort: Effort = None,
    latency: float | None = None,
    ter: TerName = "sacrebleu",
    ignore_case: bool = False,
    baseline: str | None = None,
    db: Location = DEFAULT_DATABASE,
    resume: bool = False,
) -> Report:
    """Let a simulated editor correct each system, round by round, until the text is the reference.

    Args:
        systems: Names such as "lcd:beam=10" or "mine.py:MySystem", or objects with a method `respond`.
        source: A file with one sentence a line, or a list of sentences.
        reference: Their human translations, in the same form. For several, give a list of `Path` objects, or a
            list of lines for each. All count in BLEU, chrF and TER, and the editor works towards the first.
        draft: Their machine translations, for systems that post-edit.
        editor: A name from `mtloop editors`, or an object with a method `revise`.
        rounds: Revisions before the editor finishes by hand. By default the editor's own number.
        data: In place of the three texts: a table, a TMX, XLIFF or WMT file, or a test set's name.
        columns: The column of `data` for each role, such as {"reference": "German"}.
        glossary: A table or a TBX file, or a dictionary of terms. Each request has those that its source holds.
        memory: A translation memory in any format of `data`, or pairs of texts. Each request has its best matches.
        context: Each request has so many earlier segments of its document, with their accepted translations.
        learn: Each accepted segment joins the memory, and goes to the system's method `learn` if it has one.
        pair: The source and the target language.
        tokenized: The text is tokenized, so words are split at spaces.
        tags: "keep" turns inline codes into placeholders, which count as one word each.
        encoding: Of the files.
        limit: Use only so many segments, from the first.
        seed: Of every random draw.
        batch: Run so many dialogues in lockstep. That is faster, and measures no latency.
        device: "auto", "cpu", "cuda" or "cuda:N".
        workers: Share the work among so many processes. They measure no latency.
        ray: Run the workers on this Ray cluster: "HOST:PORT" or "auto".
        precision: Of every built-in system.
        shortlist: "shipped" or a file of text: built-in systems write only its tokens and the source's.
        cost: "paper", "imtlab", "ksmr", "seconds", "FILE.py:function", or a function from a `Revision` to a number.
        metrics: Your own, each as "FILE.py:Class" or an object with a method `score`.
        effort: A file from `fit_effort`. Its rates replace the shipped ones, and rows gain `predicted_seconds`.
        latency: For the cost "seconds", the seconds that each request waits, in place of those measured.
        ter: The library that counts TER's edits.
        ignore_case: In TER.
        baseline: The system that the others are tested against. By default the first.
        db: The SQLite file or PostgreSQL URL that stores the run.
        resume: Go on with the interrupted run that had these settings.

    Raises:
        InputError: With one sentence that names the fault and the remedy.
    """
    return plan(Simulate(), **locals()).carry_out()


@checked_keywords(_refusal_for("constraints"))
def constraints(
    systems: Systems,
    source: Text | None = None,
    reference: References | None = None,
    *,
    draft: None = None,
    data: Data | None = None,
    columns: Columns | None = None,
    glossary: Entries | None = None,
    memory: Entries | None = None,
    context: int = 0,
    learn: bool = False,
    pair: str = "en-de",
    tokenized: bool = False,
    tags: Tags = "drop",
    encoding: str = "utf-8",
    limit: int | None = None,
    seed: int = 0,
    batch: int = 1,
    device: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    precision: Precision = "fp32",
    shortlist: str | None = None,
    cost: CostChoice = "paper",
    metrics: Metrics = (),
    effort: Effort = None,
    latency: float | None = None,
    ter: TerName = "sacrebleu",
    ignore_case: bool = False,
    baseline: str | None = None,
    db: Location = DEFAULT_DATABASE,
    resume: bool = False,
) -> Report:
    """Translate once with each of 0 to 5 random stretches of the reference kept.

    The arguments are those of `simulate`. There is no editor to choose, and no draft.
    """
    return plan(Constraints(), **locals()).carry_out()


@checked_keywords(_refusal_for("complete"))
def complete(
    systems: Systems,
    source: Text | None = None,
    reference: References | None = None,
    *,
    data: Data | None = None,
    columns: Columns | None = None,
    glossary: Entries | None = None,
    memory: Entries | None = None,
    context: int = 0,
    learn: bool = False,
    pair: str = "en-de",
    tokenized: bool = False,
    tags: Tags = "drop",
    encoding: str = "utf-8",
    limit: int | None = None,
    seed: int = 0,
    batch: int = 1,
    device: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    precision: Precision = "fp32",
    shortlist: str | None = None,
    baseline: str | None = None,
    db: Location = DEFAULT_DATABASE,
    resume: bool = False,
) -> Report:
    """Predict half-typed words of the reference in four kinds of context, and each next word.

    The arguments are those of `simulate`. There is no editor to choose, and no cost or score.
    """
    return plan(Complete(), **locals()).carry_out()


@checked_keywords(_refusal_for("replay"))
def replay(
    systems: Systems,
    source: Text | None = None,
    reference: References | None = None,
    *,
    draft: Text | None = None,
    keep: Keep | None = None,
    from_run: int | str | None = None,
    data: Data | None = None,
    columns: Columns | None = None,
    glossary: Entries | None = None,
    memory: Entries | None = None,
    context: int = 0,
    learn: bool = False,
    pair: str | None = None,
    tokenized: bool = False,
    tags: Tags = "drop",
    encoding: str = "utf-8",
    limit: int | None = None,
    seed: int = 0,
    batch: int = 1,
    device: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    precision: Precision = "fp32",
    shortlist: str | None = None,
    cost: CostChoice = "paper",
    metrics: Metrics = (),
    effort: Effort = None,
    latency: float | None = None,
    ter: TerName = "sacrebleu",
    ignore_case: bool = False,
    baseline: str | None = None,
    db: Location = DEFAULT_DATABASE,
    resume: bool = False,
) -> Report:
    """Judge systems in one round, on what real post-editors did to real drafts.

    The other arguments are those of `simulate`, and `reference` holds the post-edits.

    Args:
        keep: The post-edit's words that interactive systems are given. By default "typed".
        from_run: In place of texts, an imported run or a study, whose people's templates are sent.
        pair: By default "en-de", or that of `from_run`.
    """
    given = {key: value for key, value in locals().items() if value is not None and key != "from_run"}
    return plan(Replay(), **given).carry_out() if from_run is None else _replay_templates(from_run, **given)


def _replay_templates(
    from_run: int | str, systems: Systems, cost: CostChoice, metrics: Metrics, db: Location, resume: bool, **given: Any
) -> Report:
    extra = [key for key in _NOT_WITH_FROM_RUN if given.pop(key, None)] + ["workers"] * (given.get("workers", 1) != 1)
    extra += ["tags"] * (given.get("tags") == "keep")
    if extra:
        raise InputError(f"--from-run does not go with --{extra[0].replace('columns', 'column')}: leave one out.")
    specs, measures = SystemSpec.each(systems), OwnMeasures(cost, metrics)
    with Store(db) as store:
        origin = store.run(from_run)
        check_of_people(origin, "give --from-run an import or a study")
        given |= dict.fromkeys(ROLES, f"run {origin.id}") | {"experiment": Replay.name, "cost": measures.cost.name}
        given |= {"systems": [spec.label for spec in specs], "named": [spec.text for spec in specs]}
        settings = Settings.of(**{"pair": origin.settings.pair} | given)
        return Templates().carry_out(store, origin, specs, settings, measures, resume)


@checked_keywords(_refusal_for("simulate"))
def bench(
    systems: str | Sequence[str] = (),
    source: Text | None = None,
    reference: References | None = None,
    *,
    peers: Sequence[str] = tuple(PEERS),
    suggest: str | Sequence[str] = (),
    model: str | None = None,
    beam: int = 5,
    draft: Text | None = None,
    editor: str | Editor = "oracle",
    rounds: Rounds = None,
    data: Data | None = None,
    columns: Columns | None = None,
    glossary: Entries | None = None,
    memory: Entries | None = None,
    context: int = 0,
    learn: bool = False,
    pair: str = "en-de",
    tokenized: bool = False,
    tags: Tags = "drop",
    encoding: str = "utf-8",
    limit: int | None = None,
    seed: int = 0,
    batch: int = 1,
    device: str = "auto",
    workers: int | None = None,
    ray: str | None = None,
    precision: Precision = "fp32",
    shortlist: str | None = None,
    cost: CostChoice = "paper",
    metrics: Metrics = (),
    effort: Effort = None,
    latency: float | None = None,
    ter: TerName = "sacrebleu",
    ignore_case: bool = False,
    baseline: str | None = None,
    db: Location = DEFAULT_DATABASE,
    resume: bool = False,
) -> Report:
    """Time systems beside transformers' `generate` and CTranslate2. With no text, it uses the demo's sample.

    The other arguments are those of `simulate`.

    Args:
        systems: Their names. By default the built-in ones.
        peers: Of "generate", "ctranslate2-fp32" and "ctranslate2-int8".
        suggest: Systems whose suggestions after a keystroke are timed. With no `systems` either, `prefix`.
        model: For all systems and peers. By default google-t5/t5-small.
        beam: For all of them.
    """
    settings = {key: value for key, value in locals().items() if key not in _OF_BENCH_ALONE}
    if source is None and reference is None and data is None:
        settings |= {"source": SAMPLE / "sample.en", "reference": SAMPLE / "sample.de"}
    named, suggesting = ([names] if isinstance(names, str) else list(names) for names in (systems, suggest))
    return run_benchmark(named, peers, suggesting, model, beam, settings)


def stored_bench(run: int | str | None, db: Location) -> Report:
    with Store(db) as store:
        return benchmark_report(Comparison(store, [store.run(run)]))


@checked_keywords()
def run(
    file: str | os.PathLike[str],
    *,
    models: str | os.PathLike[str] = "models",
    experiment: str = _AS_IN_FILE,
    systems: Systems = _AS_IN_FILE,
    source: Text = _AS_IN_FILE,
    reference: References = _AS_IN_FILE,
    draft: Text | None = _AS_IN_FILE,
    editor: str | Editor = _AS_IN_FILE,
    rounds: Rounds = _AS_IN_FILE,
    keep: Keep = _AS_IN_FILE,
    data: Data | None = _AS_IN_FILE,
    columns: Columns | None = _AS_IN_FILE,
    glossary: Entries | None = _AS_IN_FILE,
    memory: Entries | None = _AS_IN_FILE,
    context: int = _AS_IN_FILE,
    learn: bool = _AS_IN_FILE,
    pair: str = _AS_IN_FILE,
    tokenized: bool = _AS_IN_FILE,
    tags: Tags = _AS_IN_FILE,
    encoding: str = _AS_IN_FILE,
    limit: int | None = _AS_IN_FILE,
    seed: int = _AS_IN_FILE,
    batch: int = _AS_IN_FILE,
    device: str = _AS_IN_FILE,
    workers: int | None = _AS_IN_FILE,
    ray: str | None = _AS_IN_FILE,
    precision: Precision = _AS_IN_FILE,
    shortlist: str | None = _AS_IN_FILE,
    cost: CostChoice = _AS_IN_FILE,
    metrics: Metrics = _AS_IN_FILE,
    effort: Effort = _AS_IN_FILE,
    latency: float | None = _AS_IN_FILE,
    ter: TerName = _AS_IN_FILE,
    ignore_case: bool = _AS_IN_FILE,
    baseline: str | None = _AS_IN_FILE,
    db: Location = _AS_IN_FILE,
    resume: bool = _AS_IN_FILE,
    name: str | None = _AS_IN_FILE,
) -> list[Report]:
    """Carry out a whole comparison from a TOML file, and return a report for each of its runs.

    Args:
        file: Its keys are the experiments' arguments. Any of those that is given here wins over the file.
        models: The folder that the file's trainings write to.
    """
    changes = {
        key: value for key, value in locals().items() if value is not _AS_IN_FILE and key not in ("file", "models")
    }
    return list(reports_of(Path(file), Path(models), changes))


def reports_of(file: Path, models: Path, changes: Json) -> Iterator[Report]:
    return experiment_files.reports_of(file, models, changes, _train, planned_checks)


def _train(kind: str, output: str, **recipe: Any) -> None:
    from mtloop.api.training import train  # it imports torch

    train(kind, output, **recipe)
