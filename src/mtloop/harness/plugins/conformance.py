"""Puts a system through the hard cases of decoding, and says which rules of the protocol it breaks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice, pairwise
from typing import Any, Literal, NamedTuple

from mtloop.harness.core.languages import Pair
from mtloop.harness.core.loop import ask
from mtloop.harness.core.protocol import Request, Response, System, uses_of
from mtloop.harness.core.template import Kept, Template
from mtloop.harness.core.wire import request_to_wire, response_to_wire
from mtloop.harness.core.words import RAW

Result = Literal["passed", "broken", "not applicable", "not observable"]

# Model-written. A system for another source language is sent the English ones.
SENTENCES = {
    "en": ("The children are playing in the garden.", "My sister bought a new bicycle yesterday.", "Thank you."),
    "de": ("Die Kinder spielen im Garten.", "Meine Schwester hat gestern ein neues Fahrrad gekauft.", "Vielen Dank."),
    "fr": ("Les enfants jouent dans le jardin.", "Ma sœur a acheté un nouveau vélo hier.", "Merci beaucoup."),
    "es": ("Los niños juegan en el jardín.", "Mi hermana compró ayer una bicicleta nueva.", "Muchas gracias."),
    "zh": ("孩子们在花园里玩。", "我姐姐昨天买了一辆新自行车。", "非常感谢。"),
    "ja": ("子供たちは庭で遊んでいます。", "姉は昨日新しい自転車を買いました。", "ありがとうございます。"),
}


class Trial(NamedTuple):
    request: Request
    response: Response


@dataclass(frozen=True)
class Finding:
    result: Result
    reason: str = ""
    trials: Sequence[Trial] = ()  # the evidence


class Subject:
    def __init__(self, system: System, pair: Pair) -> None:
        self.system, self.pair, self.uses = system, pair, uses_of(system)
        self.sentences = SENTENCES.get(pair.source, SENTENCES["en"])

    def request(self, parts: Iterable[Kept | str | None] = (), source: str | None = None) -> Request:
        source = source or self.sentences[0]
        drafts = dict(zip(self.sentences, SENTENCES.get(self.pair.target, self.sentences), strict=True))
        draft = drafts.get(source, drafts[self.sentences[0]]) if self.uses == "draft" else None
        return Request(source=source, pair=self.pair, template=Template(parts), draft=draft)

    def ask(self, request: Request) -> Trial:
        return Trial(request, ask(self.system, [request])[0].response)

    @cached_property
    def plain(self) -> list[Trial]:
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

    def matching(self, *requests: Request) -> Finding:
        """Of these, it is sent those whose template it takes whole."""
        taken = [one for one in requests if self.uses == "template" or one.template.prefix() == one.template]
        trials = []
        for request in taken:
            trials.append(trial := self.ask(request))
            if trial.response.error is not None:
                return Finding("broken", "The request failed.", [trial])
            if not request.template.matches(trial.response.text):
                return Finding("broken", "The answer does not match the template.", [trial])
        return Finding("passed", "", trials) if trials else Finding("not applicable", "It is sent only a prefix.")


_LONG_SOURCE_SENTENCES = 700


def plain_request(subject: Subject) -> Finding:
    for trial in subject.plain:
        if trial.response.error is not None or not trial.response.text.strip():
            return Finding("broken", "The answer is empty." if trial.response.error is None else "It failed.", [trial])
    return Finding("passed", "", subject.plain)


def long_source(subject: Subject) -> Finding:
    """A cut shows in that a sentence at one end of the source can be swapped with no effect on the answer."""
    one, other, filler = subject.sentences
    middle = " ".join([filler] * _LONG_SOURCE_SENTENCES)
    trials = []
    for first, last in ((one, one), (one, other), (other, one)):
        trials.append(trial := subject.ask(subject.request(source=f"{first} {middle} {last}")))
        if trial.response.error is not None:
            after = subject.ask(subject.request())
            if after.response.error is not None:
                return Finding("broken", "The request after it failed too.", [trial, after])
            return Finding("passed", "", [trial])
    if not _heeds_the_source(subject):
        return Finding("not observable", "It answered, and even a short source has no effect on its answer.")
    for end, trial in zip(("last", "first"), trials[1:], strict=True):
        if trial.response.text == trials[0].response.text:
            return Finding("broken", f"It answered, and the {end} sentence had no effect.", [trials[0], trial])
    return Finding("not observable", f"It took {len(middle):,} characters with no sign of a cut: no limit was reached.")


def batching(subject: Subject) -> Finding:
    if not subject.repeats_itself:
        return Finding("not observable", "Its answer changes even when a request is repeated alone.")
    templates = [["Zebra", None]] if subject.uses in ("prefix", "template") else []
    more = [subject.request(parts, source) for parts in templates for source in subject.sentences]
    alone = [*subject.plain, *map(subject.ask, [*more, subject.request(source=" ".join(subject.sentences))])]
    answers = ask(subject.system, [trial.request for trial in alone])
    differing = [
        (trial, Trial(trial.request, answer.response))
        for trial, answer in zip(alone, answers, strict=True)
        if (trial.response.text, trial.response.error is None) != (answer.response.text, answer.response.error is None)
    ]
    if not differing:
        return Finding("passed", "", alone)
    reason = f"{len(differing)} of {len(alone)} answers changed in a batch"
    if len(differing) == 1 and differing[0][1].response.error is None:
        return Finding("not observable", f"{reason}, which may be a near tie.", differing[0])
    return Finding("broken", f"{reason}.", differing[0])


def _heeds_the_source(subject: Subject) -> bool:
    """With the draft held fixed, as a post-editor may rightly return it whatever the source."""
    first = subject.plain[0]
    return subject.ask(replace(first.request, source=subject.sentences[1])).response.text != first.response.text


_STRANGERS = ("Zebra", "Oslo", "Piano", "Mango", "Radio", "Tango", "Kiwi", "Hotel")  # no translation here has them
_ODD_TEXT = "Österreich 😀 <eob> </s> ___"
_NO_STEM = Finding("not observable", "Its translations have no word long enough to cut in half.")


def many_constraints(subject: Subject) -> Finding:
    phrases = [f"{word} {other} {number}" for number, (word, other) in enumerate(pairwise(_STRANGERS), 71)]
    return subject.matching(*subject.keeping(phrases))


def same_constraint_twice(subject: Subject) -> Finding:
    return subject.matching(*subject.keeping(["Oslo", "Oslo"]))


def order(subject: Subject) -> Finding:
    words = [word for word in RAW.split(subject.plain[1].response.text) if word.isalnum()]
    first, last = (words[0], words[-1]) if len(set(words)) > 1 else _STRANGERS[:2]
    return subject.matching(subject.request([None, last, None, first, None], subject.sentences[1]))


def whole_word(subject: Subject) -> Finding:
    requests = []
    if str(subject.pair) == "en-de":
        for text in ("Haus", "Wir wohnen auf einem Haus"):
            requests += subject.keeping([text], "We live on a houseboat.")
    if cut := _cut_in_a_word(subject):
        source, text = cut
        requests += subject.keeping([text], source)
    return subject.matching(*requests) if requests else _NO_STEM


def open_word(subject: Subject) -> Finding:
    cut = ("She works at the hospital.", "Sie arbeitet im Kranken") if str(subject.pair) == "en-de" else None
    if not (cut := cut or _cut_in_a_word(subject)):
        return _NO_STEM
    source, text = cut
    finding = subject.matching(subject.request([Kept(text, open=True), None], source))
    if finding.result == "passed" and len(text) not in RAW.inner_offsets(finding.trials[0].response.text.strip()):
        return Finding("broken", "The word is left half-typed.", finding.trials)
    return finding


def start_and_end(subject: Subject) -> Finding:
    return subject.matching(*map(subject.request, (["Zebra", None], [None, "Oslo"], ["Zebra", None, "Oslo"])))


def nothing_kept(subject: Subject) -> Finding:
    if subject.uses == "prefix":
        return Finding("not applicable", "In its place, a prefix system is sent no template.")
    finding, plain = subject.matching(subject.request([None])), subject.plain[0]
    if finding.result == "broken" or finding.trials[0].response.text == plain.response.text:
        return finding
    if not subject.repeats_itself:
        return Finding("not observable", "Its plain translation changes from one request to the next.")
    return Finding("broken", "The answer is not its plain translation.", [*finding.trials, plain])


def no_blank(subject: Subject) -> Finding:
    return subject.matching(subject.request(["Zebra, Oslo."]))


def no_model_call(subject: Subject) -> Finding:
    return Finding("not observable", "An answer does not show whether a model was called.")


def empty_blank(subject: Subject) -> Finding:
    finding = subject.matching(*(subject.request([one.text, None], asked.source) for asked, one in subject.plain))
    stayed_empty = (response.text.strip() == request.template.kept[0].text for request, response in finding.trials)
    if finding.result == "passed" and not any(stayed_empty):
        return Finding("broken", "It adds text to each of its own finished translations.", finding.trials)
    return finding


def long_kept_text(subject: Subject) -> Finding:
    text = " ".join(islice(cycle(_STRANGERS), 150))
    return subject.matching(*subject.keeping([text], subject.sentences[2]))


def odd_characters(subject: Subject) -> Finding:
    return subject.matching(*subject.keeping([_ODD_TEXT]))


def _cut_in_a_word(subject: Subject) -> tuple[str, str] | None:
    """A source, and the system's own translation of it up to the middle of the longest word."""
    cuts = [
        (end - start, request.source, response.text[: (start + end + 1) // 2].strip())
        for request, response in subject.plain
        for start, end in RAW.spans(response.text)
        if end - start >= 4 and response.text[start:end].isalpha()
    ]
    return max(cuts)[1:] if cuts else None


class Case(NamedTuple):
    name: str
    given: str
    right: str
    check: Callable[[Subject], Finding]


_PLAIN = Case("plain", "A sentence with no template", "Some text", plain_request)
_WITH_TEMPLATES = (
    Case("many", "More constraint tokens than beam slots", "All are met", many_constraints),
    Case("twice", "The same constraint twice", "It appears twice", same_constraint_twice),
    Case("order", "Kept parts in an unlikely order", "They stay in it", order),
    Case("whole-word", "A kept word that begins a longer one", "The longer does not count", whole_word),
    Case("open-word", "A half-typed word, left open", "It is completed", open_word),
    Case("ends", "Kept text at the very start or end", "It stays there", start_and_end),
    Case("nothing-kept", "A template with no kept text", "Plain translation", nothing_kept),
    Case("no-blank", "A template with no blank", "The text itself", no_blank),
    Case("no-call", "A template with no blank", "No model call", no_model_call),
    Case("empty-blank", "The whole sentence, then a blank", "The blank may stay empty", empty_blank),
    Case("long-kept", "Kept text over the usual output limit", "It is kept whole", long_kept_text),
    Case("characters", "Rare characters and control tokens", "They come back as they are", odd_characters),
)
_LAST = (
    Case("batch", "A request alone and in a batch", "The same answer", batching),
    # Last of all, as it may leave a faulty system unable to answer.
    Case("long-source", "A source longer than the model takes", "A failure, never a cut", long_source),
)
CASES = (_PLAIN, *_WITH_TEMPLATES, *_LAST)


def findings(system: System, pair: Pair) -> Iterator[dict[str, Any]]:
    """A row for each case."""
    subject = Subject(system, pair)
    for case in CASES:
        finding = _finding(case, subject)
        trials = [{"request": request_to_wire(one), "answer": response_to_wire(its)} for one, its in finding.trials]
        described = {"case": case.name, "input": case.given, "right": case.right}
        yield described | {"result": finding.result, "reason": finding.reason, "trials": trials}


def _finding(case: Case, subject: Subject) -> Finding:
    if hasattr(subject.system, "expect_segments"):
        return Finding("not applicable", "It answers only the segments of its own test set.")
    if case in _WITH_TEMPLATES and subject.uses not in ("prefix", "template"):
        return Finding("not applicable", "It is sent no template.")
    if case is not _PLAIN and _PLAIN.check(subject).result == "broken":
        return Finding("not observable", "It does not answer a plain request.")
    return case.check(subject)
