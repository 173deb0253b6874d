from hypothesis import given
from hypothesis import strategies as st

from mtloop import Kept, Revision, Round, Span, Template
from mtloop.harness.core.dialogue import Segment
from mtloop.harness.core.words import RAW
from mtloop.harness.editors.editor import EditorAtWork
from mtloop.harness.editors.oracle import Oracle
from mtloop.systems.builtin.infill.offers import with_only
from mtloop.systems.builtin.infill.rejections import MOST_WORDS, kept_words, reads_only_prefixes, rejections

FIRST = Round(text="Der alte Hund schreit.")


def by_word(history, parts):
    """What is rejected before each kept word."""
    template = Template(parts)
    found = zip([*kept_words(template), "END"], rejections(history, template), strict=True)
    return {word: set(one.words) for word, one in found if one.words}


def test_a_word_is_rejected_only_where_it_stood():
    assert by_word([FIRST], ["Der", None, "Hund", None, "."]) == {"Hund": {"alte"}, ".": {"schreit"}}


def test_it_stays_rejected_on_both_sides_of_a_word_that_is_kept_later():
    second = Round(template=Template(["Der alte Hund", None, "."]), text="Der alte Hund ruft laut.")
    both = {"schreit", "ruft"}
    assert by_word([FIRST, second], ["Der alte Hund", None, "laut", None, "."]) == {
        "laut": both,
        ".": {"schreit"},
    }


def test_a_round_that_failed_or_was_asked_anew_rejects_nothing_and_forgets_nothing():
    failed = Round(template=Template(["Der", None, "Hund schreit."]), error="no")
    assert by_word([FIRST, failed], ["Der", None, "Hund schreit."]) == {"Hund": {"alte"}}
    assert by_word([FIRST, Round(text="Der junge Hund schreit.")], ["Der", None, "Hund schreit."]) == {
        "Hund": {"junge"}
    }


def test_a_word_that_is_cut_short_is_rejected():
    assert by_word([FIRST], [Kept("Der al", open=True), None, "Hund schreit."])["Hund"] == {"alte"}


def test_text_that_a_prefix_editor_never_read_is_not_rejected():
    typing = Revision(
        [
            Span("keep", "Der ", "Der "),
            Span("insert", "", "junge"),
            Span("blank"),
            Span("keep", "alte Hund", "alte Hund"),
        ]
    )
    history = [FIRST, Round(revision=typing, template=typing.template.prefix(), text="Der junge Hund schreit.")]
    assert reads_only_prefixes(history, Template(["Der junge Hund bellt", None]))
    assert not reads_only_prefixes(history, Template(["Der junge Hund", None, "."]))


def test_a_first_prefix_counts_as_unread_text_unless_it_only_takes_words_away():
    assert reads_only_prefixes([FIRST], Template(["Der junge", None]))
    assert reads_only_prefixes([FIRST], Template([Kept("Der j", open=True), None]))
    assert not reads_only_prefixes([FIRST], Template(["Der alte", None]))
    marked = Round(template=Template(["Der", None, "Hund schreit."]), text="Der große Hund schreit.")
    assert not reads_only_prefixes([FIRST, marked], Template(["Der junge", None]))


def test_only_the_words_at_the_edges_of_a_blank_are_firmly_rejected():
    swept = Round(text="Der alte, graue Hund schreit laut.")
    inside = rejections([swept], Template(["Der", None, "laut."]))[1]
    assert (inside.firm, inside.stretches) == ({"alte", "schreit"}, (" alte, graue Hund schreit",))
    assert inside.words - inside.firm == {",", "graue", "Hund"}
    assert rejections([swept], Template(["Der", None]))[1].firm == {"alte"}
    again = Round(template=Template(["Der", None, "laut."]), text="Der graue Hund ruft laut.")
    assert rejections([swept, again], again.template)[1].firm == {"alte", "schreit", "graue", "ruft"}


def test_a_text_too_long_to_align_is_passed_over():
    assert by_word([Round(text="Wort " * (MOST_WORDS + 1))], ["Der", None]) == {}


@given(st.permutations("abcdefghijkl"), st.data())
def test_in_any_dialogue_it_finds_what_the_oracle_deleted_and_nothing_that_it_wants(letters, data):
    """Every wrong word is a new one here, so where it stood is known without any alignment."""
    oracle, stood = (
        EditorAtWork(Segment(0, "source", " ".join(letters)), Oracle(), "oracle", RAW, "template", None, 0),
        {},
    )

    def respond(template, number):
        written, kept = [], set(kept_words(template))
        for place, word in enumerate(letters):
            if word in kept or data.draw(st.integers(0, 3)) == 0:
                written.append(word)
            elif data.draw(st.booleans()):
                written.append(wrong := f"x{number}x{place}")
                stood[wrong] = place
        return " ".join(written)

    rounds = [Round(text=respond(Template(), 0))]
    while (revision := oracle.revise(rounds)).template.blanks:
        template = revision.template
        rejected = [one.words for one in rejections(rounds, template)]
        for wrong, place in stood.items():
            assert wrong in rejected[sum(letters.index(kept) < place for kept in kept_words(template))]
        assert set().union(*rejected) == set(stood)
        rounds.append(Round(revision=revision, template=template, text=respond(template, len(rounds)), matched=True))


def test_words_that_are_left_out_take_no_neighbours_space():
    assert with_only(" der (alte) Hund", 0, [False, False, True, False, True]) == [None, None, " alte", None, " Hund"]
    assert with_only("Krankenhaus, oder", 7, [True, True, False]) == ["haus", ",", None]
