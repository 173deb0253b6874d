"""The commands, on the real model and the shipped weights."""

from pathlib import Path

import pytest

import mtloop
from mtloop.api.experiments import SAMPLE

FILES = ("--source", SAMPLE / "sample.en", "--reference", SAMPLE / "sample.de")
VARYING = {"run", "ms_median", "ms_p95", "ms_first", "curve", "intervals", "p"}


def narrow(*kinds):
    """A beam of 2 is searched as any other is, in less time. The demo has the default."""
    return [f"{kind}:beam=2,name={kind}" for kind in kinds]


def as_options(systems):
    return [f"--system={system}" for system in systems]


def timeless(rows):
    return [{key: value for key, value in row.items() if key not in VARYING} for row in rows]


@pytest.mark.slow
@pytest.mark.usefixtures("loaded_model")
def test_demo_compares_five_systems_and_says_what_next(command):
    outcome = command("demo --limit 2")
    assert outcome.status == 0
    for expected in ("transformer", "prefix", "lcd", "bitiimt", "infill", "model-written", "mtloop report 1"):
        assert expected in outcome.out
    assert command("report 1").out in outcome.out
    ranking = outcome.out.partition("ranked by forecast seconds")[2]
    assert all(f"{row['cost']:.1f}" in ranking for row in command("report 1 --cost seconds --json").rows)
    assert [(row["run"], row["finished"], row["dialogues"]) for row in command("runs --json").rows] == [(1, True, 10)]


@pytest.mark.slow
@pytest.mark.usefixtures("loaded_model")
def test_constraints(command):
    systems = narrow("transformer", "lcd", "bitiimt")
    rows = command("constraints --limit 3 --batch 3 --json", *as_options(systems), *FILES).rows
    found = {(row["system"], row["constraints"]): row for row in rows}
    assert list(found) == [("transformer", 0), *((kind, count) for kind in ("lcd", "bitiimt") for count in range(6))]
    assert {(row["kept"], row["failed"], row["segments"], row["ms_median"]) for row in rows} == {(1, 0, 3, None)}
    assert found["lcd", 0]["bleu"] == found["transformer", 0]["bleu"]
    assert found["bitiimt", 5]["bleu"] > found["bitiimt", 0]["bleu"]


@pytest.mark.slow
@pytest.mark.usefixtures("loaded_model")
def test_simulate_gives_the_same_rows_from_python_in_a_batch_and_in_a_report(command):
    systems = narrow("transformer", "bitiimt")
    printed = command("simulate --limit 3 --rounds 2 --json", *as_options(systems), *FILES).json
    called = mtloop.simulate(systems, SAMPLE / "sample.en", SAMPLE / "sample.de", limit=3, rounds=2, batch=3)
    assert timeless(called.rows) == timeless(printed["rows"])
    assert command("report 1 --json").json == printed
    plain, interactive = printed["rows"]
    assert (plain["rounds"], plain["cost"], plain["ms_median"]) == (0, plain["post_editing_cost"], None)
    assert [point["round"] for point in interactive["curve"]] == [0, 1, 2]
    assert interactive["ms_median"] > 0


@pytest.fixture
def triplets(write):
    return (
        *("--source", write("s", ["The house is old.", "It is raining today."])),
        *("--draft", write("d", ["Das Haus ist neu.", "Es regnet heute."])),
        *("--reference", write("r", ["Das Haus ist alt.", "Es regnet heute."])),
    )


@pytest.mark.slow
@pytest.mark.usefixtures("loaded_model")
def test_replay_says_what_each_system_was_given(command, triplets):
    rows = command("replay --system ape --system bitiimt --json", *triplets).rows
    assert [(row["system"], row["given"]) for row in rows] == [
        ("ape", "draft"),
        ("bitiimt", "typed words"),
        ("draft", "draft"),
    ]
    assert rows[0]["group"] == rows[2]["group"] != rows[1]["group"]
    assert (rows[2]["modified"], rows[2]["ter"], rows[1]["templates_empty"]) == (0, pytest.approx(100 / 7), 1)
    assert "typed words" in command("report").out


@pytest.mark.slow
@pytest.mark.usefixtures("loaded_model")
def test_simulate_puts_drafts_on_the_same_scale(command, triplets):
    rows = command("simulate --system ape --system lcd --json", *triplets).rows
    assert [row["system"] for row in rows] == ["ape", "lcd", "draft"]
    assert rows[2]["cost"] == (1 + len("alt")) / 2


@pytest.mark.slow
@pytest.mark.usefixtures("loaded_model")
@pytest.mark.data
def test_the_shipped_post_editor_hands_back_tokenized_drafts_untouched_past_its_margin(command, data):
    dev = data / "ape/wiki21-en-de/dev"
    files = ("--source", f"{dev}.src", "--draft", f"{dev}.mt", "--reference", f"{dev}.pe")
    ape, draft = command("replay --system ape:margin=999 --tokenized --limit 40 --batch 40 --json", *files).rows
    assert (ape["modified"], ape["ter"], ape["bleu"]) == (0, draft["ter"], draft["bleu"])


@pytest.mark.slow
@pytest.mark.usefixtures("loaded_model")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--system lcdd", "lcdd"),
        ("--system lcd:bean=3", "bean"),
        ("--system lcd:beam=0", "beam"),
        ("--system lcd:order=sideways", "order"),
        ("--system lcd --pair en-ja", "en-ja"),
        ("--system bitiimt --pair en-ro", "ships for en-de, en-fr"),
        ("--system lcd --pair english", "english"),
        ("--system lcd --system bitiimt:model=nowhere", "nowhere"),
        ("--system ape", "--draft"),
        ("--system lcd --rounds -1", "rounds"),
        ("--system lcd --limit 0", "limit"),
        ("--system lcd --device tpu", "tpu"),
        ("--system lcd --baseline prefix", "prefix"),
        ("--system lcd --colour", "--colour"),
        ("", "--system"),
    ],
)
def test_bad_options_get_one_sentence_and_leave_no_run(command, options, cause):
    assert cause in command("simulate", options, *FILES).refusal
    assert not Path("mtloop.db").exists()
