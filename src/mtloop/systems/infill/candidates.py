"""The words that a search has found for each blank, with what the model thinks of them."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from mtloop.systems.infill.exploring import Exploring, Trial


class Word(NamedTuple):
    text: str
    repeat: int  # how often it stands earlier in the same fill


@dataclass
class Evidence:
    """For one word in one blank. All but `mass` are of the likeliest fill that reaches it."""

    mass: float  # the probability of all fills that were seen to hold it
    reach: float  # that of the fill up to and with it
    own: float  # that of the word, given the fill before it
    position: int
    tokens: tuple[int, ...]
    characters: int  # that the editor would have to type


def numbered(words: list[str]) -> list[Word]:
    seen: Counter[str] = Counter()
    found = []
    for word in words:
        found.append(Word(word, seen[word]))
        seen[word] += 1
    return found


def candidates(rule: Exploring, blank: int) -> dict[Word, Evidence]:
    """Rejected words are none."""
    trials, typed = rule.trials[blank], len(rule.blanks[blank].typed)
    openings = [trials[one.tokens].score for one in rule.blanks[blank].openings if one.tokens in trials]
    given = max(openings, default=0.0)  # a half-typed word is certain
    given += math.log(sum(math.exp(score - given) for score in openings) or 1)
    found: dict[Word, Evidence] = {}
    for trial in trials.values():
        if not (closing := closing_probability(rule, trial)):
            continue
        reach = math.exp(min(trial.score - given, 0)) * closing
        own = math.exp(min(trial.score - (trial.before if trial.settled else given), 0)) * closing
        for position, word in list(enumerate(numbered(trial.words)))[trial.settled :]:
            characters = len(word.text) - (0 if position else typed)
            if word.text in rule.rejected[blank] or characters <= 0:
                continue
            earlier = found.get(word)
            if not earlier or reach > earlier.reach:
                mass = earlier.mass if earlier else 0.0
                found[word] = Evidence(mass, reach, own, position, trial.tokens, characters)
            found[word].mass += reach
    return found


def closing_probability(rule: Exploring, trial: Trial) -> float:
    return sum(math.exp(score) for token, score in trial.following.items() if rule.closes(trial, token))
