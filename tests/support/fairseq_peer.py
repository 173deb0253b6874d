"""Runs in fairseq's environment: trains tiny models with fairseq's commands, and records what fairseq makes of them.

It works in the current folder, which holds train.en, train.de, test.en and test.de.

One process does it all, as importing fairseq takes longer than a training.
"""

import json
import shutil
import sys
from argparse import Namespace
from pathlib import Path

import sentencepiece
import torch
from fairseq import checkpoint_utils, hub_utils
from fairseq.data import encoders
from fairseq_cli import preprocess, train
from subword_nmt.learn_bpe import learn_bpe

SIZE = "--encoder-layers 1 --encoder-embed-dim 32 --decoder-embed-dim 32 --encoder-ffn-embed-dim 64"
SIZE += " --encoder-attention-heads 4 --decoder-attention-heads 4 --decoder-layers 1 --decoder-ffn-embed-dim 48"
TRAINING = "--cpu --optimizer adam --lr 0.01 --clip-norm 1 --dropout 0 --batch-size 20 --num-workers 0 --seed 1"
TRAINING += " --no-epoch-checkpoints --no-last-checkpoints --log-format none --validate-interval 99 --save-interval 99"
MODELS = {  # subwords, then the options of fairseq-preprocess and of fairseq-train
    "wmt": ("codes", "--joined-dictionary", "--arch transformer --share-all-embeddings --max-update 150"),
    "untied": (
        "sentencepiece",
        "",
        "--arch transformer --encoder-normalize-before --decoder-normalize-before --activation-fn gelu "
        "--decoder-layers 2 --max-update 200",
    ),
    "iwslt": (
        "codes",
        "",
        "--arch transformer_iwslt_de_en --share-decoder-input-output-embed --no-scale-embedding "
        "--max-update 150 --eval-bleu",
    ),
    "learned": ("sentencepiece", "", "--arch transformer --encoder-learned-pos --decoder-learned-pos --max-update 1"),
}


def run(command, arguments):
    sys.argv = [command.__name__, *arguments.split()]
    command.cli_main()


def lines(name):
    return Path(name).read_text("utf-8").splitlines()


def moses(language):
    options = {"moses_no_dash_splits": False, "moses_no_escape": False}
    return encoders.build_tokenizer(Namespace(tokenizer="moses", source_lang=language, target_lang=language, **options))


def cutters(subwords, folder):
    """For each language, how fairseq's own classes turn text into symbols, and back."""
    if subwords == "sentencepiece":
        prefix = folder / "sentencepiece.bpe"
        sentencepiece.SentencePieceTrainer.train(
            input="train.en,train.de",
            model_prefix=prefix,
            model_type="bpe",
            vocab_size=150,
            user_defined_symbols=["."],  # or so little text would have ")." and never ")"
            minloglevel=2,
        )
        pieces = encoders.build_bpe(Namespace(bpe="sentencepiece", sentencepiece_model=f"{prefix}.model"))
        return dict.fromkeys(("en", "de"), (pieces.encode, pieces.decode))
    tokenizers = {language: moses(language) for language in ("en", "de")}
    with (folder / "bpecodes").open("w", encoding="utf-8") as codes:
        learn_bpe([one.encode(line) for side, one in tokenizers.items() for line in lines(f"train.{side}")], codes, 90)
    pieces = encoders.build_bpe(Namespace(bpe="subword_nmt", bpe_codes=str(folder / "bpecodes"), bpe_separator="@@"))
    return {
        side: (
            lambda text, one=one: pieces.encode(one.encode(text)),
            lambda cut, one=one: one.decode(pieces.decode(cut)),
        )
        for side, one in tokenizers.items()
    }


@torch.no_grad()
def record(folder, cut):
    loaded = hub_utils.from_pretrained(str(folder.resolve()), "checkpoint_best.pt")
    task, model = loaded["task"], loaded["models"][0].eval()
    greedy = task.build_generator([model], Namespace(beam=1, max_len_a=2, max_len_b=8))
    for source, reference in zip(lines("test.en"), lines("test.de"), strict=True):
        tokens = task.src_dict.encode_line(cut["en"][0](source), add_if_not_exist=False).long()[None]
        target = task.tgt_dict.encode_line(cut["de"][0](reference), add_if_not_exist=False).long()[None]
        inputs = {"src_tokens": tokens, "src_lengths": torch.tensor([tokens.size(1)])}
        logits, _ = model(**inputs, prev_output_tokens=target.roll(1, 1))
        written = greedy.generate([model], {"net_input": inputs})[0][0]["tokens"]
        yield {
            "source": tokens[0].tolist(),
            "target": target[0].tolist(),
            "log_probabilities": logits[0].log_softmax(1).tolist(),
            "greedy": cut["de"][1](task.tgt_dict.string(written)),
        }


@torch.no_grad()
def record_ensemble(folder, cut):
    """The second member is the first with noise in its weights."""
    state = torch.load(folder / "checkpoint_best.pt")
    torch.manual_seed(0)
    for name, tensor in state["model"].items():
        if name.startswith("decoder.layers"):
            tensor += 0.15 * torch.randn_like(tensor)
    torch.save(state, folder / "noisy.pt")
    loaded = hub_utils.from_pretrained(str(folder.resolve()), "checkpoint_best.pt:noisy.pt")
    task, models = loaded["task"], [model.eval() for model in loaded["models"]]
    greedy = task.build_generator(models, Namespace(beam=1, max_len_a=2, max_len_b=8, unnormalized=True))
    for source in lines("test.en")[:-1]:
        tokens = task.src_dict.encode_line(cut["en"][0](source), add_if_not_exist=False).long()[None]
        inputs = {"src_tokens": tokens, "src_lengths": torch.tensor([tokens.size(1)])}
        best = greedy.generate(models, {"net_input": inputs})[0][0]
        yield cut["de"][1](task.tgt_dict.string(best["tokens"])), best["score"].item()


for name, (subwords, preparing, training) in MODELS.items():
    (folder := Path(name)).mkdir()
    cut = cutters(subwords, folder)
    for side in ("en", "de"):
        symbols = [f"{cut[side][0](line)}\n" for line in lines(f"train.{side}")]
        Path(f"cut.{side}").write_text("".join(symbols), "utf-8")
        Path(f"few.{side}").write_text("".join(symbols[:4]), "utf-8")
    run(preprocess, f"-s en -t de --trainpref cut --validpref few --destdir {name}-bin {preparing}")
    vars(checkpoint_utils.save_checkpoint).pop("best", None)  # it remembers the last training's best loss
    run(train, f"{name}-bin -s en -t de --save-dir {name} {TRAINING} {SIZE} {training}")
    for dictionary in Path(f"{name}-bin").glob("dict.*"):
        shutil.copy(dictionary, folder)
    (folder / "expected.json").write_text(json.dumps(list(record(folder, cut))))
    if name == "wmt":
        (folder / "ensemble.json").write_text(json.dumps(list(record_ensemble(folder, cut))))
