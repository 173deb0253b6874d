import json
import shlex
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
import sacrebleu
from support.data_files import Read, tmx, unit, xliff
from support.scripted import Filler, stored_dialogues
from support.studying import SCRATCH, study_file

import mtloop
from mtloop import InputError
from mtloop.catalogue import experiment_of
from mtloop.harness.data.testset import read_texts
from mtloop.harness.store.runs import Store
from mtloop.studies.design.study_file import read_study

SOURCES = ["The dog barks.", "It rains today.", "We are at home."]
REFERENCES = ["Der Hund bellt.", "Heute regnet es.", "Wir sind zu Hause."]
DRAFTS = ["Der Hund schreit.", "Es regnet heute.", "Wir sind zu Hause."]


def table(name="set.tsv", **columns):
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    Path(name).write_text("".join("\t".join(row) + "\n" for row in rows))
    return name


def figures(report):
    return [{key: row[key] for key in ("system", "bleu", "chrf", "ter", "cost", "kept")} for row in report.rows]


@pytest.mark.parametrize("experiment", ["constraints", "simulate", "replay"])
def test_one_file_gives_what_separate_ones_do(experiment):
    drafts = {} if experiment == "constraints" else {"draft": DRAFTS}
    separate = getattr(mtloop, experiment)(Filler(), SOURCES, REFERENCES, **drafts)
    together = getattr(mtloop, experiment)(Filler(), data=table(en=SOURCES, mt=DRAFTS, de=REFERENCES))
    assert figures(together) == figures(separate)
    assert len(mtloop.report([1, 2]).rows) == 2 * len(separate.rows)  # so the data counts as the same


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("varying", [False, True])
def test_further_references_count_as_in_sacrebleu(seed, varying, write):
    chance = Random(seed)
    ours, first, second = ([" ".join(chance.choices("abcd", k=chance.randint(5, 12))) for _ in range(9)] for _ in "123")
    second[4] = "" if varying else second[4]
    data = table(source=["s"] * 9, reference=first, ref2=second, document=["one"] * 4 + ["two"] * 5)
    reports = mtloop.simulate(f"outputs:file={write('ours', ours)}", data=data), mtloop.score(ours, data=data)
    metrics = {"bleu": sacrebleu.BLEU(), "chrf": sacrebleu.CHRF(), "ter": sacrebleu.TER(case_sensitive=True)}
    for name, metric in metrics.items():
        theirs = metric.corpus_score(ours, [first, [line or None for line in second]]).score
        for report in reports:
            assert report.rows[0][name] == pytest.approx(theirs)
            assert report.signatures[name].endswith(f"|{metric.get_signature()}")
    last = stored_dialogues()[0][-1]
    assert (last.segment.document, last.segment.other_references) == ("two", (second[-1],))
    assert last.closing.text == first[-1]


def test_the_repeating_command_names_the_data(command, write):
    data = table(a=SOURCES, b=REFERENCES)
    first = command(
        f"replay --system draft --data {data} --column source=a --column reference=b --json --draft",
        write("mt", DRAFTS),
    )
    with Store("mtloop.db") as store:
        words = shlex.split(experiment_of(store.run()).command(store.run()))[1:]
    assert command(*words, "--json").rows[0]["ter"] == first.rows[0]["ter"] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("simulate --system draft", "give --source and --reference, or --data"),
        ("simulate --system draft --data set.tsv --source lines", "one or the other"),
        ("simulate --system draft --source lines --reference lines --column source=1", "column of --data"),
        ("simulate --system draft --data set.tsv", "works on drafts"),
        ("replay --system draft --data set.tsv", "needs drafts"),
        ("replay --system draft --data set.tsv --draft lines", "lines has 2 lines, and the data 3 segments"),
        ("score --hypothesis lines --data set.tsv --limit 1", "lines has 2 lines, and the data 3 segments"),
        ("simulate --system outputs:file=lines --data set.tsv", "lines has 2 lines, and the data 3 segments"),
        ("simulate --system outputs:file=lines --data set.tsv --limit 1", "lines has 2 lines"),
        ("simulate --system outputs:file=absent --data set.tsv", "Cannot read absent"),
        ("simulate --system outputs:file=lines --data sources.tsv", "no references"),
        ("simulate --system outputs:file=lines --source set.sgm --reference set.sgm", "give it as --data"),
    ],
)
def test_refusals(command, write, arguments, message):
    table(source=SOURCES, reference=REFERENCES)
    table("sources.tsv", id="123", source=SOURCES)
    write("lines", ["a", "b"])
    write("set.sgm", ['<srcset setid="x">', "</srcset>"])
    assert message in command(arguments).refusal
    assert not Path("mtloop.db").exists()


