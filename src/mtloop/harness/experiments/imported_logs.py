"""Logs of people that were made elsewhere, as a run: IMTLab's (Huang et al. 2023)."""

import logging
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.core.languages import Pair
from mtloop.harness.core.words import RAW, WordRule
from mtloop.harness.data.formats import imtlab
from mtloop.harness.data.testset import References, Text, name_of, read_texts
from mtloop.harness.experiments.people import PeopleExperiment
from mtloop.harness.experiments.provenance import provenance_of
from mtloop.harness.measures.consistency import Consistency
from mtloop.harness.measures.measure import Logged, Measure
from mtloop.harness.reports.columns import (
    CONSISTENT,
    KEPT,
    SYSTEM,
    cost_phrase,
    curve_table,
    effort_columns,
    figure,
    p_value,
    with_interval,
)
from mtloop.harness.reports.comparison import Comparison, Entry, ReportSettings
from mtloop.harness.reports.metrics import (
    BLEU,
    CONSISTENCY,
    CurvePoint,
    Metric,
    by_hand_metric,
    cost_metric,
    curve,
    mean_of,
)
from mtloop.harness.reports.own_measures import OwnMeasures
from mtloop.harness.reports.report import Report, Results, Row
from mtloop.harness.reports.rounds import Rounds, RoundsBySentence
from mtloop.harness.reports.tables import AnyTable, Column, Table, count, number
from mtloop.harness.store.database import Location, check_usable
from mtloop.harness.store.logs import LogFile, run_to_join, store_logs
from mtloop.harness.store.runs import Arm, Provenance, Run, Store

_LAST_SHOWN = 5  # a few dialogues run to dozens of rounds
_BY_HAND = (
    "The cost of post-editing is computed, with whole words retyped. People also mend words, "
    "so not all that they save is the system's doing."
)
_TURNS = Metric(
    key="turns",
    label="Turns",
    values=lambda rounds: mean_of(rounds.totals(rounds.revised) + 1),
    unit="responses per dialogue",
    digits=2,
)
_SUCCESS = Metric(
    key="success",
    label="Success",
    values=lambda rounds: mean_of(rounds.measure(Logged())[rounds.closing, 1]),
    unit="share of the dialogues, as the log has it",
    digits=3,
    lower_is_better=False,
)

log = logging.getLogger(__name__)


class ImportRow(Row):
    dialogues: int
    editors: list[str]
    unlogged: int  # dialogues that lack a response
    curve: list[CurvePoint]


