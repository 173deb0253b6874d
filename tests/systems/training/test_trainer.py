"""Whole trainings: interrupted, diverging, in several processes, and from pretrained models."""

import json
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support import toy
from support.toy import TINY, options, pairs, written

import mtloop
from mtloop import InputError
from mtloop.systems.model import folder as layout
from mtloop.systems.training import shards
from mtloop.systems.training.learner import Learner

pytestmark = pytest.mark.slow

SHORT = TINY | {"updates": 12, "validate_every": 4, "dropout": 0.1, "batch_tokens": 100, "warmup": 2}
REAL = [("The house is old.", "Das Haus ist alt."), ("It rains.", "Es regnet."), ("We stay here.", "Wir bleiben hier.")]


def weights(folder):
    return load_file(Path(folder, layout.WEIGHTS))


def in_a_process(*launcher, output, **settings):
    arguments = ["-m", "mtloop", "train", "bitiimt", "--device=cpu", f"--output={output}", *options(settings)]
    return subprocess.Popen([sys.executable, *launcher, *arguments])


class Death(BaseException):
    pass


def die_at(monkeypatch, owner, name, call):
    real, calls = getattr(owner, name), iter(range(1, 10**6))

    def dying(*arguments):
        if next(calls) == call:
            raise Death
        return real(*arguments)

    monkeypatch.setattr(owner, name, dying)


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    """A training's settings, and the weights that it ends with."""
    folder = tmp_path_factory.mktemp("uninterrupted")
    settings = SHORT | written(pairs(80), folder)  # so few that training passes the end of the data
    mtloop.train("bitiimt", folder / "model", **settings)
    return settings, weights(folder / "model")


@pytest.mark.parametrize("call", range(1, 15))
def test_death_before_any_write_loses_nothing_and_resumes_exactly(uninterrupted, monkeypatch, call):
    settings, expected = uninterrupted
    with monkeypatch.context() as patch:
        die_at(patch, Path, "replace", call)
        with pytest.raises(Death):
            mtloop.train("bitiimt", "broken", **settings)
    if Path("broken", layout.MANIFEST).exists():
        assert mtloop.translate("bitiimt:model=broken", "red dog")[0].error is None
    mtloop.train("bitiimt", "broken", resume=True, **settings)
    torch.testing.assert_close(weights("broken"), expected, rtol=0, atol=0)


def test_a_killed_process_leaves_a_model_that_loads():
    process = in_a_process(output="model", **SHORT | written(pairs(80)) | {"updates": 10**6, "validate_every": 1})
    try:
        while process.poll() is None and not Path("model", layout.MANIFEST).exists():
            time.sleep(0.05)
        time.sleep(0.5)
    finally:
        process.kill()
    assert process.wait() == -signal.SIGKILL
    assert mtloop.translate("bitiimt:model=model", "red dog")[0].error is None


def test_two_processes_make_the_same_update_as_one():
    settings = SHORT | written(pairs(30)) | {"batches_per_update": 3, "updates": 4}
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    assert in_a_process(*torchrun, "--rdzv-endpoint=127.0.0.1:0", output="two", **settings).wait() == 0
    one = mtloop.train("bitiimt", "one", device="cpu", **settings)["training"]
    two = layout.read_manifest(Path("two")).training
    assert (two["processes"], two["examples"]) == (2, one["examples"])
    assert two["examples"] > 30, "the second process built no shard that was learned from"
    assert two["best_loss"] == pytest.approx(one["best_loss"], abs=1e-5)
    # A key's bias has no true gradient, and Adam makes whole steps of its rounding noise.
    ours, theirs = (torch.cat([tensor.flatten() for tensor in weights(name).values()]) for name in ("one", "two"))
    assert ((ours - theirs).abs() < 1e-5).float().mean() > 0.99


@pytest.mark.parametrize("updates", [1, 2, 5])
def test_a_training_that_diverges_says_so_and_leaves_weights_that_are_numbers(updates):
    with pytest.raises(mtloop.InputError, match="diverged"):
        mtloop.train(
            "transformer", "model", **written(REAL * 2 + [("Yes.", "Ja.")]), updates=updates, learning_rate=1e9
        )
    assert all(tensor.isfinite().all() for tensor in weights("model").values())


def test_the_best_checkpoint_is_kept_and_not_the_last(monkeypatch):
    losses, seen = iter([3.0, 1.0, 2.0]), []

    def validate(learner, batches):
        seen.append({name: tensor.detach().cpu().clone() for name, tensor in learner.parameters.items()})
        return next(losses)

    monkeypatch.setattr(Learner, "validate", validate)
    assert mtloop.train("transformer", "model", **SHORT | written(pairs(80)))["training"]["best_update"] == 8
    torch.testing.assert_close(weights("model"), seen[1])


