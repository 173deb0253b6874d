"""Which system wins and how surely, in one sentence."""

from collections import Counter
from dataclasses import dataclass
from operator import sub

from mtloop.harness.presenting.run_tables import cost_digits
from mtloop.harness.reports.report import Report
from mtloop.harness.reports.tables import Row, spelled_p

_LEVEL = 0.05


@dataclass(frozen=True)
class Yardstick:
    key: str
    name: str
    unit: str
    lower_is_better: bool
    digits: int = 1

    @property
    def axis(self) -> str:
        return f"{self.name[0].upper()}{self.name[1:]} ({self.unit})".replace("ChrF", "chrF")


def cost_yardstick(definition: str) -> Yardstick:
    unit = f"{definition}, per {'character' if definition == 'ksmr' else 'segment'}"
    return Yardstick("cost", "edit cost", unit, True, cost_digits(definition))


def yardsticks(report: Report) -> dict[str, Yardstick]:
    """Those that the report has figures for, its headline first. An imported score is taken to rise with quality."""
    known = [
        Yardstick("ms_per_word", "time", "ms per source word", True, 0),
        cost_yardstick(report.settings["cost"]),
        Yardstick("bleu", "BLEU", "points of 100", False),
        Yardstick("chrf", "chrF", "points of 100", False),
        Yardstick("ter", "TER", "edits per 100 words", True),
        Yardstick("keystrokes", "keystroke count", "per segment", True),
        *(
            Yardstick(key, key.removeprefix("score_"), "mean imported score", False, 3)
            for key in report.rows[0]
            if key.startswith("score_")
        ),
    ]
    headline = {"constraints": "bleu", "simulate": "cost", "replay": "ter", "study": "ms_per_word"}
    headline |= {"import": "cost", "templates": "ter"}
    found = {one.key: one for one in known if any(row.get(one.key) is not None for row in report.rows)}
    return dict(sorted(found.items(), key=lambda item: item[0] != headline[report.settings["experiment"]]))


def groups_of(report: Report) -> list[str]:
    """The most telling first: one in which there is something to compare and, among those, the most constraints."""
    sizes = Counter(row["group"] for row in report.rows)
    names = sorted(sizes, reverse=report.settings["experiment"] == "constraints")
    return sorted(names, key=lambda name: sizes[name] < 2)


def headline(report: Report) -> str:
    main = next(iter(yardsticks(report).values()), None)
    return verdict(report, main, groups_of(report)[0]) if main else "No dialogue has ended yet."


def verdict(report: Report, yardstick: Yardstick, group: str) -> str:
    key = yardstick.key
    baseline, *others = sorted(
        (row for row in report.rows if row["group"] == group), key=lambda row: bool(row["baseline"])
    )
    if not others:
        return "There is only one system here, so nothing is compared."
    if baseline[key] is None:
        return f"The baseline, {baseline['label']}, has no {yardstick.name} to compare with."
    if not (tested := [row for row in others if key in row["p"]]):
        return "There is too little data to say."
    if key == "ms_per_word":
        rival = min(tested, key=lambda row: row["effect"]["percent"])
        sentence = _on_time(rival, baseline)
    else:
        sign = 1 if yardstick.lower_is_better else -1
        rival = min(tested, key=lambda row: sign * sub(*_paired(row, baseline, key)))
        sentence = _on_figure(rival, baseline, yardstick, among_more=len(tested) > 1)
    setting = f"With {group}, " if "constraints" in baseline else "Given words of the reference, " if group else ""
    shared = rival.get("on_shared", {}).get(key)
    cautions = [
        *([f"on the {shared['segments']} segments that both have"] if shared else []),
        *([] if report.finished else ["before the run is finished"]),
        *(
            f"with {row['label']} failing on {row['failed']} of {row['segments']}"
            for row in (rival, baseline)
            if row["failed"]
        ),
    ]
    return f"{setting}{', '.join([sentence, *cautions])}."


def _paired(rival: Row, baseline: Row, key: str) -> tuple[float, float]:
    """The two figures that the test compares."""
    shared = rival.get("on_shared", {}).get(key)
    return (shared["value"], shared["baseline"]) if shared else (rival[key], baseline[key])


def _on_figure(rival: Row, baseline: Row, yardstick: Yardstick, among_more: bool) -> str:
    ours, theirs = _paired(rival, baseline, yardstick.key)
    if ours == theirs:
        return f"{rival['label']} and {baseline['label']} tie on {yardstick.name}, at {ours:.{yardstick.digits}f}"
    rival_wins = (ours < theirs) == yardstick.lower_is_better
    winner, loser = (rival, baseline) if rival_wins else (baseline, rival)
    better, worse = (ours, theirs) if rival_wins else (theirs, ours)
    best = ("low" if yardstick.lower_is_better else "high") + ("est" if among_more else "er")
    role = ", the baseline" if rival_wins else ", the next best" if among_more else ""
    digits = next((n for n in range(yardstick.digits, 6) if f"{ours:.{n}f}" != f"{theirs:.{n}f}"), 6)
    figures = f"{better:.{digits}f} against {worse:.{digits}f} for {loser['label']}{role}"
    return f"{winner['label']} has the {best} {yardstick.name}: {figures}, {_sureness(rival['p'][yardstick.key])}"


def _on_time(rival: Row, baseline: Row) -> str:
    percent, (low, high) = rival["effect"]["percent"], rival["effect"]["interval"]
    change = f"{abs(percent):.0f}% {'less' if percent < 0 else 'more'} time than {baseline['label']}"
    return f"{rival['label']} takes {change} (95%: {low:+.0f}% to {high:+.0f}%), {_sureness(rival['effect']['p'])}"


def _sureness(p: float) -> str:
    spelled = f"p {spelled_p(p).replace('<', '< ')}" if p < 0.001 else f"p = {spelled_p(p)}"
    return f"a significant difference ({spelled})" if p < _LEVEL else f"which may be chance ({spelled})"
