"""The command that answers standard input."""

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, redirect_stdout
from functools import partial
from itertools import islice
from typing import Annotated

import typer

import mtloop
from mtloop.cli import options
from mtloop.cli.output import print_json, say
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.protocol import Numerics


def translate(
    system: options.System = "transformer",
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Read requests and write responses as JSON lines.")] = False,
    pair: options.Pair = "en-de",
    tokenized: options.Tokenized = False,
    encoding: options.Encoding = "utf-8",
    batch: Annotated[int, typer.Option(metavar="N", min=1, max=4096, help="Wait for N lines at a time.")] = 1,
    device: options.Device = "auto",
    precision: options.Precision = "fp32",
    shortlist: options.Shortlist = None,
) -> None:
    """Translate standard input, line by line.

    With --jsonl a line is a request, such as {"source": "The house is by the lake.", "template": ["Das Haus", null]}.
    """
    from mtloop.harness.plugins.systems import Choice

    choice, languages, lines = Choice.of(system), mtloop.Pair.parse(pair), _standard_input(encoding, jsonl)
    if choice.uses == "draft" and not jsonl:
        raise InputError(f'The system {system} works on drafts: add --jsonl, and send {{"source": …, "draft": …}}.')
    numbered, failed = enumerate(lines, 1), False
    with ExitStack() as running:
        with redirect_stdout(sys.stderr):  # what a system prints would pass for an answer
            loaded = running.enter_context(choice.loaded(languages, device, Numerics(precision, shortlist)))
        answer = partial(mtloop.translate, loaded, pair=pair, tokenized=tokenized)
        while chunk := list(islice(numbered, batch)):
            responses = _responses([_request(line, languages, jsonl) for _, line in chunk], answer)
            for (number, line), response in zip(chunk, responses, strict=True):
                _print(response, number, line, jsonl)
                failed |= response.error is not None
    if failed and not jsonl:
        raise typer.Exit(1)


def _responses(
    read: Sequence["mtloop.Request | mtloop.Response"],
    answer: Callable[[list["mtloop.Request"]], list["mtloop.Response"]],
) -> list["mtloop.Response"]:
    with redirect_stdout(sys.stderr):
        answers = iter(answer([one for one in read if isinstance(one, mtloop.Request)]))
    return [next(answers) if isinstance(one, mtloop.Request) else one for one in read]


def _print(response: "mtloop.Response", number: int, line: str, jsonl: bool) -> None:
    from mtloop.harness.core.wire import request_id_of, response_to_wire

    if jsonl:
        print_json(response_to_wire(response, request_id_of(line)))
        return
    print(response.text.replace("\n", " "), flush=True)
    if response.error is not None:
        say(f"Line {number} is left empty: {response.error}")


def _request(line: str, pair: "mtloop.Pair", jsonl: bool) -> "mtloop.Request | mtloop.Response":
    """A line that is no request gets an error in its place, so that later answers stay aligned."""
    from mtloop.harness.core.wire import request_from_json

    try:
        return request_from_json(line, pair) if jsonl else mtloop.Request(source=line, pair=pair)
    except InputError as error:
        return mtloop.Response(error=str(error))


def _standard_input(encoding: str, jsonl: bool) -> Iterator[str]:
    from mtloop.harness.core.wire import json_lines
    from mtloop.harness.data.lines import lines_of, no_such_encoding

    try:
        file = io.TextIOWrapper(sys.stdin.buffer, encoding, newline="\n")
    except LookupError:
        raise no_such_encoding(encoding) from None
    return (json_lines if jsonl else lines_of)(file, "Standard input")
