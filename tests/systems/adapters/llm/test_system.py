"""What the kind llm asks, and what it makes of the replies."""

import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.chat_server import ChatServer, completion
from support.scripted import stored_dialogues
from support.studying import INTERACTIVE, Script, ServerProcess, create, study_file

import mtloop
from mtloop import Kept, Pair, Request, Template
from mtloop.systems.adapters.llm.prompt import Prompt

DATA = ["The young dog barks."], ["Der junge Hund bellt laut."]


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running


def request(parts=(), source="The dog barks.", **fields):
    return Request(source=source, pair=Pair.parse("en-de"), template=Template(parts), **fields)


def answer(server, asked, *replies, options=""):
    system = mtloop.load_system(server.system + options)
    server.replies += replies
    return system.respond([asked])[0]


def test_a_translation_is_asked_for_at_temperature_0_and_its_tokens_are_stored(server):
    mtloop.simulate(server.system, *DATA, rounds=0)
    sent, [[dialogue]] = server.requests[-1], stored_dialogues()
    assert (sent["path"], sent["model"], sent["temperature"]) == ("/v1/chat/completions", "mock", 0)
    assert server.prompts[-1].endswith("English: The young dog barks.\nGerman:")
    assert dialogue.rounds[0].details == {"prompt_tokens": 30, "completion_tokens": 7, "retries": 0, "model": "mock"}


@pytest.mark.parametrize(
    ("uses", "parts", "shown"),
    [
        ("template", ["Der", None, "bellt", ".", None], "gaps: Der ___ bellt. ___\n"),
        ("template", [None, Kept("Kranken", open=True), None, "."], "gaps: ___ Kranken___ .\n"),
        ("template", ["a ___ {source} [GAP]", None], "gaps: a ___ {source} [GAP] [GAPGAP]\n"),
        ("template", [None], "barks.\nGerman:"),
        ("prefix", ["Der", None, "bellt"], "gaps: Der ___\n"),
        ("source", ["Der", None], "barks.\nGerman:"),
        ("draft", ["Der", None], "barks.\nMachine translation: Ein {x} Hund.\nGerman:"),
    ],
)
def test_what_a_model_is_shown(server, uses, parts, shown):
    answer(server, request(parts, draft="Ein {x} Hund."), options=f",uses={uses}")
    assert shown in server.prompts[-1]


_MARKERS = st.lists(st.sampled_from(["_", "___", "[GAP]", "{", "}", "{draft}", "{{blank}}", "\\1", "a"]), min_size=1)


@given(_MARKERS.map("".join), _MARKERS.map("".join))
def test_users_text_stays_text(source, kept):
    blank, shown, template = Prompt("{blank}|{source}|{template}").filled(request([kept, None], source), {}).split("|")
    assert (shown, template) == (source, f"{kept} {blank}")
    assert blank not in source + " " + kept


def test_a_template_with_no_blank_needs_no_call(server):
    assert answer(server, request(["Ganz  anders", "."])).text == "Ganz  anders."
    assert len(server.requests) == 1  # the trial at the start


def test_a_users_prompt_is_sent_and_stored_and_resume_notices_a_change(server, command, write):
    prompt = 'To {target_language}, as {"text": {{text}}}: {source}'
    write("mine.txt", [prompt])
    name = f"{server.system},translate_prompt=mine.txt,target_language=Swiss"
    assert mtloop.load_system(name).provenance["prompts"]["translate"] == prompt
    run = f"simulate --system {name} --source {write('en', DATA[0])} --reference {write('de', DATA[1])} --rounds 0"
    assert command(run).status == 0
    assert server.prompts[-1] == 'To Swiss, as {"text": {text}}: The young dog barks.'
    write("mine.txt", ["{source}"])
    assert "changed" in command(run, "--resume").refusal


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        (",infill_prompt=p.txt", b"{source}", "p.txt lacks {template}"),
        (",translate_prompt=p.txt", b"{source} {sorce}", "p.txt has {sorce}"),
        (",translate_prompt=p.txt", b"{source} \xff", "not UTF-8"),
        (",translate_prompt=absent.txt", b"", "Cannot read the prompt absent.txt"),
        (",post_edit_prompt=p.txt", b"{source} {draft}", "never sends post_edit_prompt"),
        (" --pair en-xx", b"", "target_language="),
    ],
)
def test_a_bad_prompt_is_refused_before_any_call(server, command, options, content, message):
    Path("p.txt").write_bytes(content)
    assert message in command(f"translate --system {server.system}{options}").refusal
    assert not server.requests


def test_a_breach_is_scored_as_it_came(server):
    server.otherwise = lambda _: completion(' Sure! Here it is:\n"Ein ___ Tier." ')
    [row] = mtloop.simulate(server.system, *DATA, rounds=2).rows
    assert (row["kept"], row["failed"]) == (0, 0)
    assert {one.text for one in stored_dialogues()[0][0].rounds} == {'Sure! Here it is:\n"Ein ___ Tier."'}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (completion("Der Hund", "length"), "cut off (max_tokens=50)"),
        (completion(None, "length"), "cut off"),
        (completion("Der Hund", "stop", tokens=50), "cut off"),
        (completion("Der Hund", "content_filter"), "no whole reply (content_filter)"),
        (completion(None, "tool_calls"), "no whole reply"),
    ],
)
def test_half_a_reply_is_a_failure(server, reply, message):
    response = answer(server, request(), reply, options=",max_tokens=50")
    assert message in response.error
    assert response.text == ""


def test_a_reply_needs_no_usage_and_the_limit_has_two_names(server):
    bare = 200, {"choices": [{"message": {"content": "Ja."}}]}, {}
    assert answer(server, request(), bare, options=",max_completion_tokens=9") == mtloop.Response("Ja.", {"retries": 0})
    assert {key: one for key, one in server.requests[-1].items() if "max" in key} == {"max_completion_tokens": 9}


def test_a_batch_runs_so_many_at_once_and_keeps_its_order(server):
    system, together, busy, most = mtloop.load_system(f"{server.system},concurrency=3"), threading.Barrier(3), [], []

    def echo(prompt):
        busy.append(prompt)
        together.wait(10)
        most.append(len(busy))
        busy.remove(prompt)
        return completion(prompt.split()[-2])

    server.otherwise, sources = echo, [str(number) for number in range(12)]
    assert [one.text for one in system.respond([request(source=source) for source in sources])] == sources
    assert max(most) == 3


def test_the_three_experiments(server):
    rows = mtloop.constraints([server.system, f"{server.system},uses=prefix"], *DATA).rows
    assert {(row["failed"], row["kept"]) for row in rows} == {(0, 1)}
    [row] = mtloop.simulate(server.system, *DATA).rows
    assert (row["failed"], row["kept"], row["rounds"], row["cost"]) == (0, 1, 1, 1 + len("junge"))
    editor, filler, _ = mtloop.replay([f"{server.system},uses=draft", server.system], *DATA, draft=["Ein Hund"]).rows
    assert (editor["modified"], editor["failed"], filler["kept"]) == (1, 0, 1)


@pytest.mark.slow
def test_a_participant_gets_a_refill(server):
    [link] = create(study_file([INTERACTIVE | {"system": server.system}], segments=1))
    with ServerProcess() as study:
        person = Script(study.address + link)
        assert person.to_editor()["first"] == "Der alte Hund bellt."
        person.log("edit", at=4, remove=4, text="▢")
        refill = person.post("refill", request=person.log("refill")).json()
    assert refill == {"splices": [{"at": 4, "remove": 1, "text": "laut"}]}
