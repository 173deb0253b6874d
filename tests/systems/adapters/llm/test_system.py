"""What the kind llm asks, and what it makes of the replies."""

import threading
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.chat_server import ChatServer, complaint, completion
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


def test_the_prompt_names_the_variety(server):
    mtloop.simulate(server.system, *DATA, rounds=0, pair="en-de-CH")
    assert server.prompts[-1].endswith("\nGerman (Switzerland):")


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


def reply_with(**fields):
    return 200, {"choices": [{"message": fields, "finish_reason": "stop"}]}, {}


def test_content_may_be_a_list_of_chunks(server):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Dog is Hund."}]}
    chunks = [thought, {"type": "text", "text": "Der Hund"}, {"type": "text", "text": " bellt."}]
    assert answer(server, request(), reply_with(content=chunks)).text == "Der Hund bellt."
    assert "no whole reply" in answer(server, request(), reply_with(content=[thought])).error


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (reply_with(content=None, refusal="I cannot."), "The model refused. It wrote: 'I cannot.'"),
        (reply_with(content="", refusal="I cannot."), "The model refused. It wrote: 'I cannot.'"),
        (reply_with(content=[{"type": "refusal", "refusal": "I cannot."}]), "The model refused. It wrote: 'I cannot.'"),
        (completion("Der junge", "length"), "The reply was cut off (max_tokens=1024). It wrote: 'Der junge'"),
        (completion("a" * 5000, "length"), f"The reply was cut off (max_tokens=1024). It wrote: '{'a' * 799}…"),
    ],
    ids=["refusal", "refusal and empty text", "refusal as a chunk", "cut off", "long"],
)
def test_what_came_in_place_of_a_translation_is_stored(server, reply, error):
    server.otherwise = lambda _: reply
    [row] = mtloop.simulate(server.system, *DATA, rounds=0).rows
    assert (row["failed"], stored_dialogues()[0][0].rounds[0].error) == (1, error)


def test_options_for_reasoning_are_sent_and_stored_only_if_given(server):
    mtloop.load_system(server.system)
    assert server.requests[-1].keys() == {"model", "temperature", "max_tokens", "messages", "path", "key"}
    arguments = "".join(f",chat_template_kwargs={one}" for one in ("enable_thinking=False", "budget=9", "mode=a=b"))
    system = mtloop.load_system(f"{server.system},reasoning_effort=low{arguments}")
    expected = {"enable_thinking": False, "budget": 9, "mode": "a=b"}
    for settings in (server.requests[-1], system.provenance):
        assert (settings["reasoning_effort"], settings["chat_template_kwargs"]) == ("low", expected)
    with pytest.raises(mtloop.InputError, match="as in chat_template_kwargs=enable_thinking=false"):
        mtloop.load_system(f"{server.system},chat_template_kwargs=off")


@pytest.mark.parametrize(
    ("refused", "said", "advice", "followed"),
    [
        ("temperature", "'temperature' does not support 0 with this model.", "temperature=none", ""),
        ("max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens'.", "max_completion_tokens=", "99"),
    ],
)
def test_a_setting_that_a_model_refuses_gets_advice_that_works(server, refused, said, advice, followed):
    server.otherwise = lambda _: complaint(400, said) if refused in server.requests[-1] else completion("Ja.")
    with pytest.raises(mtloop.InputError, match=advice):
        mtloop.load_system(server.system)
    assert answer(server, request(), options=f",{advice}{followed}").text == "Ja."


@pytest.mark.parametrize(
    ("source", "reply", "text"),
    [
        ("Yes.", "<think>\nGerman, then.\n</think>\n\nJa.", "Ja."),
        ("Yes.", "German, then.</think>Ja.", "Ja."),
        ("Yes.", "<think>German, then", ""),
        ("Yes.", "<think>German, then.</think>", ""),
        ("End with </think>.", "Ende mit </think>.", "Ende mit </think>."),
        ("End with </think>.", "<think>A tag.</think>Ende mit </think>.", "Ende mit </think>."),
    ],
)
def test_thoughts_are_no_translation(server, source, reply, text):
    response = answer(server, request(source=source), completion(reply))
    assert (response.text, response.error is None) == (text, bool(text))


def test_thoughts_are_scored_on_request(server):
    reply = "<think>So.</think>Ja."
    assert answer(server, request(), completion(reply), options=",thinking=score").text == reply
