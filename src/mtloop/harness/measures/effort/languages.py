"""Whether a text is in a language and script like those that a model of effort was fitted on."""

from collections.abc import Sequence

import regex

from mtloop.harness.core.languages import Pair, Tag, standard_code
from mtloop.harness.measures.effort.model import EffortModel

# The Germanic, Romance and Slavic languages that are written in Latin letters.
_FAMILIES = (
    {"af", "da", "de", "en", "fo", "fy", "is", "lb", "nl", "nn", "no", "sv"},
    {"ca", "es", "fr", "gl", "it", "oc", "pt", "ro"},
    {"bs", "cs", "hr", "pl", "sk", "sl", "sr"},
)
_OTHER_SCRIPT = 0.1  # of the letters of both sides: Chinese has a quarter as many as its English
_not_latin = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)


def language_warning(model: EffortModel, pair: Pair, texts: Sequence[str]) -> str:
    """Empty if all is alike, or the model does not say. `texts` are looked at too, as `pair` may be a mere default."""
    named = str(model.fitted_on.get("pairs", "")).split()
    fitted = [Tag.parse(tag) for one in named for found in Pair.readings(one) for tag in _tags(found)]
    if not fitted:
        return ""
    scripts, languages = {tag.likely_script for tag in fitted}, {standard_code(tag.language) for tag in fitted}
    alike = languages.union(*(family for family in _FAMILIES if family & languages))
    ours, text = [Tag.parse(tag) for tag in _tags(pair)], "".join(texts)
    if any(tag.likely_script not in scripts for tag in ours):
        difference = f"{pair} has another script"
    elif scripts == {"Latn"} and len(_not_latin.findall(text)) > _OTHER_SCRIPT * sum(map(str.isalpha, text)):
        difference = "this text has another script"
    elif any(standard_code(tag.language) not in alike for tag in ours):
        difference = f"{pair} has a language unlike those"
    else:
        return ""
    return (
        f"The rates were fitted on {', '.join(named)}, and {difference}, so the forecast may be far off: "
        "time a pilot, and give it to `mtloop effort fit`."
    )


def _tags(pair: Pair) -> tuple[str, str]:
    return pair.source_tag, pair.target_tag