def test_memory_does_not_grow_with_the_corpus(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_ROWS", 500)

    def corpus(count):
        return written((f"{source} {number}", target) for number, (source, target) in enumerate(pairs(count)))

    mtloop.train("transformer", "first", **SHORT | corpus(6000) | {"updates": 1})  # pays for imports, untraced
    peaks = []
    for count in (6000, 48_000):
        files = corpus(count)
        tracemalloc.start()
        mtloop.train("transformer", f"model{len(peaks)}", **SHORT | files | {"updates": 1})
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize(("kind", "method"), [("bitiimt", "adapter"), ("ape", "adapter"), ("transformer", "full")])
def test_a_pretrained_model_is_trained_and_still_translates(kind, method):
    rows = [(*row, row[1]) for row in REAL] if kind == "ape" else REAL
    mtloop.train(kind, "model", method=method, updates=2, **written(rows))
    request = mtloop.Request(source="The dog is big.", pair=mtloop.Pair.parse("en-de"), draft="Der Hund ist groß.")
    assert mtloop.translate(f"{kind}:model=model", request)[0].text == "Der Hund ist groß."
    assert (Path("model", layout.WEIGHTS).stat().st_size < 5 * 2**20) == (method == "adapter")
    shutil.rmtree("model")  # up to 1 GB, which then never reaches the disk


def test_ablations_add_the_parameters_that_they_name():
    def size(name, **ablation):
        files = written([(*row, row[1]) for row in pairs(80)])
        manifest = mtloop.train("ape", name, **SHORT | files | ablation | {"updates": 1, "tune_margin": False})
        mtloop.load_system(f"ape:model={name}")
        return sum(tensor.numel() for tensor in weights(name).values()), manifest["architecture"]

    paper, shape = size("paper")
    width, inner = shape["width"], shape["feed_forward"]
    block = 4 * (width * width + width) + 2 * width * inner + inner + width + 2 * 2 * width
    assert size("separate", shared_encoder=False)[0] - paper == shape["encoder_layers"] * block
    assert size("untied", tied_embeddings=False)[0] - paper == 3 * shape["vocabulary"] * width


def test_a_post_editor_gets_a_domain_from_the_first_corpus_less_what_is_held_out():
    rows = [(*row, row[1]) for row in pairs(80)]
    corpora = [written(rows), written([("zzz qqq", "rot", "rot")] * 50, folder="other")]
    settings = SHORT | {"updates": 1, "corpora": corpora, "domain_share": 0.5, "tune_max_changes": True}
    manifest = mtloop.train("ape", "model", **settings)
    system, held = mtloop.load_system("ape:model=model"), [row[0] for row in rows[-8:]]
    assert (system.margin, system.max_changes) == (manifest["margin"], manifest["max_changes"])
    tokens = [system.model.vocabulary.encode(row[0]) for row in rows if row[0] not in held]
    assert sum(system.model.domain.counts) == sum(map(len, tokens))
    asked = [mtloop.Request(source=source, pair=mtloop.Pair.parse("en-de"), draft="rot") for source in held]
    assert sum(one.details.get("declined") == "domain" for one in system.respond(asked)) == 4


def test_a_model_is_used_only_as_what_it_is():
    settings = SHORT | written([(*row, row[1]) for row in pairs(80)]) | {"updates": 1}
    mtloop.train("bitiimt", "model", **settings)
    before = {path: path.read_bytes() for path in Path("model").iterdir()}
    for attempt, cause in [
        (lambda: mtloop.load_system("ape:model=model"), "for bitiimt, not ape"),
        (lambda: mtloop.load_system("bitiimt:model=model", pair="en-fr"), "only en-de"),
        (lambda: mtloop.train("ape", "other", **settings | {"method": "full", "model": "model"}), "not ape"),
        (lambda: mtloop.train("ape", "model", resume=True, **settings), "kind = bitiimt"),
        (lambda: mtloop.train("bitiimt", "model", resume=True, **settings | {"seed": 1}), "seed = 0"),
        (lambda: mtloop.train("bitiimt", "model", **settings), "--resume"),
    ]:
        with pytest.raises(InputError, match=cause):
            attempt()
    assert {path: path.read_bytes() for path in Path("model").iterdir()} == before

    manifest = Path("model", layout.MANIFEST)
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"format": 99}))
    with pytest.raises(InputError, match="newer mtloop"):
        mtloop.load_system("bitiimt:model=model")


def test_training_short_of_memory_and_with_no_default_device_makes_the_same_updates(monkeypatch):
    settings, loss = toy.TINY | toy.written(toy.pairs(200)) | {"updates": 6, "device": "cpu"}, Learner._loss
    roomy = mtloop.train("bitiimt", "roomy", **settings)["training"]["best_loss"]

    def cramped(learner, batch, smoothing):
        if len(batch) > room:
            raise torch.OutOfMemoryError
        return loss(learner, batch, smoothing)

    monkeypatch.setattr(Learner, "_loss", cramped)
    for name in ("update", "validate"):
        monkeypatch.setattr(Learner, name, on_meta(getattr(Learner, name)))
    room = 5
    assert mtloop.train("bitiimt", "cramped", **settings)["training"]["best_loss"] == pytest.approx(roomy, abs=1e-3)
    room = 0
    with pytest.raises(InputError, match="cannot hold one example"):
        mtloop.train("bitiimt", "hopeless", **settings)


def on_meta(method):
    def wrapped(*given):
        with torch.device("meta"):
            return method(*given)

    return wrapped


def test_one_file_trains_as_separate_ones_do(write):
    rows, settings = toy.pairs(100), toy.TINY | {"updates": 2}
    write("pairs.csv", ["Target;Source", *(f"{reference};{source}" for source, reference in rows)])
    one = mtloop.train("transformer", "one", data="pairs.csv", **settings)["training"]
    two = mtloop.train("transformer", "two", **toy.written(rows), **settings)["training"]
    assert (one["data_sha256"], one["best_loss"]) == (two["data_sha256"], two["best_loss"])
    assert two["recipe"]["corpora"][0].keys() == {"source", "reference", "draft", "tokenized", "encoding", "repeat"}
    with pytest.raises(InputError, match=r"segment 1 of pairs\.csv has no draft"):
        mtloop.train("ape", "three", data="pairs.csv", **settings)
