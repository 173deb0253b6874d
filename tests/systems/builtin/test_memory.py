import pytest
from support import learners
from support.learners import REFERENCES, SOURCES
from support.scripted import stored_dialogues

import mtloop
from mtloop import Match, Pair, Request, Template

OTHER = f'otherwise="{learners.named()}"'


def request(similarity=None, target="Treffer", source="a valve", **fields):
    matches = () if similarity is None else (Match("the valve", target, similarity),)
    return Request(source=source, pair=Pair("en", "de"), matches=matches, **fields)


def texts(options, *requests):
    return [one.text for one in mtloop.translate(f"memory:{OTHER}{options}", requests)]


def test_a_match_is_offered_from_the_threshold_on_and_the_rest_go_to_the_other_system():
    asked = [request(), request(0.8), request(0.7999), request(1.0, "Voll")]
    own = [one.text for one in mtloop.translate(learners.named(), asked)]
    assert texts("", *asked) == [own[0], "Treffer", own[2], "Voll"]
    assert texts(",threshold=1", *asked) == [*own[:3], "Voll"]


def test_a_template_goes_to_the_other_system():
    assert texts("", request(1.0, template=Template(["Ein", None])))[0].startswith("Ein w")


def test_a_match_gets_the_tags_of_the_source():
    asked = request(0.9, "Ventil<3/>", "<1>valve</1><2/>", tags=("<1>", "</1>", "<2/>"))
    assert texts("", asked) == ["<1>Ventil</1><2/>"]


def test_under_learn_it_offers_what_was_accepted(write, caplog):
    system = f"memory:otherwise=outputs:file={write('mt.de', ['nichts'] * 3)}"
    mtloop.simulate(system, [SOURCES[0], "Hello", SOURCES[3]], [REFERENCES[0], "Hallo", REFERENCES[3]], learn=True)
    assert [one.rounds[0].text for one in stored_dialogues()[0]] == ["nichts", "nichts", REFERENCES[0]]
    assert "no memory" not in caplog.text
    with pytest.raises(mtloop.InputError, match=r"mt\.de"):
        mtloop.simulate(system, SOURCES, REFERENCES)
    assert "has no memory to draw on" in caplog.text


def test_the_other_system_is_taught():
    system, asked = mtloop.load_system(f"memory:{OTHER}"), request(job="a")
    before = system.respond([asked])
    system.learn(asked, "Ventil")
    assert system.respond([asked]) != before


@pytest.mark.parametrize("options", ["threshold=80", "threshold=0.2", "otherwise=nothing"])
def test_bad_options_are_refused(options):
    with pytest.raises(mtloop.InputError, match=options.split("=")[1]):
        mtloop.load_system(f"memory:{options}")


@pytest.mark.slow
def test_by_default_the_other_system_is_transformer():
    fast = {"precision": "int8", "shortlist": "shipped"}
    assert mtloop.translate("memory", "Thank you.", **fast) == mtloop.translate("transformer", "Thank you.", **fast)
