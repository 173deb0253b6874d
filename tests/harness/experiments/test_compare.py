"""`compare`, on made-up files whose order is known, and on scripted live systems."""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
import sacrebleu
from support.scripted import Filler, stored_dialogues

import mtloop
from mtloop.catalogue import experiment_of
from mtloop.harness.store.runs import Store

WORDS = [
    "Haus",
    "Garten",
    "Fenster",
    "Straße",
    "Wasser",
    "Himmel",
    "Abend",
    "Morgen",
    "Freund",
    "Arbeit",
    "Schule",
    "Wagen",
]
SOURCES = [f"{number} source words that stand for one sentence" for number in range(30)]
REFERENCES = [" ".join(Random(number).sample(WORDS, 9)) for number in range(30)]
TEXTS = {"source": SOURCES, "reference": REFERENCES}
FILES = "--source src --reference ref"


def spoiled(wrong):
    return [" ".join([*["falsch"] * wrong, *line.split()[wrong:]]) for line in REFERENCES]


class Learner:
    """Starts badly, and knows the whole reference once it is told anything."""

    name = "learner"

    def __init__(self, stop_after=10_000):
        self.left = stop_after

    def respond(self, requests):
        self.left -= 1
        if self.left < 0:
            raise KeyboardInterrupt
        return [(REFERENCES if one.template else spoiled(8))[int(one.segment or 0)] for one in requests]


@pytest.fixture
def files(write):
    Path("sys").mkdir()
    write("src", SOURCES), write("ref", REFERENCES)
    wrong = {"bad": 6, "copy": 1, "good": 1, "middling": 3}
    return [write(f"sys/news.{name}.de", spoiled(count)) for name, count in wrong.items()]


def test_files_are_ranked_with_clusters_and_one_sentence(command, files):
    rows = command(f"compare --outputs sys/*.de {FILES} --json").rows
    assert [(row["system"], row["cluster"]) for row in rows] == [("copy", 1), ("good", 1), ("middling", 2), ("bad", 3)]
    for row, wrong in zip(rows, (1, 1, 3, 6), strict=True):
        assert (row["segments"], row["editor"], "ter" in row) == (30, "post-editing", False)
        assert row["bleu"] == pytest.approx(sacrebleu.corpus_bleu(spoiled(wrong), [REFERENCES]).score)
        assert row["words_per_hour"] == pytest.approx(3600 * 8 / row["cost"])
    printed = command("report").out.splitlines()
    assert printed[2].split() == ["Cluster", "System", "Forecast", "s", "95%", "Words/h", "Saving", "BLEU", "chrF"]
    assert sum("quickest" in line and "first cluster with good" in line for line in printed) == 1
    assert any("not a measurement" in line for line in printed)
    assert not any("chrF clearly" in line for line in printed)

    command("export --output all.jsonl")
    records = [json.loads(line) for line in Path("all.jsonl").read_text().splitlines()]
    assert sum(one["cost"] for one in records if one["system"] == "bad") / 30 == pytest.approx(rows[-1]["cost"])
    assert command("report --metric ter --json").rows[-1]["ter"] == pytest.approx(100 * 6 / 9)
    assert command("report --baseline bad").out.splitlines()[2].split()[5] == "p"


def test_one_long_cluster_is_not_said_to_hold_equal_systems(command):
    """Each is better than the next on one segment only, and the first than the last on all."""
    right, wrong = REFERENCES[:6], spoiled(5)[:6]
    outputs = {f"s{count}": [*wrong[:count], *right[count:]] for count in range(7)}
    report = mtloop.compare(outputs=outputs, source=SOURCES[:6], reference=right)
    assert (report.rows[-1]["cluster"], report.rows[-1]["cost"] > 1.1 * report.rows[0]["cost"]) == (1, True)
    assert "no gap between neighbours" in (shown := str(report))
    assert "may still differ" in shown
    assert "s0; s1; s2 and 4 others" in command("runs").out


def test_an_output_that_wins_by_saying_less_is_pointed_out():
    outputs = {
        "short": [" ".join(line.split()[:4]) for line in REFERENCES],
        "reordered": [" ".join(reversed(line.split())) for line in REFERENCES],
    }
    shown = str(mtloop.compare(outputs=outputs, limit=6, **TEXTS))
    assert "chrF clearly prefers reordered" in shown
    assert "check that short leaves nothing out" in shown


def test_the_shells_expansion_an_experiment_file_and_the_stored_command_give_the_same(command, files, write):
    write("other", spoiled(3))
    for file in files[:2]:
        Path(file).unlink()
    rows = command("compare --limit 8 --json --outputs", *files[2:], "--source src --reference ref other").rows
    assert rows[0]["system"] == "middling"  # it is the second reference
    toml = [
        'experiment = "compare"',
        'outputs = "sys/*"',
        'source = "src"',
        'reference = ["ref", "other"]',
        "limit = 8",
    ]
    with Store("mtloop.db") as store:
        again = shlex.split(experiment_of(store.run()).command(store.run()))[1:]
    for repeated in (command("run --json", write("ranking.toml", toml)), command(*again, "--json")):
        assert [row | {"run": 1} for row in repeated.rows] == rows


def test_saving_is_against_an_empty_output_and_never_below_nothing():
    outputs = {"empty": [""] * 30, "good": spoiled(1), "junk": ["zzzzzzzz " * 60] * 30}
    report = mtloop.compare(outputs=outputs, limit=5, **TEXTS)
    good, empty, junk = report.rows
    assert good["saving"] == pytest.approx(1 - good["cost"] / empty["cost"])
    assert (empty["saving"], junk["saving"], junk["system"]) == (0, 0, "junk")
    assert "no slower than with empty and junk" in str(report)


