"""Imported times as a report shows them: pace, people, pools and breaks."""

import csv
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sacrebleu

import mtloop

FACTORS = {"scratch": 1, "old": 0.9, "new": 0.6}
DRAFT, FINAL = "Der alte Hund schreit", "Der junge Hund schreit"


@pytest.fixture
def table():
    """Three people do 18 sentences, in rotation, with counts and no texts."""
    chance = np.random.default_rng(0)
    rows = [
        {"person": f"p{who}", "segment": line, "condition": list(FACTORS)[(who + line) % 3], "words": 5 + line}
        for who in range(3)
        for line in range(18)
    ]
    frame = pd.DataFrame(rows)
    return frame.assign(
        seconds=(4 * frame.words * frame.condition.map(FACTORS) * chance.uniform(0.9, 1.1, 54)).round(2)
    )


def imported(frame):
    frame.to_csv("times.csv", index=False)
    return by_name(mtloop.import_timed(["times.csv"]))


def by_name(report):
    return {row["condition"]: row for row in report.rows}


def per_hour(frame):
    return 3600 * frame.words.sum() / frame.seconds.sum()


@pytest.mark.also_on_postgresql
def test_counts_alone_give_the_pace_and_nothing_that_they_cannot(table, command):
    rows, scratch = imported(table), table[table.condition == "scratch"]
    for name, own in table.groupby("condition"):
        row = rows[name]
        assert (row["seconds"], row["words_per_hour"]) == pytest.approx((own.seconds.sum(), per_hour(own)))
        assert row["words_per_hour_median"] == pytest.approx(3600 / (own.seconds / own.words).median())
        assert row["intervals"]["words_per_hour"][0] < row["words_per_hour"] < row["intervals"]["words_per_hour"][1]
        assert [one["words_per_hour"] for one in row["by_person"]] == pytest.approx(
            [per_hour(one) for _, one in own.groupby("person")]
        )
        assert {row[key] for key in ("cost", "hter", "keystrokes", "rounds", "bleu", "kept", "waiting_ms")} == {None}
    new = rows["new"]
    assert new["time_saved"] == pytest.approx(1 - per_hour(scratch) / new["words_per_hour"])
    assert (new["effect"]["percent"], new["people_faster"], new["people_compared"]) == (pytest.approx(-40, abs=3), 3, 3)
    shown = command("report").out
    assert "3 of 3" in shown
    assert not [word for word in ("HTER", "Cost", "Keys", "Waiting", "Rounds", "BLEU", "nan") if word in shown]
    exported = [json.loads(line) for line in command("export").out.splitlines()]
    assert (len(exported), {one["cost"] for one in exported}) == (54, {None})
    assert sum(one["seconds"] for one in exported) == pytest.approx(table.seconds.sum())
    assert len(list(csv.DictReader(io.StringIO(command("export --by person --format csv").out)))) == 9


def test_edits_are_of_the_rows_that_have_texts(table):
    texts = table.assign(source=[f"Sentence {line}" for line in table.segment], draft=DRAFT, final=FINAL)
    texts.loc[texts.condition == "scratch", "draft"] = ""
    texts.loc[texts.person == "p2", "final"] = ""
    new = imported(texts)["new"]
    hter = sacrebleu.sentence_ter(DRAFT, [FINAL]).score
    assert (new["cost"], new["hter"]) == (6, hter)
    assert [(one["cost"], one["hter"]) for one in new["by_person"]] == [(6, hter), (6, hter), (None, None)]
    forecast = by_name(mtloop.report(cost="seconds"))["new"]
    assert [bool(one["cost"]) for one in forecast["by_person"]] == [True, True, False]


def test_the_exports_of_a_study_have_the_rows_with_texts(table, command):
    again = pd.concat([table, table[:1].assign(condition="new")], ignore_index=True)  # one segment, done twice
    imported(
        again.assign(source="Sentence " + again.segment.astype(str), final=np.where(again.person == "p0", FINAL, ""))
    )
    units = ElementTree.fromstring(command("export --format xliff2").out).findall(".//{*}unit")
    assert len({unit.get("id") for unit in units}) == len(units) == 19
    assert [len(command("study export", more).out.splitlines()) - 1 for more in ("", "--for-rating")] == [55, 19]
    assert "no events" in command("study export --by event").refusal


