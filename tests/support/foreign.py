"""Tiny Marian and fairseq models with random weights, laid out as their users have them."""

import io
import json
from argparse import Namespace
from collections import Counter

import sentencepiece
import torch

ENGLISH = ["The house, the houseboat and the health fund.", 'He says: "How\'s it?" (at 3.5 %)', "Hospital by the lake!"]
GERMAN = ["Das Haus, das Hausboot und die Kranken-Kasse.", 'Er sagt: "Geht\'s?" (um 3,5 %)', "Krankenhaus am See - ja!"]


def sentence_pieces(lines, size, **options):
    serialized = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=serialized,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
        **{"model_type": "bpe"} | options,
    )
    return serialized.getvalue()


def pieces_of(serialized):
    processor = sentencepiece.SentencePieceProcessor(model_proto=serialized)
    return processor.id_to_piece(list(range(3, processor.get_piece_size())))


def marian(folder, separate=False, tags=(), languages=("en", "de"), **config):
    """As Opus-MT has it: </s> first, <pad> last, and one SentencePiece model for each language."""
    from transformers import MarianConfig, MarianMTModel

    folder.mkdir(parents=True)
    models = [sentence_pieces(lines * 5, 90) for lines in (ENGLISH, GERMAN)]
    source, target = [*tags, *pieces_of(models[0])], pieces_of(models[1])
    sides = (source, target[:-3]) if separate else ([*source, *target],) * 2
    sizes = []
    for file, side in zip(("vocab.json", "target_vocab.json")[: 1 + separate], sides, strict=False):
        symbols = list(dict.fromkeys(["</s>", "<unk>", *side, "<pad>"]))
        (folder / file).write_text(json.dumps({symbol: number for number, symbol in enumerate(symbols)}))
        sizes.append(len(symbols))
    (folder / "source.spm").write_bytes(models[0])
    (folder / "target.spm").write_bytes(models[1])
    settings = {"source_lang": languages[0], "target_lang": languages[1], "separate_vocabs": separate}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    shape = {"d_model": 32, "encoder_ffn_dim": 48, "decoder_ffn_dim": 40, "encoder_layers": 2, "decoder_layers": 3}
    shape |= {"encoder_attention_heads": 4, "decoder_attention_heads": 4, "max_position_embeddings": 512}
    shape |= {"activation_function": "swish", "scale_embedding": True, "init_std": 0.3}
    shape |= {"vocab_size": sizes[0], "decoder_vocab_size": sizes[-1], "share_encoder_decoder_embeddings": not separate}
    shape |= {"pad_token_id": sizes[-1] - 1, "decoder_start_token_id": sizes[-1] - 1, "forced_eos_token_id": 0}
    torch.manual_seed(0)
    model = MarianMTModel(MarianConfig(**shape | config))
    model.final_logits_bias.normal_()
    for parameter in model.parameters():
        if parameter.dim() == 1:  # biases and norms start as constants, which would hide a swap
            parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    return folder


def fairseq_with_codes(folder, **settings):
    """A checkpoint in the layout of fairseq's WMT models, with Moses tokens, byte-pair codes and two dictionaries."""
    from sacremoses import MosesTokenizer
    from subword_nmt.apply_bpe import BPE
    from subword_nmt.learn_bpe import learn_bpe

    folder.mkdir(parents=True)
    tokenized = {
        language: [MosesTokenizer(language).tokenize(line, True, True) for line in lines]
        for language, lines in (("en", ENGLISH), ("de", GERMAN))
    }
    with (folder / "bpecodes").open("w+") as codes:
        learn_bpe(io.StringIO("\n".join(tokenized["en"] + tokenized["de"])), codes, 40)
        cutter = BPE(codes)
    sizes = []
    for language, lines in tokenized.items():
        counts = Counter(cutter.process_line(" ".join(lines)).split())
        (folder / f"dict.{language}.txt").write_text("".join(f"{one} {n}\n" for one, n in counts.most_common()))
        sizes.append(4 + len(counts))
    options = {"arch": "transformer", "source_lang": "en", "target_lang": "de", "task": "translation"}
    options |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
    torch.save({"args": Namespace(**options | settings), "model": fairseq_weights(*sizes)}, folder / "model.pt")
    return folder


def fairseq_weights(source, target, width=16):
    shapes = {"encoder.embed_tokens.weight": (source, width), "decoder.embed_tokens.weight": (target, width)}
    shapes["decoder.output_projection.weight"] = (target, width)
    for stack, attentions in (("encoder", ["self_attn"]), ("decoder", ["self_attn", "encoder_attn"])):
        linear = ["fc1", "fc2", *(f"{one}.{part}_proj" for one in attentions for part in ("q", "k", "v", "out"))]
        for name in [*linear, *(f"{one}_layer_norm" for one in [*attentions, "final"])]:
            shapes[f"{stack}.layers.0.{name}.weight"] = (width, width) if name in linear else (width,)
            shapes[f"{stack}.layers.0.{name}.bias"] = (width,)
    torch.manual_seed(0)
    return {name: 0.5 * torch.randn(shape) + name.endswith("norm.weight") for name, shape in shapes.items()}
