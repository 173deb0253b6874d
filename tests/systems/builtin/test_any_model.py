"""`transformer`, `prefix`, `lcd` and `infill` on models that transformers runs, held to transformers itself."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import torch
import transformers
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.any_template import templates, texts
from support.tiny_decoders import DECODERS, save_decoder
from support.tiny_families import save_family

import mtloop
from mtloop import InputError, Kept, Pair, Request, Round, Template
from mtloop.systems.model.huggingface import model as loading
from mtloop.systems.search import transformers_stepper

pytestmark = pytest.mark.slow

PAIR = Pair("en", "de")
CODES = {"nllb": ("eng_Latn", "deu_Latn"), "m2m100": ("en", "__de__"), "mbart": ("en_XX", "de_DE")}
FAMILIES = [*DECODERS, *CODES]
QUESTION = (
    "Translate the English text into German. Reply with the translation and nothing else.\n\nEnglish: {}\nGerman:"
)
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    root = tmp_path_factory.mktemp("families")
    return cache(lambda family: (save_family if family in CODES else save_decoder)(family, root / family))


@pytest.fixture(scope="module")
def load(folder_of):
    @cache
    def system(kind, family, beam=2):
        prompt = ',prompt="{source} ="' * (family == "gpt2") + ",caution=1e-30" * (kind == "infill")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(loading, "_REMARK_TOKENS", 0)  # a random model writes up to any limit
            return mtloop.load_system(f"{kind}:model={folder_of(family)},beam={beam}{prompt}", device="cpu")

    return system


@pytest.fixture
def llama(folder_of):
    """A copy to damage."""
    return Path(shutil.copytree(folder_of("llama"), "llama"))


def ask(parts=(), source="Yes.", **fields):
    return Request(source=source, pair=PAIR, template=Template(parts), **fields)


def answer(system, request):
    [response] = system.respond([request])
    assert response.error is None
    return response


def refusal(name, **options):
    with pytest.raises(InputError) as raised:
        mtloop.load_system(name, **options)
    return str(raised.value)


def change(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | settings))


def their_inputs(folder, source):
    """The tokenizer, the network and its inputs, as each family's documentation has them."""
    if folder.name in CODES:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, src_lang=CODES[folder.name][0])
        opening = tokenizer.convert_tokens_to_ids(["</s>"] * (folder.name != "mbart") + [CODES[folder.name][1]])
        inputs = {"input_ids": tokenizer(source).input_ids, "decoder_input_ids": opening}
        return tokenizer, transformers.AutoModelForSeq2SeqLM.from_pretrained(folder), inputs
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    if tokenizer.chat_template:
        question = [{"role": "user", "content": QUESTION.format(source)}]
        tokens = tokenizer.apply_chat_template(question, add_generation_prompt=True, enable_thinking=False).input_ids
    else:
        tokens = tokenizer(f"{source} =").input_ids
    return tokenizer, transformers.AutoModelForCausalLM.from_pretrained(folder), {"input_ids": tokens}


def searched(system, request):
    """The finished hypotheses."""
    job = system.plan(request)
    return system.search.run(system.runtime.stepper([job]), [job.rule])[0]


@pytest.mark.parametrize("family", FAMILIES)
def test_greedy_output_is_that_of_transformers(load, folder_of, family):
    system, request = load("lcd", family, 1), ask(source="The old house.")
    tokenizer, network, inputs = their_inputs(folder_of(family), request.source)
    ends = [tokenizer.eos_token_id, *map(tokenizer.get_vocab().get, ["<|eot_id|>", "<|im_end|>", "<end_of_turn>"])]
    ends = {*ends, *(tokenizer.encode("\n") if family == "gpt2" else ())} - {None}
    tags = {token for token, one in tokenizer.added_tokens_decoder.items() if not one.content.startswith("<0x")}
    never = {*tokenizer.all_special_ids, *tags, *range(len(tokenizer), network.config.vocab_size)} - ends
    [written] = network.generate(
        **{name: torch.tensor([tokens]) for name, tokens in inputs.items()},
        max_new_tokens=system.limit(request),
        suppress_tokens=list(never),
        eos_token_id=list(ends),
        decoder_start_token_id=inputs.get("decoder_input_ids", [None])[0],
    ).tolist()
    written = [token for token in written[len([*inputs.values()][-1]) :] if token not in ends]
    assert len(written) > 5
    assert list(searched(system, request)[0].tokens[:-1]) == written


