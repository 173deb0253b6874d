"""The tables and notes of a check, and the one table of an experiment file's checks."""

from collections.abc import Callable, Iterator, Sequence

from mtloop.harness.core.fields import Fields, Json
from mtloop.harness.measures.correlation import FEWEST
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.tables import AnyTable, Column, Layout, Table, number, text
from mtloop.studies.checking import check, held_out
from mtloop.studies.checking.check import NOT_HELD_OUT, ForecastCheck
from mtloop.studies.checking.held_out import ForecastChecks
from mtloop.studies.checking.levels import FEWEST_ENGINES, Line

Spelling = Callable[[float], str]

_BASES = "Own edits: from what each person did. References: from the draft and a reference, as a simulation has it."
_SAVINGS = (
    "A saving is from least squares on log time, with an effect for each person and each sentence. "
    "Error is the forecast's saving less the clock's, in points."
)
_CORRELATIONS = (
    "Two people: one person's time per word with another's. Both are noisy, so even a perfect forecast would reach "
    "only about the square root of that."
)
_HALVES = "Halves: how well the clock's own ranking of the engines repeats from one half of the data to the other."


class _Settings(Fields):
    pair: str
    baseline: str
    engines: list[str]
    rule: str | None
    held_out: bool | None
    times: int
    without_texts: int
    without_time: int
    with_references: int
    borrowed_references: int


def _percent(value: float) -> str:
    return f"{round(100 * value, 1) + 0:.1f}%"


def _points(value: float) -> str:
    return f"{round(100 * value, 1) + 0:+.1f}"


def _hundredths(value: float) -> str:
    return f"{round(value, 2) + 0:.2f}"


def _cell(line: Line, key: str, spell: Spelling) -> str:
    return "" if (value := line.value(key)) is None else spell(value)


def _bounds(line: Line, key: str, spell: Spelling, between: str = " to ") -> str:
    return between.join(map(spell, line.intervals.get(key, ())))


def _figure(heading: str, key: str, spell: Spelling = _hundredths) -> Column[Line]:
    return Column(heading, lambda line: _cell(line, key, spell))


def _estimate(heading: str, key: str, spell: Spelling = _hundredths) -> list[Column[Line]]:
    return [_figure(heading, key, spell), Column("95%", lambda line: _bounds(line, key, spell))]


_CONDITION: Column[Line] = text("Condition", lambda line: line.condition)
_FROM: Column[Line] = text("From", lambda line: line.basis)
_TIMES: Column[Line] = number("Times", lambda line: line.times)
_RIVALS = [_figure("Paper cost", "paper"), _figure("TER", "ter"), _figure("Length", "length")]


def _by(key: str, rows: Sequence[Json]) -> list[list[Line]]:
    return [[Line.of(row) for row in rows if row[key] == one] for one in dict.fromkeys(row[key] for row in rows)]


def check_layout(report: Report) -> Layout:
    assert isinstance(report, ForecastCheck)
    own = _Settings.of(report.settings)
    conditions = [
        *(_CONDITION, _FROM, _TIMES),
        *(_figure(f"{name.title()} s/word", f"{name}_seconds_per_word") for name in ("clock", "forecast")),
        *_estimate("Clock saves", "clock_saving", _percent),
        _figure("Forecast saves", "forecast_saving", _percent),
        *_estimate("Error", "error", _points),
    ]
    rivals = {"Clock": "clock", "Forecast": "forecast", "Paper cost": "paper", "TER": "ter"}
    totals = [_CONDITION, _FROM, *(_figure(name, f"{key}_total_saving", _percent) for name, key in rivals.items())]
    sentences = [_CONDITION, _FROM, _TIMES, *_estimate("Forecast", "forecast"), *_RIVALS]
    texts = report.engines[0]["texts"] if report.engines else ""
    engines = [
        *(_FROM, number("Engines", lambda line: line.value("engines")), *_estimate("Forecast", "forecast"), *_RIVALS),
        *(_figure(f"Halves of {texts}", "halves_of_texts"), _figure("Halves of people", "halves_of_people")),
    ]
    compared = [row for row in report.rows if row["clock_total_saving"] is not None]
    fitted = ", NOT held out" if own.held_out is False else ""
    tables: list[AnyTable] = [
        Table(title + fitted, columns, _by("basis", rows))
        for title, columns, rows in (
            (f"Run {report.run} by condition: the forecast beside the clock, {own.pair}", conditions, report.rows),
            (f"Saved against {own.baseline} in total, breaks and all", totals, compared),
            (
                "By sentence: rank correlation with one person's time per word",
                [*sentences, *_estimate("Two people", "people")],
                report.sentences,
            ),
            ("By engine: Kendall's tau with the clock's ranking", engines, report.engines),
        )
        if rows
    ]
    return Layout(tables, [*_on_rates(report, own), *_on_figures(report, own), *_on_times(report, own)])


