"""What a prompt says of a request's aids and tags. For a request with none it says nothing."""

from collections.abc import Iterator, Mapping

from mtloop.harness.core.protocol import Request, Unit


def paragraphs(request: Request, languages: Mapping[str, str], terms: bool, adapt: bool) -> Iterator[str]:
    """The context comes first, as it changes least from one request to the next, and a server may have cached it."""

    def both(unit: Unit) -> str:
        sides = (("source_language", unit.source), ("target_language", unit.target))
        return "\n".join(f"{languages[side]}: {_on_one_line(text)}" for side, text in sides)

    if adapt and request.context:
        yield "\n".join(["The document so far, with its accepted translation:", *map(both, request.context)])
    if adapt and request.matches:
        heading = "Similar texts from the translation memory, the closest first. Reuse their wording where it fits:"
        yield "\n".join([heading, *map(both, request.matches)])
    if terms and request.terms:
        listed = (f"- {_on_one_line(term.source)} → {_on_one_line(term.target)}" for term in request.terms)
        yield "\n".join(["Translate these terms as given, inflected as the sentence needs:", *listed])
    if request.tags:
        yield f"The translation must hold each of these tags once, unchanged and in its place: {' '.join(request.tags)}"


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
