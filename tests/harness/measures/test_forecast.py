"""The cost seconds."""

import json
from pathlib import Path
from random import Random

import pytest
from support.scripted import Scripted

import mtloop
from mtloop.api.reports import compared
from mtloop.harness.experiments.simulate import Simulate
from mtloop.harness.measures.effort.counts import length_in_words
from mtloop.harness.measures.effort.forecast import Forecast, post_editing
from mtloop.harness.measures.effort.model import COUNTED, shipped_model
from mtloop.harness.reports.curves import curves_of

SOURCE, REFERENCE = "The young dog barks loudly.", "Der junge Hund bellt laut."
ANSWERS = "Der alte Hund schreit.", "Der junge Hund bellt sehr laut."
SAMPLE = Path(mtloop.__file__).parent / "sample"
TEXTS = list(
    zip(*((SAMPLE / name).read_text("utf-8").splitlines() for name in ("sample.en", "sample.de")), strict=True)
)


def only(share=1.0, **rates):
    """A model in which nothing else takes time."""
    seconds_per = dict.fromkeys(COUNTED, 0) | rates
    return {
        "format": "mtloop-effort",
        "version": 2,
        "seconds_per": seconds_per,
        "fitted_on": {},
        "allowance": {"share": share},
    }


def simulated(*answers, **settings):
    return mtloop.simulate(Scripted(*answers), [SOURCE], [REFERENCE], cost="seconds", **settings)


def counted(report):
    return {name: mtloop.report(report, effort=only(**{name: 1}), latency=0).rows[0]["cost"] for name in COUNTED}


def seconds(source, draft, *targets, to_reference=True):
    forecast = Forecast(to_reference=to_reference)
    return forecast.seconds(forecast.counted(post_editing(source, draft, targets))).sum()


def test_a_dialogue_is_counted_as_by_hand():
    """The editor types junge over alte and blanks schreit, gets bellt sehr laut, and deletes sehr."""
    expected = {"segment": 1, "source_word": 5, "response_word": 18 / 5, "new_word": 13 / 5, "seen_word": 0}
    expected |= {"typed_word": 1, "deleted_word": 15 / 5, "typed_character": 5, "place": 1 + 4 / 5 + 1, "request": 1}
    assert counted(simulated(*ANSWERS)) == pytest.approx(expected)


def test_text_after_the_first_change_is_reread_and_costs_less_than_new_text():
    counts = counted(simulated("Eine Katze bellt laut.", "Der junge Hund bellt laut."))
    assert (counts["new_word"], counts["seen_word"]) == pytest.approx((9 / 5, 9 / 5))
    assert shipped_model().seconds_per.seen_word < shipped_model().seconds_per.new_word


def test_a_typist_goes_straight_on_and_reads_only_to_the_wrong_word():
    answers = "Der alte Wolf bellt laut.", "Der jede Wolf bellt laut.", REFERENCE
    counts = counted(simulated(*answers, editor="typist"))
    assert (counts["typed_character"], counts["place"], counts["request"]) == (2, 1, 2)
    assert counts["new_word"] == pytest.approx(len("jede" + "junge" + "Hund") / 5)


def test_the_parts_add_up_and_every_view_agrees(command):
    (row,) = simulated(*ANSWERS, latency=2).rows
    assert sum(row["cost_parts"].values()) == pytest.approx(row["cost"])
    assert (row["cost_parts"]["waiting"], row["untimed_waits"]) == (2, 0)
    assert json.loads(command("export").out)["cost"] == pytest.approx(row["cost"])
    assert mtloop.frames().rounds.cost.sum() == pytest.approx(row["cost"])
    assert row["post_editing_cost"] == pytest.approx(simulated(*ANSWERS, rounds=0).rows[0]["cost"])
    assert row["scratch_cost"] == pytest.approx(simulated("", rounds=0).rows[0]["cost"])
    shown = command("report 1").out
    assert all(part in shown for part in ("Forecast s", "not a measurement", "Rereading", "taken to wait 2 s"))


