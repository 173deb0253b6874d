import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.timed_files import HEADER, ROWS, fields, loaded, refusal, saved

COUNTS = "person,segment,condition,words,seconds"


def test_times_that_are_no_measurement_are_left_out_and_counted():
    times = ["0", "-4", "", "NA", "86400.001", "inf", "86400", "0.001"]
    found = loaded(saved("t.csv", COUNTS, *(f"a,{at},x,3,{time}" for at, time in enumerate(times)), "a,9,x,0,5"))
    assert fields(found, "ms") == [(86_400_000,), (1,)]
    assert found.left_out == {
        "with a time of 0": 1,
        "with a negative time": 1,
        "without a time": 2,
        "with a time of over 24 hours": 2,
        "without source words": 1,
    }


def test_a_second_visit_adds_its_time_and_an_exact_repeat_does_not():
    again = "Marta,1,scratch,The dog barks.,,Der Hund bellt laut.,5"
    found = loaded(saved("t.csv", HEADER, ROWS[0], ROWS[0], again))
    assert fields(found, "ms", "words", "final") == [(35_000, 3, "Der Hund bellt laut.")]
    assert (found.left_out, list(found.merged.values())) == ({"repeating an earlier row exactly": 1}, [1])


def test_visits_that_add_up_to_over_a_day_are_left_out():
    found = loaded(saved("t.csv", COUNTS, "a,1,x,3,50000", "a,1,x,3,50001", "a,2,x,3,5"))
    assert (fields(found, "ms"), found.left_out) == ([(5000,)], {"with a time of over 24 hours": 1})


def test_rows_without_any_id_are_each_a_sentence():
    found = loaded(saved("t.csv", "person,words,seconds", "a,3,5", "a,3,5", "b,3,5"))
    assert (fields(found, "sentence"), found.tasks) == ([(0,), (1,), (2,)], {"all": "post-edit"})


def test_a_sentence_is_shared_across_people_and_conditions():
    found = loaded(saved("t.csv", HEADER, *ROWS))
    assert fields(found, "sentence") == [(0,), (1,), (0,), (1,)]


def test_names_become_codes_in_their_order_and_letter_case_is_ignored():
    name = saved("t.csv", COUNTS, "T10,1,DeepL,3,5", "T2,1,deepl,3,5", "t10,2,DeepL,3,5")
    found = loaded(name, keep_names=False)
    assert fields(found, "person", "condition") == [("P02", "DeepL"), ("P01", "DeepL"), ("P02", "DeepL")]
    assert list(found.merged.values()) == [2]


def test_files_of_one_name_in_two_folders_are_two_people():
    names = [saved(f"{folder}/log.csv", "segment,words,seconds", f"1,3,{len(folder)}") for folder in ("al", "bea")]
    assert len(loaded(*names).people) == 2


def test_scratch_is_known_by_its_drafts_or_else_by_its_name():
    texts = saved("a.csv", HEADER, "a,1,control,x,,y,3", "a,2,human,x,z,y,3", "a,3,Scratch,x,unseen,y,3")
    assert loaded(texts).tasks == {"control": "scratch", "human": "post-edit", "Scratch": "scratch"}
    assert fields(loaded(texts), "draft") == [("",), ("z",), ("",)]
    withheld = loaded(saved("b.csv", HEADER, "a,1,ht,x,,y,3", "a,2,mt1,x,,y,3"))
    assert (withheld.tasks, fields(withheld, "draft")) == ({"ht": "scratch", "mt1": "post-edit"}, [("",), (None,)])


def test_a_text_that_is_too_long_to_compare_keeps_its_time():
    found = loaded(saved("t.csv", HEADER, f"a,1,x,source,draft,{'word ' * 3000},3"))
    assert fields(found, "ms", "final") == [(3000, None)]


def test_a_column_of_ids_is_refused_as_the_condition():
    assert "101 names as the condition" in refusal(saved("t.csv", COUNTS, *(f"a,1,c{at},3,5" for at in range(101))))


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.tuples(*[st.integers(0, 2)] * 3, st.integers(-2, 9))), st.randoms())
def test_each_row_is_accounted_for_however_the_rows_are_split_and_repeated(rows, chance):
    rows = sorted(rows | {(0, 0, 0, 1)})
    lines = [f"p{person},{segment},c{condition},4,{seconds}" for person, segment, condition, seconds in rows]
    parts = [lines[0], *chance.sample(lines, len(lines) // 2)], chance.sample(lines, len(lines))
    whole = loaded(saved("whole.csv", COUNTS, *lines))
    assert sum(one.ms for one in whole.timings) == 1000 * sum(max(row[-1], 0) for row in rows)
    assert len(whole.timings) + sum(whole.left_out.values()) + sum(whole.merged.values()) == len(rows)
    split = loaded(*(saved(f"{at}.csv", COUNTS, *part) for at, part in enumerate(parts)))
    assert split.fingerprint() == whole.fingerprint()


@pytest.mark.parametrize(("seconds", "warned"), [(60, False), (1, True), (3600, True), (60_000, True)])
def test_a_pace_that_suggests_another_unit_gets_a_warning(seconds, warned):
    found = loaded(saved("t.csv", COUNTS, *(f"a,{at},x,10,{seconds}" for at in range(10))))
    assert ["check the unit" in one for one in found.warnings()] == [True] * warned


def test_what_many_files_have_in_common_is_one_warning():
    names = [saved(f"{who}.csv", HEADER, f"{who},1,mt,One.,Ein.,Eins.,5", f"{who},2,mt,Two.,,Zwei.,6") for who in "abc"]
    [warning] = loaded(*names).warnings()
    assert warning.startswith("a.csv has times without a draft")
    assert warning.endswith("Other files have 2 more.")