def test_one_person_under_one_condition_has_a_report_and_a_chart(table, command):
    alone = table[(table.person == "p0") & (table.condition == "new")]
    assert imported(alone)["new"]["words_per_hour"] == pytest.approx(per_hour(alone))
    assert command("report --output report.html").status == 0
    page = Path("report.html").read_text("utf-8")
    assert f"new runs at {per_hour(alone):,.0f} words an hour" in page
    assert "Words an hour, as timed" in page


def test_a_pool_is_what_renaming_its_conditions_gives(table, command):
    imported(table)
    pooled, reverse = (by_name(mtloop.report(pool=["mt=old,n*"], baseline=name)) for name in ("scratch", "mt"))
    assert (pooled["mt"]["pooled"], reverse["scratch"]["baseline"]) == (["old", "new"], "mt")
    assert command("report --format csv --pool mt=old,new").out.count("old; new") == 1
    for wrong, said in (("mt", "no pool"), ("mt=olde", "no condition"), ("old=new", "another name")):
        assert said in command("report --pool", wrong).refusal
    assert "two pools" in command("report --pool a=old --pool b=old,new").refusal
    renamed = imported(table.assign(condition=table.condition.replace({"old": "mt", "new": "mt"})))
    for key in ("seconds", "words_per_hour_median", "time_saved", "segments", "participants", "people_faster"):
        assert pooled["mt"][key] == pytest.approx(renamed["mt"][key])
    assert pooled["mt"]["effect"]["interval"] == pytest.approx(renamed["mt"]["effect"]["interval"], abs=0.05)


def test_a_break_counts_with_a_warning_until_a_rule_caps_or_excludes_it(table, command):
    table.loc[2, "seconds"] = 8 * 3600
    own = table[table.condition == "new"]
    new = imported(table)["new"]
    assert (new["words_per_hour"], new["decisive_times"]) == (pytest.approx(per_hour(own)), 1)
    assert new["words_per_hour_without_decisive"] == pytest.approx(per_hour(own.drop(2)))
    assert "very long times decide" in command("report --json").err
    for rule, kept in {
        "--exclude 10m": own.drop(2),
        "--exclude 5x": own.drop(2),
        "--cap 2min": own.assign(seconds=own.seconds.clip(upper=120)),
        "--cap 6s/word": own.assign(seconds=np.minimum(own.seconds, 6 * own.words)),
    }.items():
        *others, ruled = command("report --json", rule).rows
        assert (ruled["words_per_hour"], ruled["over_limit"]) == (pytest.approx(per_hour(kept)), 1)
        assert ruled["without_rule"]["words_per_hour"] == new["words_per_hour"]
        assert ruled["effect_without_rule"] == new["effect"] != ruled["effect"]
        assert [row["over_limit"] for row in others] == [0, 0]
    assert (
        "With and without the rule that times over 10 minutes for a segment are excluded"
        in command("report --exclude 10m").out
    )
    assert {row["words_per_hour"] for row in command("report --json --exclude 1s").rows} == {None}
    for wrong in ("--cap 10", "--cap 0s", "--exclude 1x", "--cap nanx", "--cap 1m --exclude 2m"):
        assert "give" in command("report", wrong).refusal


@pytest.mark.data
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "pool", "expected"),
    [
        ("green-en-de", [], {"google": -25.7}),
        ("zouhar-en-cs", ["engines=m*,google"], {"engines": -31.0, "reference": -50.1}),
    ],
)
def test_the_public_effects_are_those_of_least_squares(data, name, pool, expected):
    frame = pd.read_csv(data / "timed" / f"{name}.csv.gz", keep_default_na=False)
    imported(frame[["person", "document", "condition", "source", "seconds"]])
    rows = by_name(mtloop.report(pool=pool))
    assert {key: rows[key]["effect"]["percent"] for key in expected} == pytest.approx(expected, abs=0.5)
    assert not any(row["confounded_with"] for row in rows.values())


def test_the_notes_explain_only_columns_that_are_shown(table, command):
    imported(table)
    assert all(command("report").out.count(column) == 2 for column in ("Adjusted", "Faster for"))
    imported(table.assign(condition=table.person)[table.person != "p2"])  # each engine has one person
    assert not any(said in command("report").out for said in ("Adjusted", "Faster for", "paired"))
