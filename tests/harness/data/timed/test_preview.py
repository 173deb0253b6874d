from support.timed_files import HEADER, ROWS, phrase_job, phrase_unit, saved


def test_a_test_set_with_times_is_shown_both_ways(command):
    name = saved("t.csv", HEADER, *ROWS, "Jonas,3,deepl,a,b,c,0")
    shown = command("data show", name).out
    assert "5 segments" in shown
    assert "Times: 4, of 92.750 seconds in all. People: 2." in shown
    assert "Left out 1 with a time of 0, the first at line 6." in shown
    settings = command("data show --json", name).json["settings"]
    assert (settings["segments"], settings["timed"]["left_out"]) == (5, {"with a time of 0": 1})


def test_the_times_are_shown_as_they_would_be_stored(command):
    name = saved("deepl.mxliff", phrase_job(phrase_unit(0, "One dog.", "Ein Hund.", 4000, mt="Eins Hund.")))
    [row] = command("data show --json --name-pattern {condition}", name).rows
    assert [row[key] for key in ("person", "condition", "seconds", "words")] == ["P01", "deepl", 4, 2]
    assert "marta" not in command("data show --timed", name).out
    assert "marta" in command("data show --keep-names", name).out


def test_a_table_of_counts_is_shown_or_refused_as_times(command):
    name = saved("t.csv", "person,len,seconds", "a,3,5")
    assert "--column words=NAME" in command("data show", name).refusal
    assert "words 2 (len)" in command("data show --column words=len", name).out


def test_a_test_set_whose_times_are_faulty_is_still_shown(command):
    shown = command("data show", saved("t.csv", "source,reference,seconds", "a,b,soon")).out
    assert "1 segment" in shown
    assert "would refuse it. The seconds at line 2" in shown
