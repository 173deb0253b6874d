"""The kind `draft`."""

from collections.abc import Sequence

from mtloop.harness.core.protocol import Request, Response

NO_DRAFT = Response(error="This system corrects a draft, and the request has none.")


class Draft:
    """Returns the draft: the baseline of doing nothing."""

    uses = "draft"

    def respond(self, requests: Sequence[Request]) -> list[Response]:
        return [NO_DRAFT if request.draft is None else Response(request.draft) for request in requests]