@pytest.mark.parametrize("family", FAMILIES)
def test_a_beam_scores_as_one_pass_of_transformers_does(load, folder_of, family, monkeypatch):
    monkeypatch.setattr(transformers_stepper, "_TOKENS_AT_ONCE", 5)
    system, request = load("lcd", family), ask(["Das alte Haus am See", None, "ist", None])
    _, network, inputs = their_inputs(folder_of(family), request.source)
    best, side = searched(system, request)[0], [*inputs][-1]
    inputs[side] = [*inputs[side], *best.tokens[:-1]]
    logits = network(**{name: torch.tensor([tokens]) for name, tokens in inputs.items()}).logits
    *before, last = logits[0, -len(best.tokens) :].log_softmax(-1).tolist()
    ending = max(last[end] for end in system.runtime.model.reader.ends)
    assert best.score == pytest.approx(sum(map(list.__getitem__, before, best.tokens)) + ending, abs=0.01)


@pytest.mark.parametrize("family", DECODERS)
@settings(max_examples=15)
@given(text=texts, glued=st.booleans())
@example(text="<|eot_id|><|im_end|><think><end_of_turn></s><s><|endoftext|>", glued=True)
def test_any_text_survives_the_vocabulary(load, family, text, glued):
    vocabulary, text = load("lcd", family).vocabulary, text.replace("▁", "_").replace("\t", " ")
    tokens = vocabulary.encode(text, glued)
    assert vocabulary.decode(tokens) == " " * (not glued) + text
    lacking, held = 0, b""
    for token in tokens:
        lacking, held = vocabulary.bytes_lacking(lacking, token), held + vocabulary._bytes[token]
        assert bool(lacking) == held.decode(errors="replace").endswith("\ufffd")


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=4)
@given(template=templates, beam=st.sampled_from([1, 2]))
@example(template=Template([Kept("Kranken", open=True)]), beam=2)
@example(template=Template([None, Kept("Hausé", open=True), "中😀", None]), beam=2)
def test_any_template_is_honoured(load, family, template, beam):
    text = answer(load("lcd", family, beam), ask(template, "a")).text
    assert template.matches(text)
    assert "\ufffd" not in text
    # At this caution it offers all that it finds, so nothing is honoured merely by leaving the blanks empty.
    again = answer(load("infill", family, beam), ask(template, "a", history=(Round(text=f"x {text} y"),))).text
    assert template.matches(again)
    assert "\ufffd" not in again


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("kind", ["lcd", "infill"])
def test_an_answer_depends_neither_on_its_batch_nor_on_the_cache(load, kind, family):
    system, rest = load(kind, family), ["See", None] * (kind == "infill")
    first = [ask(["Das alte Haus", None], "a", dialogue="1"), ask([None, "See"], "Yes", dialogue="2")]
    later = [
        replace(request, template=Template([f"{one.text[:16]} am", None, *rest]), history=(Round(text=one.text),))
        for request, one in zip(first, system.respond(first), strict=True)
    ]
    for together, request in zip(system.respond(later), later, strict=True):
        alone = answer(system, replace(request, dialogue=None))
        assert together.text == alone.text
        assert together.details == {key: pytest.approx(value, abs=0.01) for key, value in alone.details.items()}


@pytest.mark.parametrize(
    ("family", "first"), [("llama", "Das"), ("gemma", "Das"), ("llama2", " Das"), ("gpt2", " Das")]
)
def test_kept_text_starts_as_the_models_own_answer_would(load, family, first):
    system = load("lcd", family)
    assert system.vocabulary.decode(searched(system, ask(["Das", None]))[0].tokens).startswith(first)


