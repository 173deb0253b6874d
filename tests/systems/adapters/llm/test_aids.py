import pytest
from support.chat_server import ChatServer

import mtloop
from mtloop import Match, Pair, Request, Term, Unit

PLAIN = """Translate the English text into German. Reply with the translation and nothing else.

English: Open <1/> the valve.
German:"""
CONTEXT = "The document so far, with its accepted translation:\nEnglish: Wait.\nGerman: Warten {source}.\n\n"
MATCHES = (
    "Similar texts from the translation memory, the closest first. Reuse their wording where it fits:\n"
    "English: Shut the valve.\nGerman: Ventil zu.\n\n"
)
TERMS = "Translate these terms as given, inflected as the sentence needs:\n- valve → Ventil\n\n"
TAGS = "The translation must hold each of these tags once, unchanged and in its place: <1/>\n\n"
AIDS = {
    "context": (Unit("Wait.", "Warten {source}."),),
    "matches": (Match("Shut the\nvalve.", "Ventil zu.", 0.7),),
    "terms": (Term("valve", "Ventil"),),
    "tags": ("<1/>",),
}


@pytest.mark.parametrize(
    ("aids", "options", "before"),
    [
        ({"job": "a", "document": "b"}, "", ""),
        (AIDS, "", CONTEXT + MATCHES + TERMS + TAGS),
        (AIDS, ",terms=false", CONTEXT + MATCHES + TAGS),
        (AIDS, ",adapt=false", TERMS + TAGS),
    ],
)
def test_aids_stand_before_the_usual_prompt(aids, options, before):
    with ChatServer() as server:
        mtloop.translate(server.system + options, Request(source="Open <1/> the valve.", pair=Pair("en", "de"), **aids))
    assert server.prompts[-1] == before + PLAIN