def test_the_chart_of_plain_post_editing_starts_after_the_reading():
    report = simulated(*ANSWERS)
    with compared(report, "mtloop.db") as comparison:
        start = curves_of(Simulate(), comparison, report).first_cost
    assert start == pytest.approx(sum(report.rows[0]["cost_parts"][part] for part in ("source", "reading")))


def test_waits_are_measured_or_stated_or_said_to_be_missing(command):
    (row,) = simulated(*ANSWERS).rows
    assert row["cost_parts"]["waiting"] == pytest.approx(row["ms_median"] / 1000)
    (row,) = simulated(*ANSWERS, batch=2).rows
    assert "leaves out 1 of the waits" in command("report").out
    assert command("report --latency 3 --json").rows[0]["cost"] == pytest.approx(row["cost"] + 3)
    assert "latency" in command("report --latency -1").refusal
    assert "add --cost seconds" in command("report --cost paper --latency 1").err


def test_rereading_is_scaled_alone():
    forecast = Forecast()
    simulated("Eine Katze bellt laut.", REFERENCE)
    (row,), (doubled,) = (mtloop.report(effort=forecast.but(rereading=by).model.model_dump()).rows for by in (1, 2))
    assert doubled["cost"] - row["cost"] == pytest.approx(row["cost_parts"]["rereading"])
    assert row["cost_parts"]["rereading"] > 0


def test_the_allowance_is_for_references_and_not_for_real_post_edits():
    texts, rates = ([SOURCE], [REFERENCE]), only(share=0.5, typed_character=1)
    settings = {"draft": ["Der alte Hund bellt laut."], "cost": "seconds", "effort": rates}
    assert mtloop.simulate("draft", *texts, **settings).rows[0]["cost"] == 2.5
    assert mtloop.replay("draft", *texts, **settings).rows[0]["cost"] == 5


@pytest.mark.parametrize("rounds", [0, 5])
def test_the_nearest_reference_prices_the_dialogue_and_does_not_change_it(rounds):
    references = [[REFERENCE], ["Der alte Hund schreit laut."]]
    both = mtloop.simulate(Scripted(*ANSWERS), [SOURCE], references, cost="seconds", rounds=rounds, latency=0)
    first = simulated(*ANSWERS, rounds=rounds, latency=0)
    assert both.rows[0]["post_editing_cost"] == pytest.approx(seconds(SOURCE, ANSWERS[0], references[1][0]))
    assert both.rows[0]["cost"] < first.rows[0]["cost"]
    ours, theirs = (mtloop.frames(one, cost="paper").rounds[["cost", "response"]] for one in (both, first))
    assert ours.equals(theirs)


