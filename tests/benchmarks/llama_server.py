"""The kind llm against llama.cpp's real server: `systems check` and a few dialogues, for each way to answer.

PYTHONPATH=tests python -m benchmarks.llama_server --source newstest2013.de --reference newstest2013.en

It needs llama-server on PATH and the package gguf. It makes its own GGUF file of SmolLM2-135M-Instruct.
"""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from support.scripted import stored_dialogues

import mtloop
from mtloop.api.systems import check_system
from mtloop.systems.adapters.llm.prefill import PREFILLS, TRIAL_PROMPT, TRIAL_START, TRIAL_TOKENS

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PAIR = "de-en"  # in German the model goes round in circles, so that no dialogue gets past its first round
WAYS = ["answer=fills", "answer=prefill", "answer=text"]


def write_gguf(path):
    config, tokenizer, chat = (
        json.loads(Path(hf_hub_download(MODEL, f"{name}.json")).read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_tokenizer(writer, config, tokenizer)
    writer.add_chat_template(chat["chat_template"])
    _add_weights(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, config, tokenizer):
    vocabulary, special = tokenizer["model"]["vocab"], {one["content"] for one in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if one in special else gguf.TokenType.NORMAL for one in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _add_weights(writer, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    with safe_open(hf_hub_download(MODEL, "model.safetensors"), "pt") as weights:
        for key in weights.offset_keys():
            name, weight = names.get_name(key, try_suffixes=[".weight"]), weights.get_tensor(key).float().numpy()
            if "q_proj" in key or "k_proj" in key:  # llama.cpp rotates neighbours, and transformers a head's halves
                weight = weight.reshape(-1, 2, half_head, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
            kind = gguf.GGMLQuantizationType.Q8_0 if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
            writer.add_tensor(name, gguf.quantize(weight, kind), raw_dtype=kind)


@contextmanager
def serving(model, *flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "-m", model, "--host", "127.0.0.1", "--port", str(port), "--alias", "smollm2"]
    command += ["--threads", "1", "--parallel", "1", "--ctx-size", "2048", *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_ready(port):
                if server.poll() is not None:
                    sys.exit(f"The server stopped. To see why, run: {' '.join(map(str, command))}")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def _is_ready(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False


def check(system):
    rows = check_system(system, pair=PAIR)["rows"]
    print("  systems check:", dict(Counter(row["result"] for row in rows)))
    for row in rows:
        if row["result"] == "broken":
            print(f"    {row['case']}: {row['reason']} {row['trials'][0]['answer']!s:.200}")


def simulate(system, sources, references, database):
    report = mtloop.simulate(system, sources, references, pair=PAIR, rounds=2, db=database)
    [row], [dialogues] = report.rows, stored_dialogues(report.run, database)
    rounds = [one for dialogue in dialogues for one in dialogue.rounds]
    print(f"  simulate: kept {row['kept']}, failed {row['failed']} of {len(sources)}")
    for one in rounds:
        print(f"    {one.matched!s:5} {one.template.to_wire()} -> {one.error or one.text!r}")


def ignored_prefills(model):
    """The trial's verdict on each way, beside the truth: the server shows the prompt that it makes."""
    body = {"temperature": 0, "max_tokens": TRIAL_TOKENS, "messages": [{"role": "user", "content": TRIAL_PROMPT}]}
    with serving(model, "--no-prefill-assistant") as url, httpx.Client(trust_env=False, timeout=600) as client:
        print("With --no-prefill-assistant")
        for way in PREFILLS:
            sent = way.added_to(body, TRIAL_START)
            goes_on = client.post(f"{url}/apply-template", json=sent).json()["prompt"].endswith(TRIAL_START)
            reply = client.post(f"{url}/v1/chat/completions", json=sent).json()["choices"][0]["message"]["content"]
            print(f"  {way.name}: the server goes on {goes_on}, the trial says {bool(way.confirmed_by(reply))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--reference", type=Path, required=True)
    parser.add_argument("--sentences", type=int, default=5, help="the first so many of 4 to 7 words")
    parser.add_argument("--way", action="append", help="options of llm, such as answer=fills,show_rejected=true")
    parser.add_argument("--max-tokens", type=int, default=48)
    parser.add_argument("--only", choices=["simulate", "check"])
    parser.add_argument("--gguf", type=Path, help="where to keep the model, for the next run")
    given = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    lines = (path.read_text(encoding="utf-8").split("\n") for path in (given.source, given.reference))
    short = [pair for pair in zip(*lines, strict=True) if 4 <= len(pair[0].split()) <= 7][: given.sentences]
    sources, references = map(list, zip(*short, strict=True))
    with tempfile.TemporaryDirectory() as folder:
        model = given.gguf or Path(folder, "model.gguf")
        if not model.exists():
            write_gguf(model)
        with serving(model) as url:
            for way in given.way or WAYS:
                print(way)
                system = f"llm:url={url}/v1,model=smollm2,max_tokens={given.max_tokens},timeout=600,{way}"
                if given.only != "check":
                    simulate(system, sources, references, Path(folder, "runs.db"))
                if given.only != "simulate":
                    check(system)
        ignored_prefills(model)


if __name__ == "__main__":
    main()
