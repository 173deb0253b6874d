"""The commands that list, check, use and serve systems outside any experiment."""

import inspect
import io
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, redirect_stdout
from functools import partial
from json import dumps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Typer

import mtloop
from mtloop.cli import options
from mtloop.cli.options import Command
from mtloop.cli.output import print_json, print_notes, print_tables, say
from mtloop.harness.core.errors import InputError
from mtloop.harness.core.fields import Json
from mtloop.harness.reports.tables import Column, Table, key_text

_SHOWN_CHARACTERS = 400

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def systems(context: typer.Context, json: options.Json = False) -> None:
    """List the kinds of system, and their options."""
    if context.invoked_subcommand is not None:
        context.obj = json
        return
    from mtloop.harness.plugins.names import OWN_CLASS, kinds

    rows = [{"system": kind} | _described(load) for kind, load in sorted(kinds().items())]
    own = {"uses": "template", "options": {"class": None}, "description": "A class of your own, with its own options."}
    rows.append({"system": OWN_CLASS} | own)
    if json:
        print_json({"run": None, "settings": {}, "rows": rows})
        return
    columns = [key_text("Kind", "system"), key_text("Uses", "uses"), key_text("What it does", "description")]
    print_tables([Table("Kinds of system", columns, [rows])])
    print_tables([Table("Their options", [key_text("Kind", "system"), Column("Options", _spelled, left=True)], [rows])])
    print_notes(
        "Name one as KIND or KIND:key=value,key=value, such as lcd:beam=10,order=free. All take name=LABEL.",
        "A Python class of your own is FILE.py:Class. `mtloop systems check SYSTEM` says which rules a system breaks.",
    )


@app.command(cls=Command)
def check(
    context: typer.Context,
    system: Annotated[str, typer.Argument(metavar="SYSTEM", help="As for --system.")],
    pair: options.Pair = "en-de",
    device: options.Device = "auto",
    json: options.Json = False,
) -> None:
    """Put a system through the hard cases of decoding. Exits 1 if it breaks any."""
    from mtloop.api.systems import check_system

    with redirect_stdout(sys.stderr):  # a system may print
        checked = check_system(system, pair=pair, device=device)
    if json or context.obj:
        print_json(checked)
    else:
        _print_findings(checked["settings"], checked["rows"])
    if any(row["result"] == "broken" for row in checked["rows"]):
        raise typer.Exit(1)


def _print_findings(settings: Json, rows: list[Json]) -> None:
    columns = [
        key_text("Input", "input"),
        key_text("Right result", "right"),
        key_text("Found", "result"),
        key_text("Why", "reason"),
    ]
    print_tables([Table(f"{settings['system']}, {settings['pair']}, uses {settings['uses']}", columns, [rows])])
    for row in rows:
        if row["result"] == "broken":
            sides = [f"  {side:8}{_shortened(trial[side])}" for trial in row["trials"] for side in trial]
            print_notes(f"{row['input']}: {row['reason']}", *sides)
            print()
    counts = Counter({"passed": 0, "broken": 0})
    counts.update(row["result"] for row in rows)
    print_notes(", ".join(f"{count} {result}" for result, count in counts.items()) + ".")


def _shortened(wire: Json) -> str:
    whole, half = dumps(wire, ensure_ascii=False), _SHOWN_CHARACTERS // 2
    return whole if len(whole) <= _SHOWN_CHARACTERS else f"{whole[:half]} … {whole[-half:]}"


def _described(load: Callable[[], Any]) -> Json:
    from mtloop.harness.plugins.names import options_of
    from mtloop.harness.plugins.systems import NamedSystem

    try:
        factory = load()
        defaults = {name: _default(option) for name, option in options_of(factory).items()}
        uses = NamedSystem("", factory, {}).uses
    except Exception as error:  # anyone may install a kind, and its import may raise anything
        fault = f"{type(error).__name__}: {error}"
        return {"uses": None, "options": {}, "description": f"Does not load ({fault})", "error": fault}
    return {"uses": uses, "options": defaults, "description": (inspect.getdoc(factory) or "").partition("\n")[0]}


def _default(option: inspect.Parameter) -> object:
    return option.default if isinstance(option.default, str | int | float) else None


