"""Small random decoder-only models, each with its family's tokenizer and a chat template of its family's shape."""

import json

import torch
import transformers
from support.tiny_families import TEXT
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

_TURNS = (
    "{{ bos_token or '' }}{% for one in messages %}OPEN{{ one.role }}\n{{ one.content | trim }}CLOSE\n{% endfor %}"
    "{% if add_generation_prompt %}OPENassistant\nTHOUGHT{% endif %}"
)
_NO_THOUGHT = "{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}"
_INSTRUCTIONS = (
    "{{ bos_token }}{% for one in messages %}{% if one.role == 'user' %}[INST] {{ one.content }} [/INST]"
    "{% else %} {{ one.content }}{{ eos_token }}{% endif %}{% endfor %}"
)
_SIZES = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
_SIZES |= {"num_key_value_heads": 1, "head_dim": 16, "max_position_embeddings": 512, "initializer_range": 0.3}


def _learned(splitter, alphabet=(), first=()):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = splitter
    trainer = trainers.BpeTrainer(initial_alphabet=list(alphabet), special_tokens=list(first), show_progress=False)
    tokenizer.train_from_iterator([*TEXT, "für Öl ö ü 中文 房子.\n"], trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return {"vocab": model["vocab"], "merges": [tuple(merge) for merge in model["merges"]]}


def _bytes():
    return _learned(pre_tokenizers.ByteLevel(add_prefix_space=False), pre_tokenizers.ByteLevel.alphabet())


def _pieces(*special):
    return _learned(pre_tokenizers.Metaspace(), first=[*special, *(f"<0x{byte:02X}>" for byte in range(256))])


def _in_turns(tokenizer, opening, closing, thought=""):
    tokenizer.add_tokens([opening, closing], special_tokens=True)
    tokenizer.chat_template = _TURNS.replace("OPEN", opening).replace("CLOSE", closing).replace("THOUGHT", thought)
    return tokenizer


def _llama():
    tokenizer = transformers.GPT2Tokenizer(**_bytes(), bos_token="<|begin_of_text|>")
    return _in_turns(tokenizer, "<|start_header_id|>", "<|eot_id|>")


def _llama2():
    return transformers.LlamaTokenizer(**_pieces("<unk>", "<s>", "</s>"), chat_template=_INSTRUCTIONS)


def _qwen():
    tokenizer = transformers.Qwen2Tokenizer(**_bytes())
    tokenizer.add_tokens(["<think>", "</think>"])
    return _in_turns(tokenizer, "<|im_start|>", "<|im_end|>", _NO_THOUGHT)


def _gemma():
    tokenizer = transformers.GemmaTokenizer(**_pieces("<pad>", "<eos>", "<bos>", "<unk>", "<mask>"))
    return _in_turns(tokenizer, "<start_of_turn>", "<end_of_turn>")


_FAMILIES = {
    "llama": ("llama", _llama, {}),
    "llama2": ("llama", _llama2, {}),
    "qwen": ("qwen3", _qwen, {}),
    "gemma": ("gemma3_text", _gemma, {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]}),
    "lfm": ("lfm2", _llama, {"layer_types": ["conv", "full_attention"], "block_auto_adjust_ff_dim": False}),
    "gpt2": ("gpt2", lambda: transformers.GPT2Tokenizer(**_bytes()), {"max_position_embeddings": 96}),
}
DECODERS = list(_FAMILIES)


def save_decoder(family, folder, **sizes):
    model_type, make_tokenizer, settings = _FAMILIES[family]
    tokenizer = make_tokenizer()
    config = transformers.AutoConfig.for_model(
        model_type,
        vocab_size=len(tokenizer) + 3,  # published models have spare rows too
        **{f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("bos", "eos", "pad")},
        **_SIZES | settings | sizes,
        tie_word_embeddings=False,  # or it only repeats the last token
    )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
