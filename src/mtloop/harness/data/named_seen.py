"""Which named sets the shipped weights have seen. New weights need their rows here."""

from mtloop.harness.pair import Pair

# Until 2018 a year's two directions are the same sentences. Later they differ, and training took only some.
_GERMAN_BOTH_WAYS = (
    *("wmt08", "wmt09", "wmt10", "wmt11", "wmt12", "wmt15", "wmt16", "wmt17", "wmt18", "wmt18/test-ts"),
    *("wmt19", "wmt20", "wmt20/tworefs"),
)
_GERMAN_NEWS = {
    *((name, pair) for name in _GERMAN_BOTH_WAYS for pair in ("en-de", "de-en")),
    *((f"wmt19/google/{reference}", "en-de") for reference in ("ar", "arp", "wmtp", "hqr", "hqp", "hqall")),
    *((name, "de-en") for name in ("wmt21", "wmt21/b", "wmt21/ab", "wmt21/systems", "wmt22")),
}
# Of 2015, training took the French development set and not the test set.
_FRENCH_NEWS = {(name, pair) for name in ("wmt08", "wmt09", "wmt10", "wmt11", "wmt12") for pair in ("en-fr", "fr-en")}
_WIKIPEDIA = {("mlqe-pe/train", "en-de"), ("mlqe-pe/wmt20/train", "en-de")}  # the same sources and drafts

SEEN = (  # the weights, their sets, how they saw them, and a set that they did not see
    ("bitiimt-en-de", _GERMAN_NEWS, "were trained on sentences of", "wmt14/full"),
    ("bitiimt-en-fr", _FRENCH_NEWS, "were trained on sentences of", "wmt14/full"),
    ("ape-en-de", _WIKIPEDIA, "were trained and tuned on sentences of", "mlqe-pe/dev"),
    ("ape-en-de", _GERMAN_NEWS, "were trained on news drawn in part from", "mlqe-pe/dev"),
)


def warning_for(name: str, pair: Pair, models: list[object]) -> str | None:
    for weights, sets, how, unseen in SEEN:
        if f"shipped {weights}" in models and (name.lower(), str(pair)) in sets:
            return f"The shipped {weights} weights {how} {name}, so they may score too well: report on {unseen}."
    return None