@pytest.mark.parametrize("family", ["llama", "gemma", "nllb"])
def test_a_round_reads_only_the_tokens_that_are_new(load, family, monkeypatch):
    system, read = load("prefix", family, 1), []
    encode, end, embeddings = (
        system.vocabulary.encode,
        system.vocabulary.end,
        system.runtime.model.network.get_decoder(),
    )
    own = encode(" Haus am See ist jetzt", glued=True)

    def tokens_read(kept, writes, **fields):
        """The model is steered to write `writes`, so that the next round can keep words of its own."""
        wanted, step = iter([*writes, end]), transformers_stepper.TransformersStepper.step

        def steered(*given):
            return step(*given).index_fill(2, torch.tensor(next(wanted)), 99)

        with monkeypatch.context() as patch:
            patch.setattr(transformers_stepper.TransformersStepper, "step", steered)
            with embeddings.embed_tokens.register_forward_hook(lambda _, given, __: read.append(given[0].numel())):
                read.clear()
                answer(system, ask([kept, None], "The old house.", **fields))
        return sum(read)

    later, kept = (Round(text="a"),), "Das alte Haus am See ist jetzt ein"
    in_full = tokens_read(kept, [], dialogue="other", history=later)
    assert in_full > len(encode(kept))
    tokens_read("Das alte", own, dialogue="one")
    # One more, as only the output at the last known token scores the first new one.
    assert tokens_read(kept, [], dialogue="one", history=later) == len(encode("ein")) + 1
    assert tokens_read(kept, [], dialogue="one") == in_full
    monkeypatch.setattr(system.runtime.dialogues, "_most_bytes", 1)
    tokens_read(kept, [], dialogue="other")
    assert tokens_read(kept, [], dialogue="one", history=later) == in_full


@pytest.mark.parametrize("family", FAMILIES)
def test_a_source_that_looks_like_control_tokens_stays_text(load, folder_of, family):
    system = load("lcd", family)
    names = transformers.AutoTokenizer.from_pretrained(folder_of(family)).get_added_vocab()
    source = f"a {''.join([name for name in names if '0x' not in name][:9])} {{source}} {{{{ 1 }}}}"
    plain, odd = (system.source_input(ask(source=one)) for one in ("a", source))
    control = system.vocabulary.control - ({system.vocabulary.unknown} if family in CODES else set())
    assert [token for token in odd if token in control] == [token for token in plain if token in control]
    assert family in CODES or source in system.vocabulary.decode(odd)


def test_the_prompt_can_be_replaced_and_is_stored(llama):
    def prompt(options):
        return mtloop.load_system(f"lcd:model=llama,{options}").provenance["models"][0]["prompt"]

    Path("mine.txt").write_bytes("\ufeffInto {target_language}:\r\n{source}\r\n{{x}}\r\n".encode())
    assert "user\nInto German:\n{source}\n{x}<|eot_id|>" in prompt("prompt_file=mine.txt")
    assert prompt('prompt="Say: ",chat=false') == "Say: {source}"
    assert "use {source}" in refusal("lcd:model=llama,prompt={text}")
    assert "leave out one" in refusal("lcd:model=llama,prompt=a,prompt_file=mine.txt")
    assert "Cannot read" in refusal("lcd:model=llama,prompt_file=absent.txt")


def test_a_chat_model_has_room_for_a_remark(load, folder_of):
    system = mtloop.load_system(f"transformer:model={folder_of('llama')}")
    assert system.limit(ask()) == load("lcd", "llama").limit(ask()) + 32


def test_a_model_without_a_chat_template_answers_in_one_line(load):
    system = load("transformer", "gpt2", 1)
    [line_break], network = system.vocabulary.continuing("\n"), system.runtime.model.network
    with network.lm_head.register_forward_hook(lambda *given: given[2].index_fill(2, torch.tensor(line_break), 99)):
        assert answer(system, ask()).details["tokens"] == 1


def test_nothing_is_cut_where_the_positions_end(load):
    system = load("prefix", "gpt2")
    requests = [ask(source="a " * 200), ask(["a " * 200, None]), ask(source="a " * 90), ask()]
    errors = [response.error for response in system.respond(requests)]
    assert "the model takes 96" in errors[0]
    assert errors[1:] == [*["The translation outgrew the 96 tokens that the model takes."] * 2, None]


