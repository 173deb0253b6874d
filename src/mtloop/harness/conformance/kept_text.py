"""The checks of what a system does with a template."""

from itertools import cycle, islice, pairwise

from mtloop.harness.conformance.subject import Finding, Subject
from mtloop.harness.template import Kept
from mtloop.harness.words import RAW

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
