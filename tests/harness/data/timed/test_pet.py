import pytest
from support.timed_files import fields, loaded, refusal, saved


def visit(time, text="Ein Hund.", tag="PE", producer="marta.moses"):
    return (
        f'<annotation><{tag} producer="{producer}">{text}</{tag}><indicator id="editing" type="time">{time}</indicator>'
        '<indicator id="assessing" type="time">7s,203</indicator><indicator id="letter-keys">4</indicator>'
        '<indicator id="erase-keys">1</indicator></annotation>'
    )


def job(*visits, kind="pe"):
    draft = '<MT producer="moses">Eins Hund.</MT>' * (kind == "pe")
    unit = f'<unit id="1" type="{kind}"><S>One dog.</S>{draft}<annotations>{"".join(visits)}</annotations></unit>'
    return saved(
        "a.per", f'<?xml version="1.0"?><job id="j">{unit}<unit id="2" type="pe"><S>Not begun.</S></unit></job>'
    )


@pytest.mark.parametrize(("time", "ms"), [("1m12s,875", 72_875), ("4s,46", 4046), (",7", 7), ("1h2m", 3_720_000)])
def test_the_number_after_the_comma_counts_milliseconds(time, ms):
    assert fields(loaded(job(visit(time))), "ms") == [(ms,)]


def test_visits_add_up_and_the_last_text_stands():
    found = loaded(job(visit("2s,0"), visit("1s,500", "Ein Köter.")))
    assert fields(found, "person", "condition", "final", "ms", "keystrokes") == [
        ("marta", "moses", "Ein Köter.", 3500, 10)
    ]
    assert found.left_out == {"without a time": 1}


def test_a_unit_without_a_draft_is_from_scratch():
    found = loaded(job(visit("2s,0", tag="HT", producer="marta"), kind="ht"))
    assert (fields(found, "person", "draft", "final"), found.tasks) == (
        [("marta", "", "Ein Hund.")],
        {"scratch": "scratch"},
    )


def test_a_time_in_another_form_is_refused():
    assert "unit 1 (id 1) of a.per is '72.875'" in refusal(job(visit("72.875")))
