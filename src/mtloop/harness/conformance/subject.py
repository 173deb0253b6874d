"""The system under test, and what a check finds out about it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from mtloop.harness.asking import ask
from mtloop.harness.pair import Pair
from mtloop.harness.protocol import Request, Response, System, uses_of
from mtloop.harness.template import Kept, Template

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