def _on_rates(report: ForecastCheck, own: _Settings) -> Iterator[str]:
    forecast = report.provenance["forecast"]
    yield f"Only the clock is measured. The forecast's rates are from {forecast['fitted_on'].get('name')}."
    yield {
        True: "They were fitted on other sentences than this run's.",
        False: NOT_HELD_OUT,
        None: "Their file does not say which sentences they were fitted on. If on this run's, this is no test of them.",
    }[own.held_out]
    yield forecast["warning"]


def _on_figures(report: ForecastCheck, own: _Settings) -> Iterator[str]:
    yield _BASES
    yield "Seconds per word are medians."
    compared = [row for row in report.rows if row["clock_total_saving"] is not None]
    if not compared:
        yield f"There is no saving, which takes times with texts under {own.baseline} and under another condition."
    else:
        yield f"Savings are against {own.baseline}. {_SAVINGS}"
        yield "Source length is no rival by condition or by engine: it is the same whatever the draft."
    if unlinked := dict.fromkeys(row["condition"] for row in compared if row["clock_saving"] is None):
        yield f"No people and sentences link {', '.join(unlinked)} to {own.baseline}, so a saving is left blank."
    if len(own.engines) > 1:
        yield f"The engines are {', '.join(own.engines)}."
    if not report.sentences:
        yield f"There is no check by sentence, which takes one person's times for {FEWEST} sentences."
    elif any(line["people"] is not None for line in report.sentences):
        yield _CORRELATIONS + (" The two may have had different engines' drafts." if len(own.engines) > 1 else "")
    else:
        yield f"No two people share {FEWEST} sentences in one kind of work, so nothing says how well people agree."
    if report.engines:
        yield _HALVES
    else:
        yield f"There is no check by engine, which takes {FEWEST_ENGINES} engines that people and sentences link."


def _on_times(report: ForecastCheck, own: _Settings) -> Iterator[str]:
    if own.borrowed_references:
        yield f"For {own.borrowed_references:,} times the reference is another person's translation from scratch."
    if lacking := own.times - own.with_references:
        yield (
            f"{lacking:,} times have no forecast from references: their work is interactive, or they have no "
            "reference other than their draft or the person's own text."
        )
    if own.without_texts:
        yield f"{own.without_texts:,} times lack a source, a draft or a final text, and are left out."
    if own.rule:
        yield f"By the rule for breaks, {own.rule}."
    if own.without_time:
        yield f"{own.without_time:,} segments have no time that counts, and are left out."
    if not report.finished:
        yield "Not everyone has finished."


def checks_layout(report: Report) -> Layout:
    assert isinstance(report, ForecastChecks)
    names = {"saving": "Saving", "sentences": "By sentence", "engines": "By engine", "seconds": "Seconds a word"}

    def column(heading: str, *keys: str, bounds: bool = False) -> Column[Line]:
        """`keys` has one for each of `names`, as far as the column has that figure."""

        def cell(line: Line) -> str:
            key = dict(zip(names, keys, strict=False)).get(figure := line.json["figure"], "")
            spell = _points if key == "error" else _percent if figure == "saving" else _hundredths
            within = _bounds(line, key, spell, ", ").replace("%", "") if bounds else ""
            return _cell(line, key, spell) + (within and f" [{within}]")

        return Column(heading, cell)

    def rates(line: Line) -> str:
        named = ", ".join(line.json["fitted_on"]) or "shipped"
        return f"{named} (NOT held out)" if line.json["held_out"] is False else named

    columns: list[Column[Line]] = [
        text("Figure", lambda line: names[line.json["figure"]]),
        text("Study", lambda line: f"{line.json['study']}, {line.json['pair']}"),
        text("Rates from", rates),
        _FROM,
        column("People", "clock_saving", "people", "halves_of_texts", "clock_seconds_per_word", bounds=True),
        column("Forecast", "forecast_saving", "forecast", "forecast", "forecast_seconds_per_word", bounds=True),
        column("Error", "error", bounds=True),
        column("Paper cost", "paper_total_saving", "paper", "paper"),
        column("TER", "ter_total_saving", "ter", "ter"),
        column("Length", "", "length"),
    ]
    baselines = dict.fromkeys(row["baseline"] for row in report.rows if row["figure"] == "saving")
    notes = [
        _BASES,
        f"Saving: of post-editing against {' or '.join(baselines)}. People is the clock. {_SAVINGS}" * bool(baselines),
        "The savings by paper cost and TER are from their totals per word." * bool(baselines),
        "By sentence: rank correlation with one person's time per word. People is another person's time.",
        "By engine: Kendall's tau with the clock's ranking. People is the clock in two halves of the texts."
        * any(row["figure"] == "engines" for row in report.rows),
        "Seconds a word: the median, by the clock and by the forecast.",
        "Brackets hold 95% intervals. `mtloop effort check RUN --effort FILE` shows more of one study.",
        *dict.fromkeys(one["provenance"]["forecast"]["warning"] for one in report.checks),
    ]
    return Layout([Table("Post-editing: the forecast beside the clock", columns, _by("figure", report.rows))], notes)


CHECK_LAYOUTS = {check.EXPERIMENT: check_layout, held_out.EXPERIMENT: checks_layout}
