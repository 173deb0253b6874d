"""`make gpu-check`: the device's tests, a short training and the benchmark, with no network, into one report.

The model has t5-small's shape, random weights and made-up words. It translates nothing, and seldom stops before its
length limit, so its times are those of long outputs.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import time
from importlib.metadata import version
from itertools import islice, product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[2]
SECONDS = 450  # for all steps together, which leaves half a minute of the eight for the rest
# The other tests that are marked `cuda` download t5-small.
TESTS = ["tests/systems/builtin/test_devices.py", "tests/systems/training/test_learning.py"]
T5_SMALL = {
    "width": 512,
    "feed_forward": 2048,
    "heads": 8,
    "head_width": 64,
    "encoder_layers": 6,
    "decoder_layers": 6,
    "positions": "relative",
    "norm": "rms",
    "norm_first": True,
    "bias": False,
}
_CONSONANTS = "bdfgklmnprst"  # tokens too, as a vocabulary must know the first letter of each of its words
WORDS = 31_985  # with those, three special tokens and a hundred sentinels, T5's 32,100
_OUTPUT_KEPT = 6000  # characters of a step's output


def make_model(folder, longest):
    """And its texts, in which each word has one translation."""
    from safetensors.torch import save_file
    from support.tiny import random_network, word_vocabulary

    from mtloop.systems.model import folder as layout

    syllables = ["".join(letters) for letters in product(_CONSONANTS, "aeiou")]
    words = ["".join(parts) for parts in islice(product(syllables, repeat=3), WORDS)]
    vocabulary, model = word_vocabulary([*words, *_CONSONANTS]), folder / "random"
    network = random_network(vocabulary, 0, **T5_SMALL)
    model.mkdir()
    manifest = layout.Manifest(kind="transformer", pair="en-de", prompt="", architecture=network.shape)
    layout.write_manifest(model, manifest)
    save_file(network.state_dict(), model / layout.WEIGHTS)
    (model / layout.VOCABULARY).write_bytes(vocabulary.serialized)
    chance = Random(0)
    lines = [chance.choices(range(500), k=chance.randint(longest // 2, longest)) for _ in range(2000)]
    for side, first in (("en", 0), ("de", 500)):
        (folder / side).write_text("".join(" ".join(words[first + word] for word in line) + "\n" for line in lines))


def steps(device):
    """Each one's name and command. On a CPU they are small: there they only show that the check works."""
    on_gpu = device != "cpu"
    mtloop, text = str(Path(sys.executable).with_name("mtloop")), f"--source en --reference de --device {device}"
    chosen = ["-m", "cuda"] if on_gpu else ["-k", "cpu"]
    yield "tests", [sys.executable, "-m", "pytest", "-q", *chosen, *(str(ROOT / file) for file in TESTS)]
    training = f"--updates {100 if on_gpu else 2} --set batch_tokens={1024 if on_gpu else 64} --set holdout=8"
    yield "training", [mtloop, *f"train bitiimt --output trained --model random {training} {text}".split()]
    systems = "--system lcd --system bitiimt:model=trained --suggest prefix --rounds 2"
    for name, options, sentences in (
        ("benchmark, fp32", systems, 6),
        ("benchmark, bf16", f"{systems} --precision bf16", 6),
        ("benchmark, batches", f"--system transformer --batch {32 if on_gpu else 2}", 32),
    ):
        given = f"{options} --limit {sentences if on_gpu else 2} {text}"
        yield name, [mtloop, *f"bench --model random --peer none --json {given}".split()]


def carry_out(name, command, folder, seconds):
    """A step fails if it runs out of time, or if any response of a benchmark fails."""
    started = time.monotonic()
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    step = {"step": name, "command": " ".join(command)}
    try:
        done = subprocess.run(command, cwd=folder, env=offline, capture_output=True, text=True, timeout=max(seconds, 0))
    except subprocess.TimeoutExpired:
        return step | {"passed": False, "seconds": round(time.monotonic() - started), "output": "It ran out of time."}
    step |= {"passed": done.returncode == 0, "seconds": round(time.monotonic() - started)}
    if not (step["passed"] and "--json" in command):
        return step | {"output": (done.stdout + done.stderr)[-_OUTPUT_KEPT:]}
    keys = "label", "work", "segments", "failed", "ms_median", "ms_p95", "ms_mean"
    rows = [{key: row[key] for key in keys} for row in json.loads(done.stdout)["rows"]]
    return step | {
        "passed": not any(row["failed"] for row in rows),
        "rows": rows,
        "output": done.stderr[-_OUTPUT_KEPT:],
    }


def machine(device):
    import torch

    from mtloop.systems.model.backend import choose_device, describe_device

    return {
        "device": describe_device(choose_device(device)),
        "cuda": torch.version.cuda,
        "platform": platform.platform(),
        "python": platform.python_version(),
        "packages": {name: version(name) for name in ("mtloop", "torch", "numpy")},
    }


def main(arguments=None):
    from mtloop import InputError

    deadline = time.monotonic() + SECONDS
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--report", type=Path, default=Path("gpu-check.json"))
    given = parser.parse_args(arguments)
    try:
        report = machine(given.device) | {"steps": []}
    except InputError:
        parser.exit(2, "torch finds no GPU: install its CUDA build, or try the check with DEVICE=cpu.\n")
    with TemporaryDirectory() as folder:
        make_model(Path(folder), 4 if given.device == "cpu" else 12)
        for name, command in steps(given.device):
            report["steps"].append(step := carry_out(name, command, folder, deadline - time.monotonic()))
            print(f"{name}: {'passed' if step['passed'] else 'FAILED'} in {step['seconds']} s", flush=True)
    report["passed"] = all(step["passed"] for step in report["steps"])
    written = json.dumps(report, indent=2)
    for private, shown in ((folder, "TEMPORARY"), (sys.prefix, "ENVIRONMENT"), (ROOT, "."), (Path.home(), "~")):
        written = written.replace(json.dumps(str(private))[1:-1], shown)
    given.report.write_text(written + "\n")
    print(f"The report is {given.report}.")
    return 0 if report["passed"] else 1


if __name__ == "__main__":
    sys.exit(main())
