import json
import signal
import subprocess
import sys
import time
import tracemalloc
from itertools import islice
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from support.toy import TINY, options, pairs, written

import mtloop
from mtloop import InputError
from mtloop.systems.model import folder as layout
from mtloop.systems.training import shards
from mtloop.systems.training.calibration import best_margin
from mtloop.systems.training.examples import Position, stream
from mtloop.systems.training.learner import Learner
from mtloop.systems.training.recipe import make_recipe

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


@pytest.mark.parametrize("call", range(1, 15))
def test_death_before_any_write_loses_nothing_and_resumes_exactly(monkeypatch, call):
    settings = SHORT | written(pairs(80))  # so few that training passes the end of the data
    mtloop.train("bitiimt", "whole", **settings)
    with monkeypatch.context() as patch:
        die_at(patch, Path, "replace", call)
        with pytest.raises(Death):
            mtloop.train("bitiimt", "broken", **settings)
    if Path("broken", layout.MANIFEST).exists():
        assert mtloop.translate("bitiimt:model=broken", "red dog")[0].error is None
    mtloop.train("bitiimt", "broken", resume=True, **settings)
    torch.testing.assert_close(weights("broken"), weights("whole"), rtol=0, atol=0)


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
    settings = SHORT | written(pairs(200)) | {"batches_per_update": 3, "updates": 2}
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    assert in_a_process(*torchrun, "--rdzv-endpoint=127.0.0.1:0", output="two", **settings).wait() == 0
    one = mtloop.train("bitiimt", "one", device="cpu", **settings)["training"]
    two = layout.read_manifest(Path("two")).training
    assert (two["processes"], two["examples"]) == (2, one["examples"])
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
    peaks = []
    for count in (6000, 6000, 48_000):  # the first also pays for imports
        files = written((f"{source} {number}", target) for number, (source, target) in enumerate(pairs(count)))
        tracemalloc.start()
        mtloop.train("transformer", f"model{len(peaks)}", **SHORT | files | {"updates": 1})
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_oversampling_repeats_a_corpus_and_held_out_rows_are_never_trained_on():
    real, made = [(f"real {number}", "x") for number in range(50)], [("made", "y"), ("real 49", "z")]
    corpora = [written(real, "real") | {"repeat": 3}, written(made, "made")]
    recipe = make_recipe(None, {"kind": "transformer", "corpora": corpora, "holdout": 2})
    found = shards.survey(recipe)
    shards.write_shards(recipe, found, Path("shards"))
    assert found.validation == real[-2:]
    assert sorted(shards.read_shard(Path("shards"), 0)) == sorted([*real[:-2] * 3, made[0]])


@pytest.mark.parametrize(("kind", "method"), [("bitiimt", "adapter"), ("ape", "adapter"), ("transformer", "full")])
def test_a_pretrained_model_is_trained_and_still_translates(kind, method):
    rows = [(*row, row[1]) for row in REAL] if kind == "ape" else REAL
    mtloop.train(kind, "model", method=method, updates=2, **written(rows))
    request = mtloop.Request(source="The dog is big.", pair=mtloop.Pair.parse("en-de"), draft="Der Hund ist groß.")
    assert mtloop.translate(f"{kind}:model=model", request)[0].text == "Der Hund ist groß."
    assert (Path("model", layout.WEIGHTS).stat().st_size < 5 * 2**20) == (method == "adapter")


@pytest.mark.parametrize("seed", range(8))
def test_a_few_short_lines_give_batches_whatever_templates_they_draw(seed):
    recipe = make_recipe(None, {"kind": "bitiimt", "corpora": [written(REAL)], "seed": seed})
    shards.write_shards(recipe, shards.survey(recipe), Path("shards"))
    model = mtloop.load_system("bitiimt").model
    assert len(list(islice(stream(Path("shards"), 1, model, recipe, Position()), 50))) == 50
    with pytest.raises(InputError, match="No line is left for training"):
        next(stream(Path("shards"), 1, model, recipe.model_copy(update={"max_tokens": 3}), Position()))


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


def test_the_papers_schedule():
    recipe = make_recipe(None, {"kind": "bitiimt", "method": "scratch", "corpora": [written(REAL)]})
    assert [recipe.rate_at(update) for update in (5000, 10_000, 40_000)] == pytest.approx([3.5e-4, 7e-4, 3.5e-4])


def test_the_margin_that_saves_most_edits_is_chosen():
    assert best_margin([(0.1, -2), (0.6, -1), (1.2, 3), (7, 1)]) == (0.75, 4)


@pytest.mark.parametrize(
    ("kind", "files", "cause"),
    [
        ("ape", {"source": "a\nb\n", "reference": "a\nb\n", "draft": "a\n"}, "draft"),
        ("ape", {"source": "a\nb\n", "reference": "a\nb\n"}, "without a draft"),
        ("bitiimt", {"source": "", "reference": ""}, "source"),
        ("bitiimt", {"source": "a\n\n", "reference": "\nb\n"}, "no pair of lines"),
    ],
)
def test_bad_text_is_refused_before_any_work(kind, files, cause):
    for side, content in files.items():
        Path(side).write_text(content)
    with pytest.raises(InputError, match=cause):
        mtloop.train(kind, "model", **{side: side for side in files})
    assert not Path("model").exists()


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


def test_every_recipe_reads(root):
    files = sorted(path for path in (root / "recipes").rglob("*.toml") if path.parent.name != "tables")
    assert {file.parent.name for file in files} == {"papers", "shipped", "measured", "small"}
    for file in files:
        assert make_recipe(file, {"kind": file.name.split("-")[0]}).corpora
