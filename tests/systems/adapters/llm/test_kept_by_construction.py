"""The ways in which the kind llm keeps the editor's text whatever the model writes: fills and prefills."""

import json
import random

import pytest
from support.chat_server import ChatServer, complaint, completion
from support.scripted import stored_dialogues

import mtloop
from mtloop import Kept, Pair, Request, Template
from mtloop.harness.core.protocol import Round
from mtloop.systems.adapters.llm.fills import filled
from mtloop.systems.adapters.llm.gaps import UnusableReply, gaps_of
from mtloop.systems.adapters.llm.prefill import TRIAL_START, continued
from mtloop.systems.adapters.llm.system import Llm
from mtloop.systems.search.kept_text import with_neighbours_joined

EN_DE = Pair.parse("en-de")
OK, GOES_ON, ECHOES = completion("OK"), completion(" 24, 2", "length"), completion(TRIAL_START + " 24, 2", "length")
KRANKEN = Kept("im Kranken", open=True)


@pytest.fixture(scope="module")
def running():
    with ChatServer() as server:
        yield server


@pytest.fixture
def server(running):
    running.replies.clear()
    running.requests.clear()
    return running


def load(server, *trials, **options):
    server.replies += [OK, *trials]
    return Llm(EN_DE, server.url, "mock", **options)


def answer(server, system, parts, *replies, source="The dog barks.", history=()):
    server.replies += [completion(reply) if isinstance(reply, str) else reply for reply in replies]
    return system.respond([Request(source=source, pair=EN_DE, template=Template(parts), history=history)])[0]


@pytest.mark.parametrize(
    ("parts", "fills", "text", "repeats"),
    [
        (["Der", None, "bellt", None], [" alte\nHund ", "."], "Der alte Hund bellt.", 0),
        ([None, "Hund  bellt", None], ["", ""], "Hund  bellt", 0),
        (["Haus", None, "see"], ["boot"], "Haus boot see", 0),
        ([KRANKEN, None], ["Krankenhaus dort"], "im Krankenhaus dort", 0),
        ([KRANKEN, None], ["krankenhaus"], "im Krankenhaus", 0),
        ([KRANKEN, None], ["haus"], "im Krankenhaus", 0),
        ([KRANKEN, None], [" dort"], "im Kranken dort", 0),
        ([KRANKEN, None], ["im Krankenhaus"], "im Krankenhaus", 1),
        ([KRANKEN, "."], ["Krankenhaus dort"], "im Krankenhaus.", 0),
        ([KRANKEN], ["Krankenhaus dort"], "im Krankenhaus", 0),
        ([Kept("per E-", open=True), None], ["E-Mail"], "per E-Mail", 0),
        (["孩子们", None, "玩。"], [" 在花园里 "], "孩子们在花园里玩。", 0),
        (["谢谢你，谢", None], ["谢"], "谢谢你，谢谢", 0),
        (["孩子们", None], ["孩子们在玩"], "孩子们在玩", 1),
        (["เด็ก", None], [" เล่น"], "เด็กเล่น", 0),
        (["Der", None, "bellt."], ["Der Hund bellt."], "Der Hund bellt.", 1),
        (["Der sehr alte", None, "."], ["sehr alte Hund."], "Der sehr alte Hund.", 1),
        (["Frauen, die", None], ["die Kinder holen"], "Frauen, die die Kinder holen", 0),
        (["Der", None, "Hund"], ["Derbe SchäferHund"], "Der Derbe SchäferHund Hund", 0),
    ],
)
def test_fills_go_between_the_kept_parts(parts, fills, text, repeats):
    assert filled(Template(parts), json.dumps(fills)) == (text, repeats)


@pytest.mark.parametrize("reply", ['{"2": "b", "1": "a"}', '["a", "b"]', '```json\n{"1": "a", "2": "b"}\n```'])
def test_the_forms_of_fills(reply):
    assert filled(Template([None, "x", None]), reply)[0] == "a x b"


@pytest.mark.parametrize(
    "reply",
    [
        '["a"]',
        '["a", "b", "c"]',
        '{"0": "a", "1": "b"}',
        '["a", null]',
        '["a", 2]',
        '["a", "\\ud800"]',
        "a x b",
        "[" * 999,
    ],
    ids=range(8),
)
def test_no_other_reply_is_guessed_at(reply):
    with pytest.raises(UnusableReply):
        filled(Template([None, "x", None]), reply)