@pytest.mark.parametrize(("lines", "limit"), [(DRAFTS, None), (DRAFTS, 2), (DRAFTS[:2], 2), ([*DRAFTS[:2], ""], None)])
@pytest.mark.parametrize("batch", [1, 3])
def test_outputs_score_as_their_file_does_and_claim_no_time(write, lines, limit, batch):
    [row] = mtloop.simulate(f"outputs:file={write('mt', lines)}", SOURCES, REFERENCES, limit=limit, batch=batch).rows
    [scored] = mtloop.score(lines[:limit], REFERENCES[:limit]).rows
    assert (row["ter"], row["failed"], row["ms_first"]) == (scored["ter"], 0, None)


def test_a_study_takes_data_and_makes_a_block_of_each_document():
    table(source=SOURCES, mt=DRAFTS, document=["a", "b", "b"])
    file = study_file([SCRATCH, {"name": "pe", "task": "post-edit", "system": "draft"}])
    file.write_text(
        file.read_text().replace('source = "text.en"\nreference = "text.de"\nblock_size = 1', 'data = "set.tsv"')
    )
    design, segments = read_study(file)
    assert design.blocks == ((0,), (1, 2))
    assert [segment.draft for segment in segments] == DRAFTS
    Path("set.tsv").write_text(Path(table(source=SOURCES, document=["a", "b", "b"])).read_text())
    with pytest.raises(InputError, match=r"texts\[1\].draft: it is missing"):
        read_study(file)


def test_exports_carry_documents_and_references(command):
    mtloop.simulate(Filler(), data=table(source=SOURCES, reference=REFERENCES, ref2=DRAFTS, doc="aab"))
    last = json.loads(command("export").out.splitlines()[-1])
    assert (last["document"], last["other_references"], last["ter_words"]) == ("b", [DRAFTS[-1]], 4)


def read_segments(*given):
    return read_texts(*given).segments


@pytest.mark.parametrize("limit", [None, 5])
def test_unequal_files_are_refused_with_names_and_counts(write, limit):
    with pytest.raises(InputError, match=r"a\.en has 1,997 and a\.de has 1,996"):
        read_segments(write("a.en", ["x"] * 1997), write("a.de", ["y"] * 1996), None, "utf-8", limit)


def test_empty_lines_at_the_end_are_no_segments(write):
    segments = read_segments(write("s", ["a", "", "b", "", ""]), write("r", ["c", "d", "e", ""]), None, "utf-8")
    assert [(one.source, one.reference) for one in segments] == [("a", "c"), ("", "d"), ("b", "e")]


def test_a_corpus_without_text_is_refused(write):
    with pytest.raises(InputError, match="no text in s"):
        read_segments(write("s", []), write("r", [""]), None, "utf-8")


@pytest.mark.slow
@pytest.mark.data
def test_real_training_text_stays_aligned(data):
    folder = data / "news" / "en-de"
    assert len(read_segments(folder / "train.en.gz", folder / "train.de.gz", None, "utf-8")) == 32_892


@pytest.mark.parametrize("side", range(3))
def test_decomposed_accents_are_kept_and_warned_of_once(side, caplog):
    sides = [["eins", "Gr\u00fc\u00dfe", "sch\u00f6n"] for _ in range(3)]
    read_segments(*sides, "utf-8")
    assert not caplog.messages
    sides[side] = ["eins", "Gru\u0308\u00dfe", "scho\u0308n"]
    segments = read_segments(*sides, "utf-8")
    assert [(one.source, one.reference, one.draft) for one in segments] == list(zip(*sides, strict=True))
    [warning] = caplog.messages
    assert f"Line 2 of the {('source', 'reference', 'draft')[side]} " in warning


@pytest.mark.parametrize(
    "reference", [[[["nested"]]], ["one", ["two"]], {"one": 1}, {"one"}, [float("nan")], [None], [b"bytes"], None, 7]
)
def test_lines_that_are_not_text_are_refused(reference):
    with pytest.raises(InputError, match="reference"):
        read_segments(["one"], reference, None, "utf-8")


WRITTEN = ["Der Hund bellt heute sehr laut.", "Die Katze schläft auf dem Sofa."]
FIRST = ["Der Hund bellt heute laut.", "Eine Katze liegt auf der Couch."]
SECOND = ["Heute bellt der Köter sehr laut.", "Die Katze schläft auf dem Sofa."]


def assert_scored_as_by_sacrebleu(row, *references):
    metrics = {"bleu": sacrebleu.BLEU(), "chrf": sacrebleu.CHRF(), "ter": sacrebleu.TER(case_sensitive=True)}
    for name, metric in metrics.items():
        assert row[name] == pytest.approx(metric.corpus_score(WRITTEN, references).score, abs=0.01)


@pytest.fixture
def two_references(write):
    for name, lines in {"src": ["Dog.", "Cat."], "hyp": WRITTEN, "one": FIRST, "two": SECOND}.items():
        write(name, lines)