class ImportedLogs(PeopleExperiment[ImportRow]):
    name = "import"
    made_by = "import imtlab"
    row_type = ImportRow
    headline_key = "cost"
    of_people = True
    exact_cost = "imtlab"  # only IMTLab's own cost needs nothing that its logs leave out
    curve_notes = (*PeopleExperiment.curve_notes, "BLEU is of the responses that were logged.", _BY_HAND)
    why_untimed = "These logs have one time for a whole dialogue, which is no response's latency."

    def carry_out(
        self,
        paths: Sequence[Path],
        source: Text,
        reference: References,
        pair: Pair,
        editor: str | None,
        measures: OwnMeasures,
        db: Location,
    ) -> Report:
        """Reports the run of all logs on these texts. `editor` is by default a file's folder."""
        check_usable(db)
        segments = list(read_texts(source, reference, None, "utf-8").segments)
        names = {"source": name_of(source, "source"), "reference": name_of(reference, "reference")}
        settings: Json = {"experiment": self.name, "origin": imtlab.ORIGIN, "pair": str(pair), **names}
        settings |= {
            "draft": None,
            "tokenized": False,
            "seed": 0,
            **ReportSettings(cost=measures.cost.name).model_dump(),
        }
        provenance = measures.noted_in(provenance_of(segments, pair, RAW))
        provenance.caveat = imtlab.CAVEAT
        words = _words_for(db, settings, provenance)
        read = [_read(path, segments, pair, editor, names["reference"], words) for path in paths]
        logs, unsound = [file for file, _ in read], [(file.name, fault) for file, faults in read for fault in faults]
        if not (sound := sum(len(file.dialogues) for file in logs)):
            why = f" (in {unsound[0][0]}, {unsound[0][1]})" if unsound else ""
            raise InputError(f"There is no sound dialogue to import{why}: check the files.")
        imtlab.check_source([one.source for one in segments], [one.reference for one in segments], names["source"])
        with Store(db, create=True) as store:
            run, added = store_logs(store, logs, settings, provenance, segments)
            for name, fault in unsound:
                log.warning("Left out of %s: %s.", name, fault)
            counts = run, added, sound - added, len(unsound)
            log.info("Dialogues added to run %d: %d. Already stored: %d. Unsound: %d.", *counts)
            return self.report(measures.applied_to(store, store.run(run), self, {}))

    def rounds(self, comparison: Comparison, entry: Entry) -> Rounds:
        return RoundsBySentence(comparison, entry)

    def measures(self, comparison: Comparison) -> list[Measure]:
        return [*super().measures(comparison), Consistency(comparison.words)]

    def metrics(self, comparison: Comparison) -> list[Metric]:
        return [*super().metrics(comparison), by_hand_metric(comparison.settings), _TURNS, _SUCCESS, CONSISTENCY]

    def count(self, row: ImportRow, rounds: Rounds) -> None:
        super().count(row, rounds)
        row.dialogues, row.editors = len(rounds), rounds.comparison.store.editors(rounds.entry.arm.id)
        row.unlogged = int((rounds.totals((~rounds.known).astype(float)) > 0).sum())
        row.curve = curve(rounds, rounds.times)
        for point in row.curve:
            if not rounds.known[rounds.standing_at(point["round"])].any():
                point["bleu"] = None

    def tables(self, results: Results[ImportRow]) -> list[AnyTable]:
        settings, rows, cost = results.settings, results.rows, cost_metric(results.settings)
        work: list[Column[ImportRow]] = [
            SYSTEM,
            number("People", lambda row: len(row.editors)),
            number("Dialogues", lambda row: row.dialogues),
            *(
                *with_interval(cost),
                p_value(cost.key, rows),
                figure(_TURNS),
                figure(_SUCCESS),
                *effort_columns(results),
            ),
        ]
        responses: list[Column[ImportRow]] = [
            SYSTEM,
            count("Not logged", lambda row: row.unlogged),
            *(figure(by_hand_metric(settings)), figure(BLEU), KEPT, CONSISTENT),
        ]
        title = f"Run {results.run}: people editing towards a given reference with {settings.origin}'s own models"
        curves = [row.curve[: _LAST_SHOWN + 1] for row in rows]
        return [
            Table(f"{title}, {settings.pair}, {cost_phrase(settings.cost)}", work, [rows]),
            Table("The logged responses", responses, [rows]),
            curve_table(results, curves, f"Round by round, to round {_LAST_SHOWN}"),
        ]

    def notes(self, results: Results[ImportRow]) -> list[str]:
        notes = [
            "Cost is a person's work per dialogue. Turns count the first response, and Success is the log's own word.",
            "By hand is what post-editing the first response would have cost, and BLEU is of the last response.",
            "Intervals and tests resample sentences with all their dialogues, so they hold for these people alone.",
            _BY_HAND,
        ]
        if any(row.unlogged for row in results.rows):
            notes.append(
                "Not logged counts the dialogues that lack responses. They are in Cost, Turns and Success, "
                "and in no figure of responses."
            )
            if results.settings.cost == "paper":
                notes.append(
                    "The logs lack some text that was typed over, so this cost may be too low: --cost imtlab is exact."
                )
        if len({tuple(row.editors) for row in results.rows}) > 1:
            notes.append("The systems had different people, so a difference may be the people's.")
        return notes

    def plainness(self, entry: Entry, row: ImportRow) -> tuple[int, ...]:
        return row.failed, bool(row.unlogged)

    def why_incomparable(self, ours: Run, theirs: Run) -> str | None:
        if ours.experiment != theirs.experiment:
            return "imported systems are never pooled with others (--against sets them side by side)"
        return super().why_incomparable(ours, theirs)

    def command(self, run: Run) -> str | None:
        settings, cost = run.settings, run.provenance.cost.get("named", run.settings.cost)
        if cost is None or settings.source == "the source" or settings.reference == "the reference":
            return None
        options = ["--source", settings.source, "--reference", str(settings.reference), "--pair", settings.pair]
        options += ["--cost", cost, *(["--editor", *settings.editors] if len(settings.editors) == 1 else [])]
        return shlex.join(["mtloop", *self.made_by.split(), *settings.files, *options])

    def planned_dialogues(self, store: Store, run: Run) -> int:
        return store.count_dialogues(run.id)

    def texts(self, comparison: Comparison) -> Iterator[tuple[str, Sequence[str | None]]]:
        """A text for each system and person, with an empty line where no last response was logged."""
        segments = comparison.store.segments(comparison.run.id)
        yield "source", [segment.source for segment in segments]
        yield "reference", [segment.reference for segment in segments]
        responses: dict[tuple[str, str], list[str | None]] = {}
        for entry in comparison.entries:
            for dialogue in comparison.store.dialogues(entry.arm.id).values():
                lines = responses.setdefault((entry.label, dialogue.editor), [None] * len(segments))
                lines[dialogue.segment.position] = dialogue.rounds[-1].text
        for place, ((label, editor), lines) in enumerate(responses.items(), 1):
            if any(lines):
                yield f"{place}-{label[:80]}-{editor[:40]}", lines


def _words_for(db: Location, settings: Json, provenance: Provenance) -> WordRule:
    """Logs that join a stored run are read by its rule."""
    with suppress(InputError), Store(db) as store:  # there may be no store yet
        if run := run_to_join(store, settings, provenance):
            return run.words
    return RAW


def _read(
    path: Path, segments: Sequence[Segment], pair: Pair, editor: str | None, reference: str, words: WordRule
) -> tuple[LogFile, list[str]]:
    editor = (path.absolute().parent.resolve().name if editor is None else editor).strip()
    if not editor or not editor.isprintable():
        raise InputError(f"The person of {path} has no name that can be shown: give --editor one.")
    found = imtlab.read_log(path, [one.source for one in segments], [one.reference for one in segments], editor, words)
    system, direction = imtlab.named_by(path)
    if direction not in (None, str(pair.without_varieties())):
        raise InputError(f"{path} is named as a log of {direction}, and --pair is {pair}: import each pair by itself.")
    if found.dialogues:
        imtlab.check_reference(found.dialogues, str(path), reference)
    arm = Arm(system=system, uses=imtlab.uses_by(path), provenance={"origin": imtlab.ORIGIN})
    return LogFile(str(path), arm, editor, found.dialogues), found.unsound