def test_whatever_the_model_writes_the_text_matches_the_template():
    chance = random.Random(0)
    pieces = [
        "a",
        "ab",
        "B",
        " ",
        " ",
        "\n",
        "-",
        "'",
        ".",
        ",",
        '"',
        "(",
        "3",
        "谢",
        "ก",
        "\u0e47",
        "\u0301",
        "\u00ad",
        "😀",
    ]

    def text(*_):
        return "".join(chance.choices(pieces, k=chance.randint(0, 5)))

    for _ in range(700):
        parts = [chance.choice([None, Kept(text()), Kept(text(), open=True)]) for _ in range(chance.randint(1, 5))]
        joined = with_neighbours_joined(template := Template(parts))
        if gaps := gaps_of(joined):
            assert template.matches(filled(joined, json.dumps([text() for _ in gaps]))[0])
            assert template.matches(continued(joined, text))


def test_fills_are_asked_for_by_number_and_schema(server):
    system = load(server, OK, answer="fills")
    response = answer(server, system, [None, KRANKEN, None, "."], '{"1": "Sie ist", "2": "Krankenhaus"}')
    assert (response.text, response.details["repeats_dropped"]) == ("Sie ist im Krankenhaus.", 0)
    assert server.prompts[-1].endswith("gaps: [1] im Kranken[2] .")
    assert '("1", "2")' in server.prompts[-1]
    assert server.requests[-1]["response_format"]["json_schema"]["schema"]["required"] == ["1", "2"]
    assert (system.provenance["answer"], system.provenance["json_schema"]) == ("fills", True)

    response = answer(server, system, ["Siehe [1]", None], '["a", "b"]')
    assert server.prompts[-1].endswith("gaps: Siehe [1] [GAP1]")
    assert response.error == 'The reply does not fill exactly gap 1. It wrote: \'["a", "b"]\''

    assert answer(server, system, [None], "Der Hund bellt.").text == "Der Hund bellt."
    assert "response_format" not in server.requests[-1]


def test_a_server_that_refuses_schemas_is_sent_none(server, caplog):
    system = load(server, complaint(400, "Unknown response_format"), answer="fills")
    assert answer(server, system, ["Der", None], '<think>Hm.</think>{"1": "Hund"}').text == "Der Hund"
    assert "response_format" not in server.requests[-1]
    assert system.provenance["json_schema"] is False
    assert "Unknown response_format" in caplog.text


