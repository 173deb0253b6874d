"""Which system wins and how surely, in one sentence."""

from dataclasses import dataclass

from mtloop.harness.presenting.run_tables import cost_digits
from mtloop.harness.presenting.table import Row, spelled_p
from mtloop.harness.reports.report import Report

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
    found = {one.key: one for one in known if any(row.get(one.key) is not None for row in report.rows)}
    return dict(sorted(found.items(), key=lambda item: item[0] != headline[report.settings["experiment"]]))


def groups_of(report: Report) -> list[str]:
    """The most telling first: that with the most systems and, among those, the most constraints."""
    names = list(dict.fromkeys(row["group"] for row in report.rows))
    if report.settings["experiment"] == "constraints":
        return names[::-1]
    return sorted(names, key=lambda name: (-sum(row["group"] == name for row in report.rows), name))


def headline(report: Report) -> str:
    main = next(iter(yardsticks(report).values()), None)
    return verdict(report, main, groups_of(report)[0]) if main else "No dialogue has ended yet."


def verdict(report: Report, yardstick: Yardstick, group: str) -> str:
    key = yardstick.key
    rows = [row for row in report.rows if row["group"] == group and row[key] is not None]
    baseline = next((row for row in rows if row["baseline"] is None), None)
    others = [row for row in rows if row is not baseline and key in row["p"]]
    if baseline is None or not others:
        alone = sum(row["group"] == group for row in report.rows) == 1
        return "There is only one system here, so nothing is compared." if alone else "There is too little data to say."
    sign = 1 if yardstick.lower_is_better else -1
    if key == "ms_per_word":
        sentence = _on_time(min(others, key=lambda row: row["effect"]["percent"]), baseline)
    else:
        sentence = _on_figure(min(others, key=lambda row: sign * row[key]), baseline, yardstick, len(others) > 1)
    setting = f"With {group}, " if "constraints" in baseline else "Given words of the reference, " if group else ""
    return f"{setting}{sentence}{'' if report.finished else ', on what is finished so far'}."


def _on_figure(rival: Row, baseline: Row, yardstick: Yardstick, among_more: bool) -> str:
    key, name = yardstick.key, yardstick.name
    if rival[key] == baseline[key]:
        return f"{rival['label']} and {baseline['label']} tie on {name}, at {rival[key]:.{yardstick.digits}f}"
    winner, loser = sorted([rival, baseline], key=lambda row: row[key], reverse=not yardstick.lower_is_better)
    best = ("low" if yardstick.lower_is_better else "high") + ("est" if among_more else "er")
    role = ", the baseline" if loser is baseline else ", the next best" if among_more else ""
    digits = next((n for n in range(yardstick.digits, 6) if f"{winner[key]:.{n}f}" != f"{loser[key]:.{n}f}"), 6)
    figures = f"{winner[key]:.{digits}f} against {loser[key]:.{digits}f} for {loser['label']}{role}"
    return f"{winner['label']} has the {best} {name}: {figures}, {_sureness(rival['p'][key])}"


def _on_time(rival: Row, baseline: Row) -> str:
    percent, (low, high) = rival["effect"]["percent"], rival["effect"]["interval"]
    change = f"{abs(percent):.0f}% {'less' if percent < 0 else 'more'} time than {baseline['label']}"
    return f"{rival['label']} takes {change} (95%: {low:+.0f}% to {high:+.0f}%), {_sureness(rival['effect']['p'])}"


def _sureness(p: float) -> str:
    spelled = f"p {spelled_p(p).replace('<', '< ')}" if p < 0.001 else f"p = {spelled_p(p)}"
    return f"a significant difference ({spelled})" if p < _LEVEL else f"which may be chance ({spelled})"
