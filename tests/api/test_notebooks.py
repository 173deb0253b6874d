"""What a notebook gives to mtloop, and how the results show themselves there."""

import re
from pathlib import Path

import pandas as pd
import pytest

import mtloop

TABLE = pd.DataFrame(
    {
        "source": ["The dog barks loudly.", "It rains all day.", "We go home now."],
        "reference": ["Der Hund bellt laut.", "Es regnet den ganzen Tag.", "Wir gehen jetzt heim."],
        "other": ["Laut bellt der Hund.", "Den ganzen Tag regnet es.", "Wir gehen nun nach Hause."],
        "<b>$a_1$": ["Der Hund bellt.", "Es regnet den Tag.", "Wir gehen jetzt heim."],
        "b": ["Ein Tier ruft.", "Regen fällt.", "Sie kommen."],
    },
    index=[7, 3, 5],
)
OUTPUTS = TABLE[["b", "<b>$a_1$"]]


def figures(report):
    return [(row["system"], row["cost"], row["bleu"]) for row in report.rows]


def test_frames_and_series_give_what_lists_give():
    lists = {name: list(column) for name, column in OUTPUTS.items()}
    one, two = list(TABLE.reference), [list(TABLE.reference), list(TABLE.other)]
    expected = figures(mtloop.compare(outputs=lists, source=list(TABLE.source), reference=one))
    assert figures(mtloop.compare(outputs=OUTPUTS, data=TABLE)) == expected
    assert figures(mtloop.compare(outputs=TABLE.b, source=TABLE.source, reference=TABLE.reference)) == expected[1:]
    nearest = mtloop.compare(outputs={"other": TABLE.other}, source=TABLE.source, reference=two)
    assert nearest.rows[0]["bleu"] == pytest.approx(100)
    as_series = mtloop.compare(outputs=TABLE[["other"]], source=TABLE.source, reference=[TABLE.reference, TABLE.other])
    assert figures(as_series) == figures(nearest)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"outputs": {"a": TABLE.b.shift()}, "data": TABLE}, 'Line 1 of the output a is .* "" for an empty one'),
        ({"outputs": {"a": TABLE.b[:2]}, "data": TABLE}, "The output a has 2 lines"),
        ({"outputs": [list(TABLE.b)], "data": TABLE}, "name each list"),
        ({"outputs": list(TABLE.b), "data": TABLE}, "name a list of lines"),
        ({"outputs": TABLE[["b", "b"]], "data": TABLE}, "Two outputs are named b"),
        ({"outputs": {"": TABLE.b}, "data": TABLE}, "empty name"),
        ({"outputs": OUTPUTS, "data": TABLE.rename(columns=lambda name: f"x{len(name)}{name[0]}")}, "he DataFrame"),
        ({"outputs": OUTPUTS, "data": TABLE[:0]}, "DataFrame is empty"),
    ],
)
def test_faults_in_memory_are_named(given, said):
    with pytest.raises(mtloop.InputError, match=said):
        mtloop.compare(**given)


def test_a_report_shows_itself_and_writes_tables_and_charts(command):
    report = mtloop.compare(outputs=OUTPUTS, data=TABLE, db="other.db")
    assert f"{report}\n" == command("report --db other.db").out
    assert re.findall(r'data-heading="System">([^<]*)</td>', report._repr_html_()) == ["&lt;b&gt;$a_1$", "b"]
    assert (
        report.to_latex("table.tex")
        == Path("table.tex").read_text()
        == command("report --db other.db --format latex").out
    )
    assert list(report.to_pandas().words_per_hour) == [row["words_per_hour"] for row in report.rows]
    with pytest.raises(mtloop.InputError, match=r"end in \.tex"):
        report.to_latex("other.db")
    drawn = report.write_charts("charts")[0].read_text()
    assert drawn.index(">&lt;b&gt;$a_1$<") < drawn.index(">b<")
    assert "<td" in mtloop.score(TABLE.b, TABLE.reference)._repr_html_()


def test_export_and_the_importers_from_python():
    report = mtloop.compare(outputs=OUTPUTS, data=TABLE, db="other.db")
    mtloop.export(report, "rows.csv")
    assert list(pd.read_csv("rows.csv").groupby("system").cost.mean()) == pytest.approx(
        [row["cost"] for row in report.rows]
    )
    ratings = pd.DataFrame({"segment": [1, 2, 3], "system": "b", "score": [1.5, None, 4.0]})
    rated = mtloop.import_scores(ratings, report, name="rating")
    assert [row["score_rating"] for row in rated.rows] == [None, 2.75]
    assert "rating" in str(rated).splitlines()[2]
    times = pd.DataFrame({"person": "A", "segment": [1, 2], "condition": "x", "words": 10, "seconds": [30.5, 41.5]})
    assert mtloop.import_timed(times).rows[0]["words_per_hour"] == pytest.approx(1000)
