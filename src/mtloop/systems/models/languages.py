"""Compares a language with what a model's files call it."""

from mtloop.harness.data.language_tags import language_of


def rules_out(stated: str, wanted: str) -> bool:
    """Whether `stated` names one language, or several as en+de, and `wanted` is not among them.

    Any other name proves nothing: it may be a family, as Opus-MT's gem and ROMANCE are, or just src.
    """
    languages = [language_of(code) or "" for code in stated.split("+")]
    return all(len(one) == 2 for one in languages) and language_of(wanted) not in languages
