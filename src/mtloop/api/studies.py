"""What the commands under `mtloop study` do."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from mtloop.api.experiments import SAMPLE
from mtloop.api.exports import warn_of_pending, write_translations
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.data.export import Bilingual, Format, write_out
from mtloop.harness.measures.costs import load_cost
from mtloop.harness.reports.comparison import Comparison
from mtloop.harness.reports.ratings import without_repeats
from mtloop.harness.store.runs import Run, Store
from mtloop.harness.store.studies import StudyTransaction
from mtloop.studies.analysis import exports, questionnaires
from mtloop.studies.design import participants
from mtloop.studies.design.creation import create_study
from mtloop.studies.design.design import site_address
from mtloop.studies.server.session import ParticipantSession
from mtloop.studies.study import Study, is_study, study_runs, timed_run

Unit = Literal["segment", "event", "answer", "rating", "distinct rating"]


def init(folder: Path) -> Path:
    names = ("study.toml", "sample.en", "sample.de")
    if there := [name for name in names if (folder / name).exists()]:
        raise InputError(f"{folder / there[0]} is already there: name another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            (folder / name).write_bytes((SAMPLE / name).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}): name another folder.") from None
    return folder / names[0]


def create(file: Path, db: str, url: str | None, device: str) -> Json:
    url = _checked(url)
    run, tokens = create_study(file, db, device)
    with Store(db) as store:
        return _links(store, Study.open(store, run), tokens, url)


def add(count: int, run: str | None, db: str, url: str | None) -> Json:
    url = _checked(url)
    with Store(db) as store:
        study = Study.open(store, run)
        return _links(store, study, participants.add(store, study, count), url)


def reissue(participant: str, run: str | None, db: str, url: str | None) -> Json:
    url = _checked(url)
    with Store(db) as store:
        study = _unambiguous(store, run)
        return _links(store, study, participants.reissue(store, study, participant), url)


def withdraw(participant: str, run: str | None, db: str) -> Json:
    with Store(db) as store:
        study = _unambiguous(store, run)
        return _result(study, [{"participant": participants.withdraw(store, study, participant), "state": "withdrawn"}])


def stop(participant: str, run: str | None, db: str) -> Json:
    with Store(db) as store:
        study = _unambiguous(store, run)
        with StudyTransaction.writing(store) as transaction:
            person = participants.enrolled(transaction, study, participant)
            ParticipantSession(transaction, study, person).stop()
        return _result(
            study, [row for row in participants.whereabouts(store, study) if row["participant"] == person.code]
        )


def status(run: str | None, db: str) -> Json:
    with Store(db) as store:
        study = Study.open(store, run)
        return _result(study, participants.whereabouts(store, study))


def serve(run: str | None, db: str, host: str, port: int, device: str) -> None:
    from mtloop.studies.server import app

    with Store(db) as store:
        runs = [found.id for found in study_runs(store)] if run is None else [run]
        app.serve(store, [Study.open(store, one) for one in runs], host, port, device)


def export(run: str | None, db: str, unit: Unit, form: Format, output: Path | None, cost: str) -> int:
    """Returns the number of rows."""
    with Store(db) as store:
        rows = _exported(store, found := timed_run(store, run), unit, cost)
        if unit not in ("event", "answer"):  # those are stored as they come
            warn_of_pending(store, found)
        return write_out(rows, form, output)


def export_translations(
    run: str | None, db: str, form: Bilingual, output: Path | None, moved: Sequence[Path] = ()
) -> list[str]:
    """Returns what the user should be told."""
    with Store(db) as store:
        return write_translations(store, timed_run(store, run), form, output, moved)


def _exported(store: Store, run: Run, unit: Unit, cost: str) -> Iterable[Json]:
    if unit == "segment":
        return exports.by_segment(Comparison(store, [run], load_cost(cost) or cost))
    if unit == "distinct rating":
        return without_repeats(_exported(store, run, "rating", cost))
    if unit == "rating":
        rows = exports.for_rating(store, run)
        if not rows and not is_study(run):
            raise InputError(f"Run {run.id} has no translation with its source to rate: import files with both.")
        return rows
    if not is_study(run):
        raise InputError(f"Run {run.id} is of imported times, which have no {unit}s: give --by segment.")
    study = Study.open(store, run.id)
    return exports.by_event(store, study) if unit == "event" else questionnaires.answers(store, study)


def _unambiguous(store: Store, run: str | None) -> Study:
    """Codes repeat from study to study, and what is done to the wrong person cannot be undone."""
    if run is None and len(found := study_runs(store)) > 1:
        numbers = ", ".join(str(one.id) for one in found)
        raise InputError(f"{store.database.name} holds the studies {numbers}: name one with --run.")
    return Study.open(store, run)


def _checked(url: str | None) -> str | None:
    try:
        return None if url is None else site_address(url)
    except ValueError as error:
        raise InputError(f"Cannot use --url {url}: {error}.") from None


def _links(store: Store, study: Study, tokens: participants.Tokens, url: str | None) -> Json:
    return _result(study, participants.assignments(store, study, tokens, url or study.design.url))


def _result(study: Study, rows: list[Json]) -> Json:
    """What --json prints."""
    return {"run": study.run.id, "settings": study.run.settings.json, "rows": rows}
