"""The checks that apply to every system."""

from dataclasses import replace

from mtloop.harness.asking import ask
from mtloop.harness.conformance.subject import Finding, Subject, Trial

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