def _spelled(row: Json) -> str:
    return "  ".join(f"{name}={'…' if value is None else value}" for name, value in row["options"].items())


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
    glossary: options.Glossary = None,
    memory: options.Memory = None,
) -> None:
    """Translate standard input, line by line.

    With --jsonl a line is a request, such as {"source": "The house is by the lake.", "template": ["Das Haus", null]}.
    """
    from mtloop.harness.core.protocol import Numerics
    from mtloop.harness.data.aids.files import read_glossary, read_memory
    from mtloop.harness.plugins.systems import SystemSpec

    spec, languages, lines = SystemSpec.of(system), mtloop.Pair.parse(pair), _standard_input(encoding, jsonl)
    if spec.uses == "draft" and not jsonl:
        raise InputError(f'The system {system} works on drafts: add --jsonl, and send {{"source": …, "draft": …}}.')
    terms, units = read_glossary(glossary, languages, encoding), read_memory(memory, languages, encoding)
    numbered, failed = enumerate(lines, 1), False
    with ExitStack() as running:
        with redirect_stdout(sys.stderr):  # what a system prints would pass for an answer
            loaded = running.enter_context(spec.loaded(languages, device, Numerics(precision, shortlist)))
        answer = partial(mtloop.translate, loaded, pair=pair, tokenized=tokenized, glossary=terms, memory=units)
        for chunk, accepted in _chunks(numbered, batch, jsonl):
            read = [_request(line, languages, jsonl) for _, line in chunk]
            responses = _responses(read, answer if accepted is None else partial(_taught, loaded, accepted, tokenized))
            for (number, line), response in zip(chunk, responses, strict=True):
                _print(response, number, line, jsonl)
                failed |= response.error is not None
    if failed and not jsonl:
        raise typer.Exit(1)


def _chunks(
    numbered: Iterator[tuple[int, str]], batch: int, jsonl: bool
) -> Iterator[tuple[list[tuple[int, str]], str | None]]:
    """Requests in batches. A lesson comes alone, in its place among them, with the text that it teaches."""
    from mtloop.harness.core.wire import accepted_in

    chunk: list[tuple[int, str]] = []
    for number, line in numbered:
        if jsonl and (accepted := accepted_in(line)) is not None:
            yield from ((chunk, None), ([(number, line)], accepted))
            chunk = []
        elif len(chunk := [*chunk, (number, line)]) == batch:
            yield chunk, None
            chunk = []
    yield chunk, None


def _taught(
    system: "mtloop.System", accepted: str, tokenized: bool, requests: list["mtloop.Request"]
) -> list["mtloop.Response"]:
    from mtloop.harness.core.loop import tell

    return [mtloop.Response(error=tell(system, request, accepted, tokenized)) for request in requests]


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


def serve(
    system: options.System = "transformer",
    pair: options.Pair = "en-de",
    device: options.Device = "auto",
    precision: options.Precision = "fp32",
    shortlist: options.Shortlist = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Beyond loopback, set MTLOOP_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free one.")] = 8080,
) -> None:
    """Offer a system over HTTP.

    POST a request such as {"source": "Hello."} to it, or name it as http:url=ADDRESS. If the environment variable
    MTLOOP_TOKEN is set, every request must carry it as a bearer token.
    """
    from mtloop.api import systems
    from mtloop.harness.core.protocol import Numerics

    systems.serve(system, pair, device, host, port, Numerics(precision, shortlist))


fairseq_app = Typer(help="Set up real fairseq, for the kind fairseq.", rich_markup_mode=None)


@fairseq_app.command(cls=Command)
def install(
    folder: Annotated[
        Path | None, Argument(metavar="[FOLDER]", help="By default $MTLOOP_FAIRSEQ, or else in the user's cache.")
    ] = None,
) -> None:
    """Build an environment with fairseq in it. This takes minutes, and needs pip and a C++ compiler."""
    from mtloop.systems.adapters.fairseq.environment import FairseqEnvironment

    environment = FairseqEnvironment(folder)
    environment.build()
    system = "fairseq:model=CHECKPOINT" + (f",environment={environment.folder}" if folder else "")
    print_notes(
        f"fairseq {environment.release} is ready: use --system {system}.",
        f"Its own commands are there too, such as {environment.program('fairseq-train')}.",
    )
