"""Tiny encoders with random weights, in the Hugging Face layout, and model-written texts to score."""

import torch

REFERENCES = [
    "Der junge Hund bellt laut.",
    "Das alte Haus am See ist jetzt ein Krankenhaus.",
    "Der junge Hund bellt laut.",
    "  Österreich 😀 [SEP] </s> liegt am See. ",
    "Das Haus am See. " * 20,
]
HYPOTHESES = ["Der alte Hund schreit.", REFERENCES[1], "laut laut", "Es liegt am 中 See", "Der Hund am Haus. " * 30]
_SHAPE = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
_CONFIGS = {
    "bert": {"intermediate_size": 32, "initializer_range": 0.3},
    "roberta": {"intermediate_size": 32, "initializer_range": 0.3},
    "xlm-roberta": {"intermediate_size": 32, "initializer_range": 0.3},
    "distilbert": {"hidden_dim": 32, "initializer_range": 0.3},
    "t5": {"d_ff": 32, "d_kv": 8},
}


def tiny_encoder(family, seed=0):
    """Saved in a folder of the family's name."""
    import transformers

    untrained = {
        "roberta": lambda: transformers.RobertaTokenizer(add_prefix_space=True),
        "xlm-roberta": transformers.XLMRobertaTokenizer,
        "t5": lambda: transformers.T5Tokenizer(extra_ids=0),
    }.get(family, transformers.BertTokenizer)()
    tokenizer = untrained.train_new_from_iterator([REFERENCES + HYPOTHESES], 300, show_progress=False)
    tokenizer.model_max_length = 62
    tokenizer.save_pretrained(family)
    sizes = _SHAPE | _CONFIGS[family] | {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    torch.manual_seed(seed)
    transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **sizes)).save_pretrained(family)
    return family
