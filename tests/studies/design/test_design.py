from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.studying import INTERACTIVE, POST_EDIT, SCRATCH, study_file

from mtloop.studies.design.assignment import assigned, imbalances


@given(st.integers(1, 7), st.integers(1, 3), st.integers(1, 3), st.integers(0, 99))
def test_full_squares_balance_blocks_positions_and_what_follows_what(conditions, cycles, replicates, seed):
    people, blocks = conditions * (1 + conditions % 2) * replicates, conditions * cycles
    plans = [assigned(slot, conditions, blocks, seed) for slot in range(people)]
    assert all(sorted(block for block, _ in plan) == list(range(blocks)) for plan in plans)
    orders = [[condition for _, condition in plan] for plan in plans]
    for pairs, kinds in (
        ([turn for plan in plans for turn in plan], blocks * conditions),
        ([turn for order in orders for turn in enumerate(order)], blocks * conditions),
        ([(person, one) for person, order in enumerate(orders) for one in order], people * conditions),
        ([two for order in orders for two in pairwise(order) if two[0] != two[1]], conditions * (conditions - 1)),
    ):
        counts = Counter(pairs)
        assert len(counts) == kinds
        assert len(set(counts.values())) <= 1
    assert not list(imbalances(range(people), conditions, [[0]] * blocks))


def test_the_seed_decides_the_assignment():
    assert len({tuple(assigned(0, 4, 4, seed)) for seed in range(20)}) > 5


@pytest.mark.also_on_postgresql
@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ({"participants": 4}, "4 participants cannot balance blocks and positions over 3 conditions: 6 can"),
        ({"participants": 3}, "not which condition follows which"),
        ({"participants": 6, "segments": 4, "block_size": 1}, "4 blocks for 3 conditions"),
        ({"participants": 6, "segments": 5, "block_size": 2}, "Blocks have 1 to 2 segments"),
    ],
)
def test_what_cannot_balance_gets_a_warning(command, keys, warning):
    created = command("study create", study_file([SCRATCH, POST_EDIT, INTERACTIVE], **{"segments": 6} | keys))
    assert (created.status, created.err.count("Warning")) == (0, 1)
    assert warning in created.err


def test_the_sample_study_is_fully_balanced(command):
    command("study init trial")
    assert "already there" in command("study init trial").refusal
    created = command("study create trial/study.toml --json")
    assert "Warning" not in created.err
    for key, each in (("segment", 2), ("position", 2), ("participant", 4)):
        assert set(Counter((row[key], row["condition"]) for row in created.rows).values()) == {each}
    assert len({(row["participant"], row["segment"]) for row in created.rows}) == len(created.rows) == 6 * 12
    stored = b"".join(path.read_bytes() for path in Path().glob("mtloop.db*"))
    assert not [row for row in created.rows if row["link"].rpartition("/")[2].encode() in stored]


@pytest.mark.also_on_postgresql
def test_people_added_later_get_what_they_would_have_got_at_once_and_fill_gaps_first(command):
    def plans(rows):
        return [(row["condition"], row["segment"], row["position"]) for row in rows]

    conditions = [SCRATCH, POST_EDIT, INTERACTIVE]
    at_once = command("study create --json --db once.db", study_file(conditions, 6, participants=7)).rows
    first = command("study create --json", study_file(conditions, 6, participants=2)).rows
    assert plans(first + command("study add 4 --json").rows) == plans(at_once[:36])
    assert command("study withdraw p02").status == 0
    added = command("study add 2 --json").rows
    assert plans(added) == plans(at_once[6:12] + at_once[36:])
    assert {row["participant"] for row in added} == {"P07", "P08"}


@pytest.mark.also_on_postgresql
def test_all_mistakes_are_reported_by_key_at_once(command):
    conditions = [
        {"name": "a", "task": "postedit"},
        {"name": "b", "task": "interactive", "system": "draft"},
        {"name": "b", "task": "interactive", "system": "bitimt"},
        {"name": "c", "task": "post-edit"},
    ]
    tables = [("texts", {"source": "nowhere.en"}), ("questions", {"id": "q", "when": "later", "txet": "?"})]
    refusal = command(
        "study create", study_file(conditions, 4, tables=tables, participants=0, sede=1, pair="x")
    ).refusal
    keys = ["participants", "sede", "pair", "conditions[1].task", "conditions[2].system", "conditions[3].name"]
    keys += ["conditions[3].system", "conditions[4]", "texts[2]", "texts[1].draft", "texts[2].draft"]
    keys += ["questions[1].when", "questions[1].txet", "questions[1].text"]
    assert not [key for key in keys if f" {key}: " not in refusal]
    assert f"{len(keys)} mistakes" in refusal
    assert not Path("mtloop.db").exists()


@pytest.mark.also_on_postgresql
@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"title = \n", "line 1"),
        (b"a = " + b"[" * 5000, "Cannot read"),
        (b"title = '\xe4'", "UTF-8"),
        (b"#" * 1_000_001, "1,000,000 bytes"),
        (b"[texts]\nsource = 'a'", "[[texts]]"),
        (b"", "consent: it is missing"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_study_is_refused(command, content, said):
    Path("study.toml").write_bytes(content)
    assert said in command("study create study.toml").refusal


@pytest.mark.also_on_postgresql
def test_too_few_blocks_and_misaligned_texts_are_refused(command):
    assert "2 conditions need as many blocks" in command("study create", study_file([SCRATCH, POST_EDIT], 2, 2)).refusal
    Path("text.de").write_text("Eins.\n")
    assert "text.en has 2 and text.de has 1" in command("study create study.toml").refusal


@pytest.mark.also_on_postgresql
def test_files_as_windows_saves_them_give_the_same_study(command):
    clean = command("study create --json", study_file([SCRATCH, POST_EDIT], 4)).json["settings"]
    for path in map(Path, ("study.toml", "text.en", "text.de")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n\r\n")
    assert command("study create study.toml --json").json["settings"] == clean
    assert "name one with --run" in command("study withdraw P01").refusal


@pytest.mark.also_on_postgresql
def test_an_empty_line_keeps_its_number_and_is_given_to_nobody(command):
    file = study_file([SCRATCH], 3)
    Path("text.en").write_text("One.\n\nThree.\n")
    assert [row["segment"] for row in command("study create --json", file).rows] == [1, 3]
