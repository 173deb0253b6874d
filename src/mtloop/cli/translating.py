"""The command that answers standard input."""

import io
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

import typer

import mtloop
from mtloop.cli import options
from mtloop.cli.printing import print_json, say
from mtloop.harness.errors import InputError


def translate(
    system: options.System = "transformer",
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Read requests and write responses as JSON lines.")] = False,
    pair: options.Pair = "en-de",
    tokenized: options.Tokenized = False,
    encoding: options.Encoding = "utf-8",
    batch: Annotated[int, typer.Option(metavar="N", min=1, max=4096, help="Wait for N lines at a time.")] = 1,
    device: options.Device = "auto",
) -> None:
    """Translate standard input, line by line.

    With --jsonl a line is a request, such as {"source": "The house is by the lake.", "template": ["Das Haus", null]}.
    """
    from mtloop.api.choosing import Choice
    from mtloop.harness.wire import response_to_wire

    choice, languages, lines = Choice.of(system), mtloop.Pair.parse(pair), _standard_input(encoding)
    if choice.uses == "draft" and not jsonl:
        raise InputError(f'The system {system} works on drafts: add --jsonl, and send {{"source": …, "draft": …}}.')
    loaded, failed = choice.load(languages, device), False
    numbered = enumerate(filter(None, lines) if jsonl else lines, 1)
    while chunk := list(islice(numbered, batch)):
        read = [_request(line, languages, jsonl) for _, line in chunk]
        requests = [one for one in read if isinstance(one, mtloop.Request)]
        answers = iter(mtloop.translate(loaded, requests, pair=pair, tokenized=tokenized))
        for (number, _), one in zip(chunk, read, strict=True):
            response = next(answers) if isinstance(one, mtloop.Request) else one
            if jsonl:
                print_json(response_to_wire(response))
                continue
            print(response.text.replace("\n", " "), flush=True)
            if response.error is not None:
                say(f"Line {number} is left empty: {response.error}")
                failed = True
    if failed:
        raise typer.Exit(1)


def _request(line: str, pair: "mtloop.Pair", jsonl: bool) -> "mtloop.Request | mtloop.Response":
    """A line that is no request gets an error in its place, so that later answers stay aligned."""
    from mtloop.harness.wire import request_from_json

    try:
        return request_from_json(line, pair) if jsonl else mtloop.Request(source=line, pair=pair)
    except InputError as error:
        return mtloop.Response(error=str(error))


def _standard_input(encoding: str) -> Iterator[str]:
    from mtloop.harness.lines import lines_of, no_such_encoding

    try:
        return lines_of(io.TextIOWrapper(sys.stdin.buffer, encoding, newline="\n"), "Standard input")
    except LookupError:
        raise no_such_encoding(encoding) from None
