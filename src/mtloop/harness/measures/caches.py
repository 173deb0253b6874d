"""Each of sacrebleu's tokenizers remembers its last 65,536 texts, which a long run never asks for again."""

from sacrebleu.tokenizers.tokenizer_base import BaseTokenizer


def forget_tokens(tokenizer: type[BaseTokenizer] = BaseTokenizer) -> None:
    if clear := getattr(vars(tokenizer).get("__call__"), "cache_clear", None):
        clear()
    for kind in tokenizer.__subclasses__():
        forget_tokens(kind)
