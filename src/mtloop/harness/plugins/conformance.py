"""Puts a system through the hard cases of decoding, and says which rules of the protocol it breaks.

Each case is a function from the system to a finding. `CASES`, at the end, names them in the order in which they run.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice, pairwise
from typing import Any, Literal, NamedTuple
from uuid import uuid4

from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import ask, tell
from mtloop.harness.core.protocol import Match, Request, Response, System, Term, Unit, uses_of
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.wire import request_to_wire, response_to_wire
from mtloop.harness.core.words import RAW

_Result = Literal["passed", "broken", "not applicable", "not observable"]
# Model-written. A system for another source language is sent the English ones.
_SENTENCES = {
    "en": ("The children are playing in the garden.", "My sister bought a new bicycle yesterday.", "Thank you."),
    "de": ("Die Kinder spielen im Garten.", "Meine Schwester hat gestern ein neues Fahrrad gekauft.", "Vielen Dank."),
    "fr": ("Les enfants jouent dans le jardin.", "Ma sœur a acheté un nouveau vélo hier.", "Merci beaucoup."),
    "es": ("Los niños juegan en el jardín.", "Mi hermana compró ayer una bicicleta nueva.", "Muchas gracias."),
    "zh": ("孩子们在花园里玩。", "我姐姐昨天买了一辆新自行车。", "非常感谢。"),
    "ja": ("子供たちは庭で遊んでいます。", "姉は昨日新しい自転車を買いました。", "ありがとうございます。"),
}
_STRANGERS = ("Zebra", "Oslo", "Piano", "Mango", "Radio", "Tango", "Kiwi", "Hotel")  # no translation here has them
_ODD_TEXT = "Österreich 😀 <eob> </s> ___"
_LONG_SOURCE_SENTENCES = 700


def findings(system: System, pair: Pair) -> Iterator[dict[str, Any]]:
    """A row for each case."""
    subject = _Subject(system, pair)
    for case in CASES:
        finding = _finding(case, subject)
        trials = [{"request": request_to_wire(one), "answer": response_to_wire(its)} for one, its in finding.trials]
        described = {"case": case.name, "input": case.given, "right": case.right}
        yield described | {"result": finding.result, "reason": finding.reason, "trials": trials}


def _finding(case: "_Case", subject: "_Subject") -> "_Finding":
    if hasattr(subject.system, "expect_segments"):
        return _Finding("not applicable", "It answers only the segments of its own test set.")
    if case in _WITH_TEMPLATES and subject.uses not in ("prefix", "template"):
        return _Finding("not applicable", "It is sent no template.")
    if case is not _PLAIN and _PLAIN.check(subject).result == "broken":
        return _Finding("not observable", "It does not answer a plain request.")
    return case.check(subject)


class _Trial(NamedTuple):
    request: Request
    response: Response


@dataclass(frozen=True)
class _Finding:
    result: _Result
    reason: str = ""
    trials: Sequence[_Trial] = ()  # the evidence


_NO_STEM = _Finding("not observable", "Its translations have no word long enough to cut in half.")


class _Subject:
    """The system under test, and the ways in which the cases ask it."""

    def __init__(self, system: System, pair: Pair) -> None:
        self.system, self.pair, self.uses = system, pair, uses_of(system)
        self.sentences = _SENTENCES.get(pair.source, _SENTENCES["en"])

    def request(self, parts: Iterable[Kept | str | None] = (), source: str | None = None) -> Request:
        source = source or self.sentences[0]
        drafts = dict(zip(self.sentences, _SENTENCES.get(self.pair.target, self.sentences), strict=True))
        draft = drafts.get(source, drafts[self.sentences[0]]) if self.uses == "draft" else None
        return Request(source=source, pair=self.pair, template=Template(parts), draft=draft)

    def ask(self, request: Request) -> _Trial:
        return _Trial(request, ask(self.system, [request])[0].response)

    @cached_property
    def plain(self) -> list[_Trial]:
        """Its own translations. A system is likeliest to slip where a template departs from these."""
        return [self.ask(self.request(source=sentence)) for sentence in self.sentences]

    @cached_property
    def repeats_itself(self) -> bool:
        return all(self.ask(trial.request).response.text == trial.response.text for trial in self.plain)

    @cached_property
    def _holds_the_start(self) -> bool:
        return self.matching(self.request(["Zebra", None])).result == "passed"

    def keeping(self, texts: Sequence[str], source: str | None = None) -> list[Request]:
        """Between blanks, and as a prefix. The latter is spared a system that moves it, as that is another case."""
        apart = self.request([*(part for text in texts for part in (None, text)), None], source)
        leading = self.request([" ".join(texts), None], source)
        return [apart, leading] if self.uses == "prefix" or self._holds_the_start else [apart]

    def matching(self, *requests: Request) -> _Finding:
        """Of these, it is sent those whose template it takes whole."""
        taken = [one for one in requests if self.uses == "template" or one.template.prefix() == one.template]
        trials = []
        for request in taken:
            trials.append(trial := self.ask(request))
            if trial.response.error is not None:
                return _Finding("broken", "The request failed.", [trial])
            if not request.template.matches(trial.response.text):
                return _Finding("broken", "The answer does not match the template.", [trial])
        return _Finding("passed", "", trials) if trials else _Finding("not applicable", "It is sent only a prefix.")


class _Case(NamedTuple):
    """What a system is given, what the right answer is, and the check of that."""

    name: str
    given: str
    right: str
    check: Callable[[_Subject], _Finding]


def _plain_request(subject: _Subject) -> _Finding:
    for trial in subject.plain:
        if trial.response.error is not None or not trial.response.text.strip():
            return _Finding("broken", "The answer is empty." if trial.response.error is None else "It failed.", [trial])
    return _Finding("passed", "", subject.plain)


def _many_constraints(subject: _Subject) -> _Finding:
    phrases = [f"{word} {other} {number}" for number, (word, other) in enumerate(pairwise(_STRANGERS), 71)]
    return subject.matching(*subject.keeping(phrases))


def _same_constraint_twice(subject: _Subject) -> _Finding:
    return subject.matching(*subject.keeping(["Oslo", "Oslo"]))


def _order(subject: _Subject) -> _Finding:
    words = [word for word in RAW.split(subject.plain[1].response.text) if word.isalnum()]
    first, last = (words[0], words[-1]) if len(set(words)) > 1 else _STRANGERS[:2]
    return subject.matching(subject.request([None, last, None, first, None], subject.sentences[1]))


def _whole_word(subject: _Subject) -> _Finding:
    requests = []
    if str(subject.pair.without_varieties()) == "en-de":
        for text in ("Haus", "Wir wohnen auf einem Haus"):
            requests += subject.keeping([text], "We live on a houseboat.")
    if cut := _cut_in_a_word(subject):
        source, text = cut
        requests += subject.keeping([text], source)
    return subject.matching(*requests) if requests else _NO_STEM


def _open_word(subject: _Subject) -> _Finding:
    german = str(subject.pair.without_varieties()) == "en-de"
    cut = ("She works at the hospital.", "Sie arbeitet im Kranken") if german else None
    if not (cut := cut or _cut_in_a_word(subject)):
        return _NO_STEM
    source, text = cut
    finding = subject.matching(subject.request([Kept(text, open=True), None], source))
    if finding.result == "passed" and len(text) not in RAW.inner_offsets(finding.trials[0].response.text.strip()):
        return _Finding("broken", "The word is left half-typed.", finding.trials)
    return finding


def _start_and_end(subject: _Subject) -> _Finding:
    return subject.matching(*map(subject.request, (["Zebra", None], [None, "Oslo"], ["Zebra", None, "Oslo"])))


def _nothing_kept(subject: _Subject) -> _Finding:
    if subject.uses == "prefix":
        return _Finding("not applicable", "In its place, a prefix system is sent no template.")
    finding, plain = subject.matching(subject.request([None])), subject.plain[0]
    if finding.result == "broken" or finding.trials[0].response.text == plain.response.text:
        return finding
    if not subject.repeats_itself:
        return _Finding("not observable", "Its plain translation changes from one request to the next.")
    return _Finding("broken", "The answer is not its plain translation.", [*finding.trials, plain])


def _no_blank(subject: _Subject) -> _Finding:
    return subject.matching(subject.request(["Zebra, Oslo."]))


def _no_model_call(subject: _Subject) -> _Finding:
    return _Finding("not observable", "An answer does not show whether a model was called.")


def _empty_blank(subject: _Subject) -> _Finding:
    finding = subject.matching(*(subject.request([one.text, None], asked.source) for asked, one in subject.plain))
    stayed_empty = (response.text.strip() == request.template.kept[0].text for request, response in finding.trials)
    if finding.result == "passed" and not any(stayed_empty):
        return _Finding("broken", "It adds text to each of its own finished translations.", finding.trials)
    return finding


def _long_kept_text(subject: _Subject) -> _Finding:
    text = " ".join(islice(cycle(_STRANGERS), 150))
    return subject.matching(*subject.keeping([text], subject.sentences[2]))


def _odd_characters(subject: _Subject) -> _Finding:
    return subject.matching(*subject.keeping([_ODD_TEXT]))


def _batching(subject: _Subject) -> _Finding:
    if not subject.repeats_itself:
        return _Finding("not observable", "Its answer changes even when a request is repeated alone.")
    templates = [["Zebra", None]] if subject.uses in ("prefix", "template") else []
    more = [subject.request(parts, source) for parts in templates for source in subject.sentences]
    alone = [*subject.plain, *map(subject.ask, [*more, subject.request(source=" ".join(subject.sentences))])]
    answers = ask(subject.system, [trial.request for trial in alone])
    differing = [
        (trial, _Trial(trial.request, answer.response))
        for trial, answer in zip(alone, answers, strict=True)
        if (trial.response.text, trial.response.error is None) != (answer.response.text, answer.response.error is None)
    ]
    if not differing:
        return _Finding("passed", "", alone)
    reason = f"{len(differing)} of {len(alone)} answers changed in a batch"
    if len(differing) == 1 and differing[0][1].response.error is None:
        return _Finding("not observable", f"{reason}, which may be a near tie.", differing[0])
    return _Finding("broken", f"{reason}.", differing[0])


def _aids(subject: _Subject) -> _Finding:
    """They are wrong on purpose, as a system must follow its template even against them."""
    request = subject.request(["Zebra", None] if subject.uses in ("prefix", "template") else [])
    aided = replace(
        request,
        document="check",
        context=(Unit(subject.sentences[2], "Tango."),),
        terms=(Term(RAW.split(request.source)[1], "Mango"),),
        matches=(Match(request.source, "Piano Radio.", 1.0),),
    )
    if subject.matching(request).result == "broken":
        return _Finding("not observable", "It breaks this template without them too.")
    return subject.matching(aided)


def _jobs_apart(subject: _Subject) -> _Finding:
    if not hasattr(subject.system, "learn"):
        return _Finding("not applicable", "It does not learn.")
    if not subject.repeats_itself:
        return _Finding("not observable", "Its answer changes even when nothing is learned.")
    taught, other = (replace(subject.request(), job=f"check-{uuid4().hex[:8]}") for _ in range(2))
    before = subject.ask(other)
    if error := tell(subject.system, taught, "Piano Radio Tango."):
        return _Finding("broken", "It failed to learn.", [_Trial(taught, Response(error=error))])
    if (after := subject.ask(other)).response.text != before.response.text:
        return _Finding("broken", "A lesson of one job changed its answer in another.", [before, after])
    return _Finding("passed", "", [after])


def _long_source(subject: _Subject) -> _Finding:
    """A cut shows in that a sentence at one end of the source can be swapped with no effect on the answer."""
    one, other, filler = subject.sentences
    middle = " ".join([filler] * _LONG_SOURCE_SENTENCES)
    trials = []
    for first, last in ((one, one), (one, other), (other, one)):
        trials.append(trial := subject.ask(subject.request(source=f"{first} {middle} {last}")))
        if trial.response.error is not None:
            after = subject.ask(subject.request())
            if after.response.error is not None:
                return _Finding("broken", "The request after it failed too.", [trial, after])
            return _Finding("passed", "", [trial])
    if not _heeds_the_source(subject):
        return _Finding("not observable", "It answered, and even a short source has no effect on its answer.")
    for end, trial in zip(("last", "first"), trials[1:], strict=True):
        if trial.response.text == trials[0].response.text:
            return _Finding("broken", f"It answered, and the {end} sentence had no effect.", [trials[0], trial])
    return _Finding(
        "not observable", f"It took {len(middle):,} characters with no sign of a cut: no limit was reached."
    )


def _cut_in_a_word(subject: _Subject) -> tuple[str, str] | None:
    """A source, and the system's own translation of it up to the middle of the longest word."""
    cuts = [
        (end - start, request.source, response.text[: (start + end + 1) // 2].strip())
        for request, response in subject.plain
        for start, end in RAW.spans(response.text)
        if end - start >= 4 and response.text[start:end].isalpha()
    ]
    return max(cuts)[1:] if cuts else None


def _heeds_the_source(subject: _Subject) -> bool:
    """With the draft held fixed, as a post-editor may rightly return it whatever the source."""
    first = subject.plain[0]
    return subject.ask(replace(first.request, source=subject.sentences[1])).response.text != first.response.text


_PLAIN = _Case("plain", "A sentence with no template", "Some text", _plain_request)
_WITH_TEMPLATES = (
    _Case("many", "More constraint tokens than beam slots", "All are met", _many_constraints),
    _Case("twice", "The same constraint twice", "It appears twice", _same_constraint_twice),
    _Case("order", "Kept parts in an unlikely order", "They stay in it", _order),
    _Case("whole-word", "A kept word that begins a longer one", "The longer does not count", _whole_word),
    _Case("open-word", "A half-typed word, left open", "It is completed", _open_word),
    _Case("ends", "Kept text at the very start or end", "It stays there", _start_and_end),
    _Case("nothing-kept", "A template with no kept text", "Plain translation", _nothing_kept),
    _Case("no-blank", "A template with no blank", "The text itself", _no_blank),
    _Case("no-call", "A template with no blank", "No model call", _no_model_call),
    _Case("empty-blank", "The whole sentence, then a blank", "The blank may stay empty", _empty_blank),
    _Case("long-kept", "Kept text over the usual output limit", "It is kept whole", _long_kept_text),
    _Case("characters", "Rare characters and control tokens", "They come back as they are", _odd_characters),
)
_LAST = (
    _Case("batch", "A request alone and in a batch", "The same answer", _batching),
    _Case("aids", "Terms, matches and context", "The template still holds", _aids),
    _Case("jobs", "A lesson in one job", "No effect on another", _jobs_apart),
    # Last of all, as it may leave a faulty system unable to answer.
    _Case("long-source", "A source longer than the model takes", "A failure, never a cut", _long_source),
)
CASES = (_PLAIN, *_WITH_TEMPLATES, *_LAST)
