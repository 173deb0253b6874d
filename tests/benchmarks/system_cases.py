"""The built-in systems, with t5-small, and `lcd` with a decoder-only model.

The cases use only what is public, and import it late, so that a revision loses only the cases that it lacks.
"""

import os
from functools import lru_cache
from tempfile import TemporaryDirectory
from uuid import uuid4

from benchmarks.sentences import SENTENCES
from benchmarks.work import Work


@lru_cache(maxsize=1)  # the cases of a kind follow each other
def loaded(kind, options):
    import mtloop

    system = mtloop.load_system(kind, **options.given())
    if "domains" in getattr(system, "provenance", {}):  # it would hand back these drafts unread
        return mtloop.load_system(f"{kind}:domain=any", **options.given())
    return system


def response(kind, length, blanks, options):
    """One response in a new dialogue, so that nothing is in a cache."""
    from mtloop import Pair, Request, Template

    system, sentence = loaded(kind, options), SENTENCES[length]
    template = Template(sentence.parts(blanks) if blanks else [])
    template = template.prefix() if kind == "prefix" else template
    assert template.blanks == blanks

    def prepare():
        draft = sentence.draft if kind == "ape" else None
        pair = Pair("en", "de")
        return Request(source=sentence.source, pair=pair, template=template, draft=draft, dialogue=uuid4().hex)

    def run(request):
        [answer] = system.respond([request])
        return answer.error, answer.text

    def check(result):
        error, text = result
        assert error is None, error
        assert not template or template.matches(text), f"{text!r} breaks its template"
        assert len(set(text.split()) - {word for part in template.kept for word in part.text.split()}) > 0, text
        wanted = set(sentence.reference.split())
        assert len(wanted & set(text.split())) >= len(wanted) / 3, f"{text!r} is far from the reference"

    return Work(prepare, run, check)


def dialogue(kind, options):
    """A first response and two rounds that each type a word: here a system's cache is meant to count."""
    from mtloop import Pair, Request, Round, Template, Turn

    system, source = loaded(kind, options), SENTENCES["short"].source
    reference = "Unser kleiner Laden bleibt heute zu."  # far from what the model would write, so it takes the rounds

    def run(name):
        history, revision, template = (), None, Template()
        for _ in range(3):
            if history:
                turn = Turn(text=history[-1].text, reference=reference)
                revision = turn.type(turn.missing[:1])
                template = revision.template.prefix() if kind == "prefix" else revision.template
                assert template.blanks
            request = Request(source=source, pair=Pair("en", "de"), template=template, history=history, dialogue=name)
            [answer] = system.respond([request])
            assert answer.error is None, answer.error
            matched = template.matches(answer.text) if template else None
            history += (
                Round(revision=revision, template=template, text=answer.text, matched=matched, details=answer.details),
            )
        return [(past.matched, past.text) for past in history]

    def check(rounds):
        assert [matched for matched, _ in rounds] == [None, True, True], rounds

    return Work(lambda: uuid4().hex, run, check)


def later_round(kind, options):
    """One word of the first response is replaced. Only that round is timed, and the rest may be written as before."""
    from mtloop import Pair, Request, Round, Template

    system, source, pair = loaded(kind, options), SENTENCES["medium"].source, Pair("en", "de")

    def prepare():
        name = uuid4().hex
        [first] = system.respond([Request(source=source, pair=pair, dialogue=name)])
        template = Template(["Die Gemeinde", None, *([] if kind == "prefix" else [" ".join(first.text.split()[4:])])])
        return Request(source=source, pair=pair, template=template, history=(Round(text=first.text),), dialogue=name)

    def run(request):
        [answer] = system.respond([request])
        return request.template.matches(answer.text), answer.text

    def check(result):
        assert result[0], result
        assert "Schulen" in result[1], result

    return Work(prepare, run, check)


def suggestion(follows, options):
    """A letter in the middle of a sentence: first in its dialogue, or after the letter before it."""
    from mtloop import Kept, Pair, Request, Template

    system, sentence = loaded("prefix", options), SENTENCES["long"]
    typed = sentence.reference[: sentence.reference.index("Bürgermeister") + 2]

    def request(text, dialogue):
        asked = {"template": Template([Kept(text, open=True), None]), "next_words": 3, "alternatives": 2}
        return Request(source=sentence.source, pair=Pair("en", "de"), dialogue=dialogue, **asked)

    def prepare():
        name = uuid4().hex
        system.respond([request(typed[:-1], name)] * follows)
        return request(typed, name)

    def check(text):
        assert text.startswith(f"{typed}rgermeister"), text
        assert len(text.split()) <= len(typed.split()) + 2, text

    return Work(prepare, lambda request: system.respond([request])[0].text, check)


@lru_cache(maxsize=1)
def decoder(precision):
    """The model that BENCH_DECODER names, or a small random Llama."""
    from support.tiny_decoders import save_decoder

    import mtloop

    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        sizes = {"hidden_size": 256, "intermediate_size": 1024, "num_hidden_layers": 4, "initializer_range": 0.02}
        model = os.environ.get("BENCH_DECODER") or save_decoder("llama", folder, **sizes)
        return mtloop.load_system(f"lcd:model={model},beam=1", precision="bf16" if precision == "bf16" else "fp32")


def decoder_round(follows, options):
    """One template, first in its dialogue or after one that lacked a word. At beam 1 the blank stays all but empty."""
    import torch

    from mtloop import Pair, Request, Round, Template

    system, sentence = decoder(options.precision), SENTENCES["long"]
    *before, word, _, last = sentence.reference.split()

    def request(words, dialogue, history=()):
        template = Template([" ".join(words), None, last])
        return Request(
            source=sentence.source, pair=Pair("en", "de"), template=template, history=history, dialogue=dialogue
        )

    def prepare():
        name = uuid4().hex
        history = tuple(Round(text=one.text) for one in system.respond([request(before, name)] * follows))
        return request([*before, word], name, history)

    def run(request):
        read = []

        def count(module, given):
            if isinstance(module, torch.nn.Embedding):
                read.append(given[0].numel())

        with torch.nn.modules.module.register_module_forward_pre_hook(count):
            [answer] = system.respond([request])
        assert request.template.matches(answer.text), answer
        return read[0], answer.text  # the later passes write

    def check(result):
        """No token is shorter than a byte. One that is known is read again, to score the first new one."""
        read, new = result[0], len(f" {word}".encode())
        assert (read <= new + 1) == follows, f"it read {read} tokens, and {new} bytes are new"

    return Work(prepare, run, check)
