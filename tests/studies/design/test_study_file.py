from pathlib import Path

import pytest
from support.studying import POST_EDIT, SCRATCH, study_file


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


def test_a_key_in_the_wrong_place_is_told_where_it_belongs(command):
    file = study_file([SCRATCH | {"precision": "int8", "block_size": 2, "tm": "a"}], glossary="terms.csv")
    refusal = command("study create", file).refusal
    assert "conditions[1].precision: it belongs at the top of the file" in refusal
    assert "conditions[1].block_size: it belongs under [[texts]]" in refusal
    assert " glossary: it belongs under [[conditions]]" in refusal
    assert "conditions[1].tm: there is no such key" in refusal


@pytest.mark.parametrize(
    ("content", "key"), [(b'<?xml version="1.0"?>\n<xliff version="1.2">\n', "data"), (b"K\xf6ter\n", "encoding")]
)
def test_a_remedy_names_a_key_and_no_option(command, content, key):
    file = study_file([SCRATCH])
    Path("text.en").write_bytes(content)
    refusal = command("study create", file).refusal
    assert f"the key {key}" in refusal
    assert "--" not in refusal