def test_a_live_system_works_its_best_way_and_the_slice_is_left_out_for_all(command):
    report = mtloop.compare([Learner(), Filler()], outputs={"file": spoiled(7)}, **TEXTS)
    rows, sliced = {row["system"]: row for row in report.rows}, report.provenance["choice"]["slice"]
    assert report.rows[0] is rows["learner"]
    assert [row["editor"] == "post-editing" for row in (rows["learner"], rows["file"])] == [False, True]
    for row in (rows["learner"], rows["filler"]):
        assert row["tried"][row["editor"]] == pytest.approx(min(row["tried"].values()))
    assert rows["learner"]["bleu"] < rows["file"]["bleu"]  # of the first response, which had no help
    kept = [at for at in range(30) if at + 1 not in sliced]
    assert (len(kept), {row["segments"] for row in report.rows}) == (26, {26})
    assert [[one.segment.position for one in arm] for arm in stored_dialogues()] == [kept] * 3
    assert [(run["dialogues"], run["dialogues_planned"]) for run in mtloop.runs()] == [(78, 78)]

    command("export --format text --output texts")
    assert Path("texts/1-learner.txt").read_text().splitlines() == [spoiled(8)[at] for at in kept]
    for name, positions in (("of-all", range(30)), ("of-kept", kept)):
        Path("scores").write_text("".join(f"{at}\n" for at in positions))
        scored = mtloop.import_scores("scores", report, name=name, system="learner")
        assert scored.rows[0][f"score_{name}"] == pytest.approx(sum(kept) / 26)


def test_a_long_wait_makes_post_editing_the_best_way():
    (row,) = mtloop.compare(Learner(), latency=600, limit=12, **TEXTS).rows
    assert (row["editor"], row["rounds"], row["segments"]) == ("post-editing", 0, 8)


@pytest.mark.parametrize(("settings", "segments"), [({"limit": 1}, 1), ({"limit": 9}, 9), ({"editor": "oracle"}, 30)])
def test_no_segment_is_lost_when_there_are_few_or_the_way_is_given(settings, segments):
    report = mtloop.compare(Learner(), outputs={"file": spoiled(7)}, **settings, **TEXTS)
    assert {(row["segments"], len(row["tried"])) for row in report.rows} == {(segments, 0)}
    assert ("too few segments" in str(report)) == ("limit" in settings)


def test_a_resumed_run_keeps_its_choice_and_ends_as_an_unbroken_one():
    settings = {"outputs": {"file": spoiled(7)}, "latency": 0.1, **TEXTS}
    counting = Learner(stop_after=1000)
    whole = mtloop.compare(counting, db="whole.db", **settings)
    with pytest.raises(KeyboardInterrupt):
        mtloop.compare(Learner(stop_after=1000 - counting.left - 10), **settings)
    partial = mtloop.report()
    assert (len({row["segments"] for row in partial.rows}), partial.finished) == (1, False)
    resumed = mtloop.compare(Learner(stop_after=13), resume=True, **settings)
    figures = [[(row["editor"], row["cost"], row["cluster"]) for row in one.rows] for one in (resumed, whole)]
    assert (resumed.run, figures[0]) == (1, figures[1])


def test_runs_on_the_same_data_make_one_ranking_on_the_segments_that_all_have():
    mtloop.compare(outputs={"bad": spoiled(9)}, limit=12, **TEXTS)
    mtloop.compare(Learner(), limit=12, **TEXTS)
    both = mtloop.report([1, 2])
    assert [(row["run"], row["segments"]) for row in both.rows] == [(2, 8), (1, 8)]
    assert mtloop.report(both).rows == both.rows


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--outputs sys/*.fr", ["sys/*.fr"]),
        ("--outputs sys/* short.de long.de", ["short.de has 29", "long.de has 31", "30 segments"]),
        ("--outputs sys/news.bad.de news.bad.de", ["sys/news.bad.de and news.bad.de", "NAME=FILE"]),
        ("--outputs sys", ["sys is a folder"]),
        ("--outputs r?f", ["r?f", "test set's own"]),
        ("--outputs sys/* --rounds 2", ["--editor"]),
        ("--outputs sys/* --limit 3 4", ["4"]),
        ("", ["--outputs", "--system"]),
    ],
)
def test_bad_input_is_refused_before_any_work(command, files, write, options, named):
    write("short.de", REFERENCES[1:]), write("long.de", [*REFERENCES, "x"]), write("news.bad.de", REFERENCES)
    refusal = command(f"compare {FILES} {options}").refusal
    assert [part for part in named if part not in refusal] == []
    assert not Path("mtloop.db").exists()


def test_an_odd_character_that_all_outputs_copy_is_told_of_once(command, files, write):
    for file in files:
        write(file, [f"{line}\u200b" for line in REFERENCES])
    warnings = command(f"compare --outputs sys/* {FILES} --limit 1").err
    assert (warnings.count("U+200B"), "3 more" in warnings) == (1, True)


def test_a_pattern_passes_over_the_test_sets_own_files(command, files, write):
    outcome = command("compare --outputs sys/* --source src --limit 2 --json --reference", write("sys/ref", REFERENCES))
    assert (len(outcome.rows), "sys/ref" in outcome.err) == (4, True)


@pytest.mark.slow
def test_files_alone_import_nothing_heavy(files):
    heavy = ("torch", "pandas", "scipy", "streamlit", "transformers", "vl_convert", "statsmodels", "sacremoses")
    code = f"import sys, mtloop.cli as cli; print(cli.run(sys.argv[1:]), *(set({heavy}) & set(sys.modules)))"
    words = [sys.executable, "-c", code, "compare", "--outputs", *files, *FILES.split()]
    assert subprocess.run(words, capture_output=True, text=True, check=True).stdout.splitlines()[-1] == "0"