def test_a_key_in_json_escapes_is_not_kept(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    response = answer(server, load(server, OK, answer="fills"), ["Der", None], '["\\u0073k-0123456789"]')
    assert (response.text, response.error) == ("", "The reply holds the key, so it is not kept.")


@pytest.mark.parametrize(
    ("parts", "replies", "text"),
    [
        (["Der", None], {"Der": " Hund bellt.\n"}, "Der Hund bellt."),
        (["Haus", None], {"Haus": "boot"}, "Haus boot"),
        (["Ja,", None], {"Ja,": "gern"}, "Ja, gern"),
        ([KRANKEN, None], {"im Kranken": "haus dort"}, "im Krankenhaus dort"),
        ([KRANKEN, "da", None], {"im Kranken": "haus dort", "im Krankenhaus da": "."}, "im Krankenhaus da."),
        (["孩子们", None], {"孩子们": " 在玩"}, "孩子们在玩"),
        (["Der", None, "bellt", None, "."], {"Der": " Hund bellt z. B. laut."}, "Der Hund bellt z. B. laut."),
        (["Der", None, "bellt", None], {"Der": " Hund jault.", "Der bellt": " laut"}, "Der bellt laut"),
        ([None, "bellt."], {"": "Er bellt. Fertig!"}, "Er bellt."),
        ([None, "."], {"": "Er bellt"}, "Er bellt."),
    ],
)
def test_a_model_goes_on_from_the_kept_text(parts, replies, text):
    left = dict(replies)
    assert (continued(Template(parts), left.pop), left) == (text, {})


@pytest.mark.parametrize(
    ("trials", "name", "in_body", "in_message", "reply"),
    [
        ([GOES_ON], "continue_final_message", True, None, " Hund"),
        ([ECHOES], "continue_final_message", True, None, "Der alte Hund"),
        ([complaint(422), ECHOES], "prefix", None, True, "Der alte Hund"),
        ([OK, complaint(400), GOES_ON], "last message", None, None, " Hund"),
    ],
)
def test_the_servers_way_to_prefill_is_found(server, trials, name, in_body, in_message, reply):
    system = load(server, *trials, answer="prefill")
    assert answer(server, system, ["Der alte", None], reply).text == "Der alte Hund"
    sent, last = server.requests[-1], server.requests[-1]["messages"][-1]
    assert (last["role"], last["content"], last.get("prefix")) == ("assistant", "Der alte", in_message)
    assert (sent.get("continue_final_message"), sent["max_tokens"]) == (in_body, 1024)
    assert system.provenance["prefill"] == name


@pytest.mark.parametrize("trial", [OK, completion("11, 12", "length"), completion(None), complaint(400)])
def test_a_server_that_does_not_go_on_is_refused(server, trial):
    with pytest.raises(mtloop.InputError, match="prefill: use answer=fills"):
        load(server, trial, trial, trial, answer="prefill")


@pytest.mark.parametrize(
    ("trial", "reply", "error"),
    [
        (GOES_ON, "Der alte Hund", "ignored the prefill"),
        (ECHOES, "Ein Hund", "ignored the prefill"),
        (GOES_ON, " hm</think>Ein Hund", "thought"),
    ],
)
def test_a_later_reply_that_does_not_go_on_fails(server, trial, reply, error):
    assert error in answer(server, load(server, trial, answer="prefill"), ["Der alte", None], reply).error


def test_a_rounds_requests_are_added_up(server):
    response = answer(server, load(server, GOES_ON, answer="prefill"), ["A", None, "B", None], " x", completion(None))
    assert "gaps: A ___ B ___" in server.prompts[-1]
    assert response.text == "A B"
    assert [response.details[key] for key in ("requests", "prompt_tokens", "completion_tokens")] == [2, 60, 14]


def test_the_latest_rejected_translations_are_shown_once_each(server):
    texts = ["0", "1", "2", None, "3", "{source}\nx", "1", "", "4"]
    answer(server, load(server, show_rejected=True), ["Der", None], history=tuple(Round(text=one) for one in texts))
    assert "can.\n- 2\n- 3\n- {source} x\n- 1\n- 4\n\nA translator" in server.prompts[-1]


def test_a_dialogue_by_name(server, monkeypatch):
    replies = {True: '["Hund"]', False: "Der alte Köter bellt."}
    monkeypatch.setattr(server, "otherwise", lambda prompt: completion(replies["JSON" in prompt]))
    name = f"{server.system},answer=fills,show_rejected=true"
    mtloop.simulate(name, ["The young dog barks."], ["Der junge Hund bellt."])
    [[dialogue]] = stored_dialogues()
    assert (dialogue.rounds[1].text, dialogue.rounds[1].matched) == ("Der junge Hund bellt.", True)
    assert server.prompts[-2].startswith("Translate")
    assert "\n- Der alte Köter bellt.\n" in server.prompts[-1]


def test_the_default_sends_and_stores_nothing_of_these_ways(server):
    system = load(server)
    answer(server, system, ["Der", None], history=(Round(text="Ein Hund."),))
    assert [set(sent) for sent in server.requests] == [
        {"model", "temperature", "max_tokens", "messages", "path", "key"}
    ] * 2
    assert "Ein Hund." not in server.prompts[-1]
    assert set(system.provenance.pop("prompts")) == {"translate", "infill"}
    assert set(system.provenance) == {"url", "model", "temperature", "max_tokens", "source_language", "target_language"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("answer=fills,uses=source", "leave out answer=fills"),
        ("show_rejected=true,uses=source", "leave out show_rejected"),
        ("fills_prompt=p.txt", "answer=text never sends fills_prompt"),
        ("answer=fills,infill_prompt=p.txt", "answer=fills never sends infill_prompt"),
        ("rejected_prompt=p.txt", "only with show_rejected=true"),
        ("show_rejected=true,rejected_prompt=p.txt", "lacks {rejected}"),
    ],
)
def test_options_that_do_not_go_together_are_refused_before_any_call(server, command, write, options, message):
    write("p.txt", ["Not these."])
    assert message in command(f"translate --system {server.system},{options}").refusal
    assert not server.requests