@pytest.mark.parametrize("to_reference", [True, False])
def test_worse_output_never_costs_less(to_reference):
    chance = Random(0)
    for source, reference in TEXTS:
        for spoil in ("", "xqxqx"):  # words are dropped, or replaced with rubbish of their length
            words = reference.split()
            costs = [seconds(source, reference, reference, to_reference=to_reference)]
            for place in chance.sample(range(len(words)), len(words) - 1):
                words[place] = (spoil * 9)[: len(words[place])]
                costs.append(seconds(source, " ".join(filter(None, words)), reference, to_reference=to_reference))
            assert costs[0] == min(costs)
            assert costs[1] < costs[len(costs) // 2 + 1] or len(words) < 8
            assert costs[len(costs) // 2] < seconds(source, "xqxqx " * len(words), reference, to_reference=to_reference)


def test_useless_output_costs_no_less_than_scratch():
    scratch = sum(seconds(source, "", reference) for source, reference in TEXTS)
    assert scratch == sum(seconds(source, "", reference, to_reference=False) for source, reference in TEXTS)
    sources, references = zip(*TEXTS, strict=True)
    for outputs in (sources, references[1:] + references[:1], ["."] * len(TEXTS), ["der die und"] * len(TEXTS)):
        assert sum(map(seconds, sources, outputs, references)) > 0.99 * scratch


@pytest.mark.parametrize(
    "translation",
    [
        "这只小狗叫得很大声。",
        "その若い犬は大声で吠える。",
        "어린 개가 크게 짖는다.",
        "ลูกสุนัขเห่าเสียงดัง",
        "الكلب الصغير ينبح بصوت عال.",
    ],
)
def test_one_sentence_takes_about_as_long_in_any_script(translation):
    assert seconds(SOURCE, "", translation) == pytest.approx(seconds(SOURCE, "", REFERENCE), rel=0.3)
    assert seconds(translation, "", SOURCE) == pytest.approx(seconds(REFERENCE, "", SOURCE), rel=0.3)


@pytest.mark.parametrize(
    ("pair", "reference", "said"),
    [
        ("en-de", REFERENCE, None),
        ("fr-en", REFERENCE, None),
        ("en-fi", REFERENCE, "en-fi has a language unlike those"),
        ("en-ar", "الكلب ينبح.", "en-ar has another script"),
        ("en-de", "这只小狗叫得很大声。", "this text has another script"),
    ],
)
def test_an_unlike_language_gets_a_forecast_and_a_warning(command, pair, reference, said):
    report = mtloop.simulate(Scripted(reference), [SOURCE], [reference], pair=pair, cost="seconds")
    assert report.rows[0]["cost"] > 0
    shown = command("report")
    for text in (shown.err, shown.out, command("export").err, report.provenance["forecast"]["warning"]):
        assert said in text if said else "far off" not in text


def test_a_users_cost_may_still_be_named_seconds(command, write):
    write("mine.py", ["def seconds(revision):", "    return 7"])
    mtloop.simulate(Scripted(*ANSWERS), [SOURCE], [REFERENCE], cost="mine.py:seconds")
    assert command("report --json").rows[0]["cost"] == 14
    assert "cost_parts" in command("report --cost seconds --json").rows[0]


def test_imported_times_get_a_forecast_only_where_they_have_texts(command, write):
    rows = [f"a,mt,{SOURCE},{ANSWERS[0]},{REFERENCE},9", f"b,mt,{SOURCE},{ANSWERS[0]},{REFERENCE},7"]
    write("texts.csv", ["person,condition,source,draft,final,seconds", *rows])
    write("none.csv", ["person,condition,segment,words,seconds", "a,mt,1,5,9", "b,mt,1,5,7"])
    known, unknown = (mtloop.import_timed(file, pair="en-de").run for file in ("texts.csv", "none.csv"))
    (row,) = mtloop.report(known, cost="seconds").rows
    own_edits = seconds(SOURCE, ANSWERS[0], REFERENCE, to_reference=False)
    assert (row["cost"], sum(row["cost_parts"].values())) == pytest.approx((own_edits, own_edits))
    assert mtloop.report(unknown, cost="seconds").rows[0]["scratch_cost"] is None
    assert "No time is forecast" in command(f"report {unknown} --cost seconds").out
    assert "no texts to count" in command(f"effort fit --run {unknown}").refusal


def test_a_letter_counts_alike_in_latin_text_and_beside_other_scripts():
    for character in map(chr, range(256)):
        assert length_in_words(character) == length_in_words(f"{character}—") == character.isalnum() / 5


@pytest.mark.parametrize("kept", [slice(0, None, 3), slice(1, None, 3), slice(0, 3), slice(-3, None)])
def test_leaving_much_out_is_not_forgiven_as_other_wording(kept):
    allowing, strict = Forecast(to_reference=True), Forecast()
    for source, reference in TEXTS:
        short = " ".join(reference.split()[kept])
        if length_in_words(short) <= length_in_words(reference) / 2:
            dialogue = post_editing(source, short, [reference])
            seconds = [one.seconds(one.counted(dialogue)).sum() for one in (allowing, strict)]
            assert seconds[0] == pytest.approx(seconds[1])
            kept_some = True
    assert kept_some
