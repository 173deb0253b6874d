import shutil
from pathlib import Path

import pytest
from support.scripted import Filler

import mtloop

CLEAN = "segment,system,score\n1,a,0.5\n2,a,1.5\n1,b,4\n2,b,\n"


def simulate(db):
    mtloop.simulate([Filler(name="a"), Filler(name="b")], ["One.", "Two."], ["Eins.", "Zwei."], db=db)


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    simulate(path := tmp_path_factory.mktemp("scored") / "mtloop.db")
    return path


@pytest.fixture(autouse=True)
def run(in_scratch_folder, kind_of_store, database, request):
    if "postgresql" in request.node.name:
        simulate("mtloop.db")
    else:
        shutil.copy(database, "mtloop.db")


def imported():
    return [(row.get("score_score"), row.get("scored_score")) for row in mtloop.report().rows]


@pytest.mark.also_on_postgresql
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.upper().replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        "Ratings, second round\n\n" + CLEAN.replace("\n", ",,\n,,,\n"),
        CLEAN.replace(",", ", "),
        'Score,Note,System,Segment\n"0,5","two\nlines",a,1\n1.5e0,5" long,a,2.0\n4,,b,1\n',
        '{"segment": 1, "system": "a", "score": 0.5}\n\n{"segment": 2, "system": "a", "score": 1.5}\n'
        '{"segment": 1, "system": "b", "score": 4}\n{"segment": 2, "system": "b", "score": null}',
    ],
)
def test_a_file_as_people_save_it_gives_the_same_scores(command, content):
    Path("scores.csv").write_bytes(content.encode())
    assert command("import scores scores.csv --json").rows[0]["scores"] == 3
    assert imported() == [(1, 2), (4, 1)]


@pytest.mark.also_on_postgresql
def test_bare_numbers_are_one_for_each_segment_and_a_second_import_replaces_them(command, write):
    assert "give --system" in command("import scores", write("comet.txt", [0.5, 0.7])).refusal
    assert command("import scores comet.txt --system b --json").rows[0]["replaced"] == 0
    assert command("import scores --system b --json", write("comet.txt", ["1e-1", 0.3])).rows[0]["replaced"] == 2
    assert imported() == [(None, 0), (pytest.approx(0.2), 2)]


@pytest.mark.also_on_postgresql
@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CLEAN + "1,a,3\n", "Line 6 of scores.csv scores a text for the second time"),
        (CLEAN + "0,a,3\n", "count segments from 1"),
        (CLEAN + "2,b,good\n", "'good'"),
        (CLEAN + "2,b,nan\n", "'nan'"),
        (CLEAN + '2,b,"1,000"\n', "'1,000'"),
        (CLEAN + "2,b,4,5\n", "more cells"),
        (CLEAN + '2,"b,4\n1,b,3\n', "quotes"),
        (CLEAN.replace("score", "comet"), "--column"),
        (CLEAN.replace("system", "score"), "two columns"),
        (CLEAN.replace("segment", "id"), "no column item or segment"),
        ("item,score\nbcd,1\n", "'bcd'"),
        ("0.5\n", "1 lines, and run 1 has 2"),
        ('{"segment": ' + "[" * 100_000, "not a JSON object"),
        ('[\n  {\n    "segment": 1, "score": 2\n  }\n]', "not JSON Lines"),
        ('[{"item": "a", "score": 2}]', "not JSON Lines"),
        ('# Ratings\n{"segment": 1, "score": 2}', "not JSON Lines"),
        ("", "scores.csv is empty"),
        ("\n \n", "scores.csv is empty"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_whole(command, content, said):
    Path("scores.csv").write_text(content)
    assert said in command("import scores scores.csv").refusal
    assert imported() == [(None, None)] * 2
