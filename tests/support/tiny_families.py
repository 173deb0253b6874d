"""Small random models of the families that transformers knows, each with a real tokenizer."""

import io
import json

import sentencepiece
import torch
import transformers

TEXT = [
    "The old house by the lake is now a hospital.",
    "Das alte Haus am See ist jetzt ein Krankenhaus.",
    "Yes, we do.",
]
_SIZES = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "max_position_embeddings": 96, "init_std": 1.0}
_SIZES |= {f"{side}_ffn_dim": 32 for side in ("encoder", "decoder")}
_SIZES |= {f"{side}_attention_heads": 2 for side in ("encoder", "decoder")}


def _pieces(folder, model_type="unigram"):
    serialized = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXT * 10),
        model_writer=serialized,
        model_type=model_type,
        vocab_size=90,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    (folder / "sentencepiece.bpe.model").write_bytes(serialized.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=serialized.getvalue())
    return [processor.id_to_piece(token) for token in range(3, processor.get_piece_size())]


def _vocabulary(folder, names):
    (folder / "vocab.json").write_text(json.dumps({name: token for token, name in enumerate(names)}))
    return str(folder / "vocab.json"), str(folder / "sentencepiece.bpe.model")


def _marian(folder, codes=(), target="de"):
    vocabulary, pieces = _vocabulary(folder, ["</s>", "<unk>", *_pieces(folder), *codes, "<pad>"])
    return transformers.MarianTokenizer(pieces, pieces, vocabulary, source_lang="en", target_lang=target)


def _m2m100(folder):
    codes = [
        f"__{code}__" for code in transformers.models.m2m_100.tokenization_m2m_100.FAIRSEQ_LANGUAGE_CODES["m2m100"]
    ]
    files = _vocabulary(folder, ["<s>", "<pad>", "</s>", "<unk>", *_pieces(folder)])
    return transformers.M2M100Tokenizer(*files, num_madeup_words=0, extra_special_tokens=codes)


def _nllb(folder):
    names = ["<s>", "<pad>", "</s>", "<unk>", *_pieces(folder, "char")]
    return transformers.NllbTokenizer(vocab={name: token for token, name in enumerate(names)})


def _scored(folder):
    return [(name, -1.0) for name in ["<s>", "<pad>", "</s>", "<unk>", *_pieces(folder)]]


_FAMILIES = {
    "marian": ("marian", _marian),
    "marian-many": ("marian", lambda folder: _marian(folder, [">>deu<<", ">>nld<<"], "gmw")),
    "m2m100": ("m2m_100", _m2m100),
    "nllb": ("m2m_100", _nllb),
    "mbart": ("mbart", lambda folder: transformers.MBartTokenizer(vocab=_scored(folder))),
    "mbart50": ("mbart", lambda folder: transformers.MBart50Tokenizer(vocab=_scored(folder)[1:], bos_token="<s>")),
}
FAMILIES = list(_FAMILIES)


def save_family(family, folder):
    folder.mkdir(parents=True)
    model_type, make_tokenizer = _FAMILIES[family]
    tokenizer = make_tokenizer(folder)
    end, pad = tokenizer.eos_token_id, tokenizer.pad_token_id
    config = transformers.AutoConfig.for_model(
        model_type,
        vocab_size=max(tokenizer.get_vocab().values()) + 1,
        eos_token_id=end,
        pad_token_id=pad,
        decoder_start_token_id=pad if model_type == "marian" else end,
        forced_eos_token_id=None,
        **_SIZES,
    )
    torch.manual_seed(0)
    network = transformers.AutoModelForSeq2SeqLM.from_config(config)
    silent = [end, tokenizer.convert_tokens_to_ids("▁")]
    network.get_input_embeddings().weight.data[silent] *= 0.01  # or it may write nothing, whatever it is asked
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
