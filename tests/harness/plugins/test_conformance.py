import json
from dataclasses import replace
from pathlib import Path

import pytest
from support.shared_systems import FAST, shared_system

from mtloop import Response
from mtloop.api.systems import check_system
from mtloop.harness.core.template import Template
from mtloop.harness.plugins import names
from mtloop.harness.plugins.conformance import CASES


class Sound:
    """Translates by reversing each word, and keeps every rule."""

    uses = "template"

    def respond(self, requests):
        return [self.answer(request) for request in requests]

    def learn(self, request, accepted):
        pass

    def answer(self, request):
        if len(request.source) > 1000:
            return Response(error="Too long.")
        plain = " ".join(word[::-1] for word in request.source.rstrip(".").split())
        if not request.template.kept or request.template == Template([plain, None]):
            return plain
        return " ".join(part.text + "haus" * part.open if part else "und" for part in request.template)


class Faulty(Sound):
    def __init__(self, parts=None, text=None, source=None, uses="template"):
        self.parts, self.text, self.source, self.uses = parts or list, text, source or str, uses

    def answer(self, request):
        changed = replace(request, template=Template(self.parts(request.template.parts)))
        answer = super().answer(replace(changed, source=self.source(request.source)))
        return self.text(answer, request) if self.text and isinstance(answer, str) else answer


class Swapping(Sound):
    def respond(self, requests):
        return super().respond(sorted(requests, key=lambda request: len(request.source)))


class Leaking(Sound):
    learned = ""

    def learn(self, request, accepted):
        self.learned = accepted

    def answer(self, request):
        return self.learned if self.learned and request.job else super().answer(request)


class Wedged(Sound):
    dead = False

    def answer(self, request):
        self.dead |= len(request.source) > 1000
        return Response(error="Out of memory.") if self.dead else super().answer(request)


FAULTS = [
    ("plain", Faulty(text=lambda text, _: "")),
    ("plain", Faulty(text=lambda text, _: 1 / 0)),
    ("many", Faulty(parts=lambda parts: parts[:11])),
    ("twice", Faulty(text=lambda text, _: text.replace("Oslo und Oslo", "Oslo"))),
    ("order", Faulty(parts=lambda parts: parts[::-1] if len(parts) == 5 else parts)),
    ("whole-word", Faulty(text=lambda text, _: text.replace("Haus ", "Hausboot "))),
    ("open-word", Faulty(parts=lambda parts: [part and part.text for part in parts])),
    ("ends", Faulty(text=lambda text, _: text + " und" * text.endswith("Oslo"))),
    ("nothing-kept", Faulty(text=lambda text, request: "und" if request.template.parts == (None,) else text)),
    (
        "no-blank",
        Faulty(
            text=lambda text, request: text if request.template.blanks else f"{text} und" if request.template else text
        ),
    ),
    ("empty-blank", Faulty(text=lambda text, request: text + " und" * (request.template.parts[1:] == (None,)))),
    ("long-kept", Faulty(text=lambda text, _: text[:500])),
    ("characters", Faulty(text=lambda text, _: text.partition("</s>")[0])),
    ("characters", Faulty(text=lambda text, _: text.replace("Ö", "O"), uses="prefix")),
    ("batch", Swapping()),
    ("aids", Faulty(text=lambda text, request: request.matches[0].target if request.matches else text)),
    ("jobs", Leaking()),
    ("long-source", Faulty(source=lambda source: source[:900])),
    ("long-source", Faulty(source=lambda source: source[-900:], uses="source")),
    ("long-source", Wedged()),
]


def cases(system, result, **settings):
    return [row["case"] for row in check_system(system, **settings)["rows"] if row["result"] == result]


@pytest.mark.parametrize(("case", "system"), FAULTS)
def test_a_fault_breaks_its_own_case_and_no_other(case, system):
    assert cases(system, "broken") == [case]


def test_every_case_that_can_pass_can_fail():
    assert set(cases(Sound(), "passed")) == {case for case, _ in FAULTS} == {case.name for case in CASES} - {"no-call"}


@pytest.mark.parametrize("pair", ["de-en", "en-fr", "ro-en"])
def test_other_pairs_are_checked_with_the_system_s_own_words(pair):
    assert cases(Sound(), "broken", pair=pair) == []
    assert cases(dict(FAULTS)["open-word"], "broken", pair=pair) == ["open-word"]


def test_what_was_not_tried_or_cannot_be_seen_does_not_pass():
    assert cases(Faulty(uses="source"), "passed") == ["plain", "batch", "aids", "jobs", "long-source"]
    assert cases(Faulty(uses="prefix"), "not applicable") == ["order", "nothing-kept"]
    assert cases(FAULTS[0][1], "passed") == []
    draws = iter(range(10_000))
    sampling = Faulty(text=lambda text, request: text if request.template.kept else f"{text} {next(draws)}")
    assert cases(sampling, "not observable") == ["nothing-kept", "no-call", "batch", "jobs"]


@pytest.mark.parametrize("kind", ["transformer:beam=1", "ape:beam=1,domain=any", "draft"])
@pytest.mark.slow
def test_built_in_kinds_break_nothing(command, kind):
    assert "passed" in {row["result"] for row in command(f"systems check {kind} --json").rows}


@pytest.mark.slow
def test_lcd_in_free_order_breaks_order_and_ends_but_keeps_the_words():
    broken = set(cases(shared_system("lcd:order=free,beam=1", **FAST), "broken"))
    assert {"order", "ends"} <= broken <= {"order", "ends", "many"}  # the many come in an order too


def test_the_command_shows_the_request_and_the_answer_and_exits_1(command):
    Path("deaf.py").write_text(
        "class Deaf:\n    def respond(self, many):\n        print(1)\n        return ['Ja.'] * len(many)"
    )
    outcome = command("systems check deaf.py:Deaf")
    assert outcome.status == 1
    assert '"template": [null, "Oslo", null, "Oslo", null]}\n  answer  {"text": "Ja."}' in outcome.out
    as_json = command("systems check deaf.py:Deaf --json")
    assert (as_json.status, json.loads(as_json.out)["rows"][2]["trials"][0]["answer"]) == (1, {"text": "Ja."})


def test_a_kind_that_does_not_import_is_listed_with_its_fault(command, monkeypatch):
    installed = {"broken": lambda: __import__("no_such_library"), "draft": names.kinds()["draft"]}
    monkeypatch.setattr(names, "kinds", lambda: installed)
    broken, draft, _ = command("systems --json").rows
    assert ("no_such_library" in broken["error"], draft["uses"]) == (True, "draft")
    assert "no_such_library" in command("systems").out