@pytest.mark.parametrize(
    "words",
    [
        "score --hypothesis hyp",
        "replay --system draft --source src --draft hyp",
        "simulate --system outputs:file=hyp --source src",
        "constraints --system outputs:file=hyp --source src",
    ],
)
def test_every_reference_file_counts(command, two_references, words):
    result = command(words, "--reference one --reference two --json").json
    assert result["settings"]["reference"] == "one and two"
    assert_scored_as_by_sacrebleu(result["rows"][0], FIRST, SECOND)


@pytest.mark.parametrize("given", [[FIRST, SECOND], (Path("one"), Path("two")), [Path("one"), pd.Series(SECOND)]])
def test_several_references_from_python(two_references, given):
    assert_scored_as_by_sacrebleu(mtloop.score(WRITTEN, given).rows[0], FIRST, SECOND)


def test_an_experiment_files_references_are_files_beside_it(command, two_references, monkeypatch):
    Path("a.toml").write_text(
        'experiment = "replay"\nsystems = ["draft"]\nsource = "src"\ndraft = "hyp"\nreference = ["one", "two"]'
    )
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert_scored_as_by_sacrebleu(command("run ../a.toml --json").rows[0], FIRST, SECOND)


def test_a_short_second_reference_is_named():
    with pytest.raises(InputError, match="the reference 2 has 1"):
        mtloop.score(WRITTEN, [FIRST, SECOND[:1]])


@pytest.mark.parametrize("kind", [np.array, tuple, iter, lambda lines: pd.Series(lines, index=[7, 3], dtype="string")])
def test_lines_may_be_a_column_or_an_array(kind):
    assert_scored_as_by_sacrebleu(mtloop.score(kind(WRITTEN), kind(FIRST)).rows[0], FIRST)
    sides = {"source": ["Dog.", "Cat."], "reference": FIRST, "draft": WRITTEN}
    for experiment in (mtloop.replay, mtloop.simulate):
        report = experiment("draft", **{role: kind(lines) for role, lines in sides.items()})
        assert_scored_as_by_sacrebleu(report.rows[0], FIRST)


@pytest.mark.parametrize("table", [pd.DataFrame({"a": FIRST, "b": SECOND}), np.array([FIRST, SECOND])])
def test_a_whole_table_is_not_taken_for_lines(table):
    with pytest.raises(InputError, match="give a path or a list of lines"):
        mtloop.score(WRITTEN, table)


@pytest.mark.parametrize("own_line", [[], ["CANARY GUID 1"]])
def test_a_canary_is_not_scored_whether_or_not_it_was_translated(command, write, own_line):
    rows = zip(["CANARY GUID 1", "Dog.", "Cat."], ["CANARY GUID 1", *FIRST], strict=True)
    write("a.jsonl", [json.dumps({"source": source, "target": target}) for source, target in rows])
    write("hyp", own_line + WRITTEN)
    assert_scored_as_by_sacrebleu(command("score --hypothesis hyp --data a.jsonl --json").rows[0], FIRST)
    assert_scored_as_by_sacrebleu(command("simulate --system outputs:file=hyp --data a.jsonl --json").rows[0], FIRST)


@pytest.mark.parametrize("lines", [["CANARY GUID 1", "Hund", ""], ["Hund", ""], ["Hund", "", ""]])
def test_an_empty_last_translation_does_not_shift_the_lines_after_a_canary(command, write, lines):
    rows = zip(["CANARY GUID 1", "Dog", "Cat"], ["CANARY GUID 1", "Hund", "Katze"], strict=True)
    write("a.jsonl", [json.dumps({"source": source, "target": target}) for source, target in rows])
    write("hyp", lines)
    for scoring in ("score --hypothesis hyp", "simulate --system outputs:file=hyp"):
        assert command(scoring, "--data a.jsonl --json").rows[0]["ter"] == 50


def test_dropped_codes_and_canaries_are_counted_by_data_show_and_study_create(command):
    Path("a.xlf").write_text(
        xliff(unit("canary GUID 1", "x") + unit('Hi <x id="1"/>, <g>you</g>', 'Hallo <x id="1"/>'))
    )
    shown = command("data show a.xlf").out
    assert "Skipped 1 holding a canary string" in shown
    assert "Left out 3 inline codes" in shown
    assert command("data show a.xlf --json").json["settings"]["dropped_codes"] == 3
    created = command("study create", study_file([SCRATCH], 2, tables=[("texts", {"data": "a.xlf"})]))
    assert created.status == 0, created.err
    assert "canary string (1, " in created.err
    assert "placeholders (3, the first at unit 2" in created.err
    assert Read("a.tmx", tmx([("en", "<hi>a</hi>"), ("de", "b<ph/>"), ("fr", "c<ph/>")])).dropped_codes == 2
