from support.data_files import Read
from support.timed_files import fields, loaded, phrase_job, phrase_unit, refusal, saved

UNITS = [
    phrase_unit(0, "One dog.", "Ein Hund.", 4000, mt="Eins Hund.", tm="Zwei Hunde."),
    phrase_unit(1, "One cat.", "Eine Katze.", 3000, "tm", mt="Eins Katze.", tm="Zwei Katzen."),
    phrase_unit(2, "One cow.", "Eine Kuh.", 9000, "null", user=8),
    phrase_unit(3, "One hen.", "Ein Huhn.", 2000, "null", mt="Eins Huhn."),
    phrase_unit(4, "X-200", "X-200", 500, "nt"),
]


def test_the_condition_is_where_the_draft_came_from():
    assert fields(loaded(saved("a.mxliff", phrase_job(*UNITS))), "person", "condition", "draft", "ms") == [
        ("marta", "mt", "Eins Hund.", 4000),
        ("marta", "tm", "Zwei Katzen.", 3000),
        ("jonas", "scratch", "", 9000),
        ("marta", "mt", "Eins Huhn.", 2000),
        ("marta", "nt", None, 500),
    ]


def test_an_engine_that_is_named_for_the_file_gets_no_credit_for_the_memory():
    found = loaded(saved("deepl.mxliff", phrase_job(*UNITS)), name_pattern="{condition}")
    assert [one.condition for one in found.timings] == ["deepl", "tm", "scratch", "deepl", "nt"]


def test_a_file_without_machine_drafts_is_all_the_named_engines_with_a_warning():
    found = loaded(saved("deepl.mxliff", phrase_job(*UNITS[1:3])), name_pattern="{condition}")
    assert found.tasks == {"deepl": "post-edit"}
    assert "times without a draft" in found.files[0].file.warnings()[0]


def test_texts_and_languages_are_read_as_in_a_test_set():
    unit = phrase_unit(0, "Press {1>OK<1} {2} now.", "Aperte {1>OK<1}.", 800, mt="{b>Pressione<b} OK.")
    name = saved("a.mxliff", phrase_job(unit, target="pt_br"))
    found = loaded(name)
    assert fields(found, "source", "final", "draft") == Read(name, pair="en-pt").triples
    assert (str(found.pair), fields(found, "source", "words")) == ("en-pt", [("Press OK now.", 3)])
    assert str(loaded(name, pair="en-pt-BR").pair) == "en-pt-BR"
    assert "give --pair en-pt-BR" in refusal(name, pair="en-pt-PT")


def test_a_file_in_other_languages_than_the_first_is_refused():
    names = saved("a.mxliff", phrase_job(*UNITS)), saved("b.mxliff", phrase_job(*UNITS, target="fr"))
    assert refusal(*names).startswith("b.mxliff is declared as en-fr")


def test_units_without_a_time_or_a_translation_are_counted():
    others = phrase_unit(5, "a", "b", None), phrase_unit(6, "a", "b", 0), phrase_unit(7, "a", "", 50)
    found = loaded(saved("a.mxliff", phrase_job(UNITS[0], *others)))
    assert found.left_out == {"without a time": 1, "with a time of 0": 1, "without a translation": 1}


def test_a_later_export_of_a_job_takes_the_place_of_an_earlier_one():
    later = phrase_unit(0, "One dog.", "Ein Köter.", 6000, mt="Eins Hund.")
    names = saved("a.mxliff", phrase_job(*UNITS[:2])), saved("b.mxliff", phrase_job(later, UNITS[1]))
    for order in (names, names[::-1]):
        assert fields(loaded(*order), "final", "ms") == [("Ein Köter.", 6000), ("Eine Katze.", 3000)]


def test_a_sentence_that_a_job_repeats_counts_each_time():
    found = loaded(saved("a.mxliff", phrase_job(*(phrase_unit(at, "Yes.", "Ja.", 900, mt="Ja.") for at in (0, 1)))))
    assert fields(found, "sentence", "ms") == [(0, 900), (1, 900)]


def test_a_time_that_is_no_number_is_refused():
    assert "unit 1 (id job:0) of a.mxliff" in refusal(saved("a.mxliff", phrase_job(phrase_unit(0, "a", "b", "soon"))))
