"""Lets a search write characters that its vocabulary lacks, as T5's lacks ~ and {: rare ones stand in for them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from mtloop.harness.core.protocol import ALTERNATIVES, Request, Response, Round
from mtloop.harness.core.revision import Revision
from mtloop.harness.core.spacing import join
from mtloop.harness.core.template import Template
from mtloop.harness.core.words import continues_run, forms_runs, is_unspaced
from mtloop.systems.model.vocabulary import Vocabulary

Respelling = Mapping[int, str]  # for str.translate: one character for one, so that offsets stay as they are

_MOST_TOKENS = 3  # that hold a stand-in


class StandIns:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        uses = Counter("".join(vocabulary.texts))
        self.spare: defaultdict[tuple[bool, ...], list[str]] = defaultdict(list)
        for text in reversed(vocabulary.texts):  # vocabularies list their rarest tokens last
            is_rare = len(text) == 1 and uses[text] <= _MOST_TOKENS and not text.isspace()
            if is_rare and join(join("a", text), "a") == f"a {text} a" and vocabulary.spells(text):
                self.spare[_behaviour(text)].append(text)

    def respelling(self, wanted: str, others: Iterable[str]) -> Respelling:
        """For the first lacking characters of `wanted`, as far as there are stand-ins that no text here holds."""
        lacking = [one for one in dict.fromkeys(wanted) if not (one.isspace() or self.vocabulary.spells(one))]
        if not lacking:
            return {}
        taken, found = set(wanted).union(*others), {}
        for character in lacking:
            if spare := next((one for one in self.spare.get(_behaviour(character), ()) if one not in taken), None):
                found[ord(character)] = spare
                taken.add(spare)
        return found


def respelled(request: Request, respelling: Respelling) -> Request:
    """On the target side. The model may well read the source's characters, in a vocabulary of its own."""

    def text(old: str | None) -> str | None:
        return old and old.translate(respelling)

    def template(old: Template) -> Template:
        return Template([part and replace(part, text=part.text.translate(respelling)) for part in old], old.rule)

    def round_(past: Round) -> Round:
        spans = past.revision.spans if past.revision else ()
        revision = Revision(replace(one, old=text(one.old), new=one.new.translate(respelling)) for one in spans)
        return replace(
            past, revision=past.revision and revision, template=template(past.template), text=text(past.text)
        )

    return replace(request, template=template(request.template), history=tuple(map(round_, request.history)))


def restored(response: Response, respelling: Respelling) -> Response:
    back = {ord(spare): character for character, spare in respelling.items()}
    others = [one.translate(back) for one in response.details.get(ALTERNATIVES, ())]
    details = {**response.details, **({ALTERNATIVES: others} if others else {})}
    return replace(response, text=response.text.translate(back), details=details)


def _behaviour(character: str) -> tuple[bool, ...]:
    """Equal for characters that leave a text's words where they are."""
    return forms_runs(character), is_unspaced(character), continues_run(character)
