from pathlib import Path

import numpy as np
import pytest
import sacrebleu
from support.scripted import stored_dialogues

import mtloop

SOURCES = ["The dog barks.", "It is raining.", "We are at home."]
REFERENCES = ["Der Hund bellt laut.", "Es regnet heute.", "Wir sind zu Hause."]


def shares(dialogues, rounds):
    return [past.details["share_ms"] for dialogue in dialogues for past in dialogue.rounds[rounds]]


@pytest.mark.slow
def test_every_figure_follows_from_the_stored_rounds(command, write):
    files = f"--source {write('en', SOURCES)} --reference {write('de', REFERENCES)}"
    printed = command(f"bench --system prefix --peer generate --peer ctranslate2-int8 --beam 2 {files} --json").json
    rows, (ours, generate, _) = printed["rows"], stored_dialogues()
    assert [(row["system"], row["work"]) for row in rows] == [
        ("prefix", "translation"),
        ("prefix", "round"),
        ("generate", "translation"),
        ("ctranslate2-int8", "translation"),
    ]
    systems = printed["provenance"]["systems"].values()
    assert len({(one["beam"], one["device"], one["models"][0]["revision"]) for one in systems}) == 1
    first = sacrebleu.corpus_bleu([one.rounds[0].text for one in ours], [REFERENCES]).score
    assert rows[0]["bleu"] == rows[2]["bleu"] == pytest.approx(first)
    median = np.median(shares(ours, slice(1, None)))
    assert rows[1]["ms_median"] == pytest.approx(median)
    assert rows[1]["time_over"]["generate"]["value"] == pytest.approx(median / np.median(shares(generate, slice(1))))
    assert command("bench --run 1 --json").rows == rows
    assert "÷ ctranslate2-int8" in command("bench --run 1").out


@pytest.mark.slow
def test_every_peer_runs_beside_the_fast_setting():
    fast = {"precision": "int8", "shortlist": "shipped"}
    report = mtloop.bench("transformer", SOURCES[:1], REFERENCES[:1], suggest="prefix", beam=1, **fast)
    assert [row["failed"] for row in report.rows] == [0] * 5
    assert [one["precision"] for one in report.provenance["systems"].values()][:4] == ["int8", "fp32", "fp32", "int8"]
    peer, suggestions = report.rows[-2:]
    assert suggestions["time_over"][peer["label"]]["value"] == pytest.approx(suggestions["ms_p95"] / peer["ms_median"])


def test_batches_stand_beside_one_at_a_time():
    Path("mine.py").write_text(
        "import mtloop\nclass Mine:\n uses = 'source'\n"
        " def respond(self, all): return [mtloop.Response('x', {'size': len(all)}) for _ in all]"
    )
    together, alone = mtloop.bench("mine.py:Mine,name=m", SOURCES, REFERENCES, peers=[], batch=3).rows
    arms = stored_dialogues()
    assert [{one.rounds[0].details["size"] for one in arm} for arm in arms] == [{3}, {1}]
    assert (together["ms_median"], alone["time_over"]) == (None, {})
    ratio = sum(shares(arms[0], slice(1))) / sum(shares(arms[1], slice(1)))
    assert together["time_over"]["m, one at a time"]["value"] == pytest.approx(ratio)


def toy(body):
    Path("mine.py").write_text(
        f"import mtloop\nclass Mine:\n uses = 'source'\n seen = 0\n def respond(self, all):\n  {body}"
    )
    return "mine.py:Mine,name=m"


@pytest.mark.parametrize("body", ["return ['x']", "return ['x' * (1 // (len(all) == 1))]"])
def test_a_batch_that_fails_is_not_timed_one_by_one(body):
    together, alone = mtloop.bench(toy(body), SOURCES, REFERENCES, peers=[], batch=3).rows
    assert (together["failed"], together["ms_mean"], alone["failed"]) == (3, None, 0)
    assert together["time_over"]["m, one at a time"]["value"] is None


def test_a_system_and_its_twin_share_nothing_and_are_paired_alone(command):
    name = toy("self.seen += len(all); return [mtloop.Response('x', {'seen': self.seen}) for _ in all]")
    rows = mtloop.bench([name, name], SOURCES, REFERENCES, peers=[], batch=3, precision="int8").rows
    assert [max(one.rounds[0].details["seen"] for one in arm) <= 5 for arm in stored_dialogues()] == [True] * 4
    assert [list(row["time_over"]) for row in rows] == [[rows[1]["label"]], [], [rows[3]["label"]], []]
    shown = command("bench --run 1").out
    assert (shown.count("÷ one at a time"), "do not apply to m" in shown, "A round is" in shown) == (1, True, False)


@pytest.mark.parametrize(("copies", "has_interval"), [(4, False), (5, True)])
def test_an_interval_takes_five_batches(copies, has_interval):
    name = toy("return ['x'] * len(all)")
    together, _ = mtloop.bench(name, SOURCES * copies, REFERENCES * copies, peers=[], batch=3).rows
    assert bool(together["time_over"]["m, one at a time"]["interval"]) == has_interval
    assert ("ms_mean" in together["intervals"]) == has_interval


def test_suggestions_are_timed_where_a_study_would_ask_for_them(command):
    Path("mine.py").write_text(
        "import mtloop\nclass Mine:\n uses = 'prefix'\n def respond(self, all):\n"
        "  typed = ''.join(part.text for part in all[0].template.kept)\n"
        "  print(all[0].next_words and typed + '|', file=open('asked', 'a'))\n"
        "  return ['Der Hund bellt heute.' if 'Der Hund bellt'.startswith(typed) else typed]"
    )
    mine = "mine.py:Mine,name=m"
    _, row = mtloop.bench(mine, SOURCES[:1], REFERENCES[:1], peers=[], suggest=mine, rounds=0).rows
    asked = [line for line in Path("asked").read_text().splitlines() if line != "None"]
    assert asked == ["|", *(f"Der Hund bellt{more}|" for more in ("", " l", " la", " lau", " laut"))]
    times = stored_dialogues()[-1][0].rounds[0].details["keystroke_ms"]
    assert (row["label"], row["work"], row.get("bleu"), len(times)) == ("m, keystrokes", "suggestion", None, 6)
    assert row["ms_p95"] == pytest.approx(np.quantile(times, 0.95))
    assert "A suggestion is up to 3 words" in command("bench --run 1").out


def test_an_untimed_system_has_no_time():
    [row] = mtloop.bench(toy("return [mtloop.Response('x', {'untimed': True})]"), SOURCES, REFERENCES, peers=[]).rows
    assert (row["failed"], row["ms_median"], row["ms_mean"]) == (0, None, None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--peer marian", "no peer marian"),
        ("--system lcd:beam=3", "the same with --beam"),
        ("--system ape", "works on drafts"),
        ("--suggest prefix --batch 2", "one at a time"),
        ("--run 1", "no benchmark"),
    ],
)
def test_refusals(command, arguments, message):
    mtloop.replay("draft", SOURCES, REFERENCES, draft=REFERENCES)
    assert message in command(f"bench {arguments}").refusal