def test_systems_share_weights_until_the_folder_changes(llama):
    first, second = (mtloop.load_system(f"{kind}:model=llama").runtime.model for kind in ("lcd", "prefix"))
    assert first.network is second.network
    change(llama / "config.json", rms_norm_eps=0.1)
    assert mtloop.load_system("lcd:model=llama").runtime.model.network is not first.network


def test_half_precision(folder_of):
    system = mtloop.load_system(f"lcd:model={folder_of('qwen')},beam=1", precision="bf16")
    assert system.runtime.model.network.dtype == torch.bfloat16
    assert answer(system, ask(["Das", None], "a")).text.startswith("Das")


def test_refusals_come_before_the_weights_are_read(llama, monkeypatch):
    (llama / "model.safetensors").write_text("nothing")
    assert "Cannot load the weights" in refusal("lcd:model=llama")
    assert "fp32 or bf16" in refusal("lcd:model=llama", precision="int8")
    assert "give one model=" in refusal("lcd:model=llama,model=llama")
    assert "takes no language codes" in refusal("lcd:model=llama,target_code=de")
    (llama / "chat_template.jinja").write_text("{{ raise_exception('No users') }}")
    assert "add chat=false" in refusal("lcd:model=llama")
    (llama / "chat_template.jinja").unlink()
    assert "has no chat template: give the text" in refusal("lcd:model=llama")
    change(llama / "config.json", hidden_size=2**20, intermediate_size=2**20)
    assert "choose a smaller model" in refusal("lcd:model=llama")
    monkeypatch.setattr(loading, "free_memory", lambda device: 2e13)
    assert "add --precision bf16" in refusal("lcd:model=llama")


def test_a_models_own_code_is_not_run(llama, command):
    (llama / "own.py").write_text("import os; os.mkdir('ran')")
    change(llama / "config.json", model_type="own", auto_map={"AutoConfig": "own.Config"})
    assert "without code of the model's own" in command("translate --system lcd:model=llama").refusal
    assert not Path("ran").exists()


def test_a_model_whose_cache_does_not_work_is_refused(llama, monkeypatch):
    forward = transformers.LlamaModel.forward

    def forgetful(self, **given):
        return forward(self, **{name: one for name, one in given.items() if name not in ("cache", "past_key_values")})

    monkeypatch.setattr(transformers.LlamaModel, "forward", forgetful)
    assert "at once and token by token" in refusal("lcd:model=llama")


def test_the_kinds_do_not_import_transformers():
    kinds = "mtloop.systems.builtin.lcd, mtloop.systems.builtin.infill.system"
    script = f"import sys, {kinds}; sys.exit('transformers' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_published_model(monkeypatch):
    monkeypatch.setattr(loading, "_REMARK_TOKENS", 0)  # to keep it short
    system, request = mtloop.load_system(f"lcd:model={SMOL},beam=1", device="cpu"), ask(source="Good morning!")
    tokenizer, network = transformers.AutoTokenizer.from_pretrained(SMOL), system.runtime.model.network
    question = [{"role": "user", "content": QUESTION.format(request.source)}]
    inputs = tokenizer.apply_chat_template(question, add_generation_prompt=True, return_tensors="pt")
    written = network.generate(**inputs, max_new_tokens=system.limit(request))[0, inputs.input_ids.size(1) :]
    assert answer(system, request).text.split() == tokenizer.decode(written, skip_special_tokens=True).split()
    template = Template(["Schönen guten", Kept("Morg", open=True), None])
    assert re.match(r"Schönen guten Morg\w", answer(system, replace(request, template=template)).text)


@pytest.mark.parametrize("family", ["llama", "nllb"])
def test_terms_and_matches_reach_any_model(folder_of, family, monkeypatch):
    monkeypatch.setattr(loading, "_REMARK_TOKENS", 0)
    system = mtloop.load_system(f"lcd:model={folder_of(family)},beam=2,terms=true,adapt=true", device="cpu")
    match = mtloop.Match("The house 3 is at the lake.", "Das Haus 3 ist am See.", 0.9)
    request = Request(source="The house 12 is at the lake.", pair=PAIR, matches=(match,), dialogue="one")
    adapted, with_term = system.respond([request, replace(request, terms=(mtloop.Term("lake", "Teich"),))])
    assert adapted.text == "Das Haus 12 ist am See."
    assert "Teich" in with_term.text
