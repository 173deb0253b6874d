"""With a beam wide enough to hold everything, each search must find what trying every output finds."""

from functools import cache
from itertools import product
from random import Random

import pytest
import torch
from support.tiny import log_probabilities, random_network, stepper_for, word_vocabulary
from torch.nn.functional import cross_entropy

from mtloop import Template
from mtloop.systems.model.network import Padded
from mtloop.systems.search.beam import BeamSearch, at_first_doubt
from mtloop.systems.search.blanks import BlankRule
from mtloop.systems.search.constrained import ConstrainedRule
from mtloop.systems.search.rule import PlainRule, mask_table
from mtloop.systems.search.stepper import EnsembleStepper, best_of

WORDS = ["a", "b", "c"]
VOCABULARY = word_vocabulary(WORDS)
SOURCE = [3, 5, 4, 4, VOCABULARY.end]
CPU = torch.device("cpu")
FREE_WORDS = 3
SEEDS = range(4)


def sentences(most):
    return [" ".join(words) for length in range(most + 1) for words in product(WORDS, repeat=length)]


def scored(network, texts, inputs=(SOURCE,)):
    targets = [[*VOCABULARY.encode(text), VOCABULARY.end] for text in texts]
    return dict(zip(texts, log_probabilities(network, inputs, targets), strict=True))


def network_that_writes(seed, sources=1, blanks=0, lead=()):
    return half_trained(seed, sources, blanks, lead)  # one spelling of the arguments, for the cache


@cache
def half_trained(seed, sources, blanks, lead):
    """With random weights the shortest output always wins, so this one has half learnt a few random outputs."""
    network, chance = random_network(VOCABULARY, seed, sources=sources).requires_grad_(True), Random(seed)
    ends = [VOCABULARY.blank(number + 1) for number in range(blanks)] or [VOCABULARY.end]
    lengths = (0, 1, 2) if blanks else (2, 3, 4)
    outputs = [
        [token for end in ends for token in [*chance.choices((3, 4, 5), k=chance.choice(lengths)), end]]
        for _ in range(8)
    ]
    outputs = [[*lead, *output[len(lead) :]] for output in outputs]
    inputs, target = [Padded.of([SOURCE] * 8, CPU)] * sources, Padded.of(outputs, CPU)
    optimizer = torch.optim.Adam(network.parameters(), 0.02, fused=True)
    for _ in range(40):
        optimizer.zero_grad()
        cross_entropy(network(inputs, target, VOCABULARY.start), target.tokens[target.real]).backward()
        optimizer.step()
    return network.requires_grad_(False)


@cache
def every_way_to_fill(blanks):
    """The tokens of each choice of fills that keeps within the limit."""
    outputs, encoded = {}, {fill: VOCABULARY.encode(fill) for fill in sentences(FREE_WORDS)}
    for fills in product(encoded, repeat=blanks):
        tokens = []
        for number, fill in enumerate(fills, 1):
            tokens += [*encoded[fill], VOCABULARY.blank(number)]
        if not any(token in (3, 4, 5) for token in tokens[FREE_WORDS:]):
            outputs[fills] = tokens
    return outputs


def search(networks, rule, inputs=(SOURCE,)):
    steppers = [stepper_for(network, [inputs]) for network in networks]
    beam = BeamSearch(mask_table(VOCABULARY, VOCABULARY.size, CPU), VOCABULARY.start, width=400, length_penalty=0)
    return beam.run(EnsembleStepper(steppers), [rule])[0][0]


@pytest.mark.slow
@pytest.mark.parametrize(("members", "sources"), [(1, 1), (2, 1), (1, 2)])
def test_plain_search(members, sources):
    inputs, winners = [SOURCE, [4, 3, VOCABULARY.end]][:sources], set()
    for seed in range(6):
        networks = [network_that_writes(seed + 100 * member, sources=sources) for member in range(members)]
        each = [scored(one, sentences(FREE_WORDS), inputs) for one in networks]
        scores = {text: sum(one[text] for one in each) / members for text in sentences(FREE_WORDS)}
        best = search(networks, PlainRule(VOCABULARY.end, FREE_WORDS), inputs)
        assert best.score == pytest.approx(max(scores.values()), abs=1e-3)
        winners.add(text := VOCABULARY.decode(best.tokens).strip())
        assert text == max(scores, key=scores.get)
    assert len(winners) > 2, "the networks are too alike to test anything"


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "parts",
    [["a b", None], [None, "c"], [None, "a", None], ["b", None, "a"], [None, "a", None, "a", None], [None, "a a b"]],
    ids=str,
)
def test_constrained_search_in_order(seed, parts):
    """The first template is what `prefix` searches."""
    network, template = network_that_writes(seed), Template(parts)
    kept = sum(len(part.text.split()) for part in template.kept)
    scores = scored(network, [text for text in sentences(kept + 2) if template.matches(text)])
    rule = ConstrainedRule(VOCABULARY, template, limit=2, ordered=True)
    assert rule.text(search([network], rule)) == max(scores, key=scores.get)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("first", "second"), [("a", "b"), ("a", "a"), ("b c", "a")])
def test_constrained_search_in_any_order(seed, first, second):
    network = network_that_writes(seed)
    orders = [Template([None, one, None, other, None]) for one, other in [(first, second), (second, first)]]
    most = len(f"{first} {second}".split()) + 2
    scores = scored(network, [text for text in sentences(most) if any(one.matches(text) for one in orders)])
    rule = ConstrainedRule(VOCABULARY, Template([first, None, second]), limit=2, ordered=False)
    assert rule.text(search([network], rule)) == max(scores, key=scores.get)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("parts", [["a", None], [None, "b c", None], [None, "a", None, "c", None]], ids=str)
def test_filling_search(seed, parts):
    blanks = parts.count(None)
    network, outputs = network_that_writes(seed, blanks=blanks), every_way_to_fill(blanks)
    scores = dict(zip(outputs, log_probabilities(network, [SOURCE], list(outputs.values())), strict=True))
    fills = iter(max(scores, key=scores.get))
    rule = BlankRule(VOCABULARY, Template(parts), limit=FREE_WORDS)
    assert rule.text(search([network], rule)).split() == " ".join(part or next(fills) for part in parts).split()


@pytest.mark.slow
@pytest.mark.parametrize("margin", [0.01, 0.5])
def test_a_search_that_begins_at_a_drafts_first_doubt_misses_no_edit(margin):
    drafts, begun = sentences(FREE_WORDS), set()
    beam = BeamSearch(mask_table(VOCABULARY, VOCABULARY.size, CPU), VOCABULARY.start, width=400, length_penalty=0)
    for network in (network_that_writes(0, lead=lead) for lead in [(3,), (4, 3)]):
        scores = scored(network, drafts)
        rules, stepper = (
            [PlainRule(VOCABULARY.end, FREE_WORDS) for _ in drafts],
            stepper_for(network, [[SOURCE]] * len(drafts)),
        )
        padded = Padded.of([[*VOCABULARY.encode(text), VOCABULARY.end] for text in drafts], CPU)
        openings = at_first_doubt(stepper, rules, padded, margin, VOCABULARY.start)
        begun |= {one and len(one.tokens) for one in openings}
        for draft, found in zip(drafts, beam.run(stepper, rules, openings), strict=True):
            best = [max(scores.values())] * (max(scores.values()) > scores[draft] + margin)
            assert [one.score for one in found[:1]] == pytest.approx(best, abs=1e-3)
    assert len(begun) > 2, "the drafts are too alike to test anything"


@pytest.mark.slow
def test_kept_words_count_towards_the_length_of_a_filled_template():
    """Divided by the fills' length alone, long fills win too easily once little is missing."""
    beam = BeamSearch(mask_table(VOCABULARY, VOCABULARY.size, CPU), VOCABULARY.start, width=400, length_penalty=1)
    rule = BlankRule(VOCABULARY, Template([None, "a b c a b c", None]), limit=FREE_WORDS)
    networks = [network_that_writes(seed, blanks=2) for seed in SEEDS]
    rankings = [beam.run(stepper_for(network, [[SOURCE]]), [rule])[0] for network in networks]
    assert rankings == [sorted(found, key=lambda one: -one.score / (len(one.tokens) + 6)) for found in rankings]
    assert rankings != [sorted(found, key=lambda one: -one.score / len(one.tokens)) for found in rankings]


@pytest.mark.parametrize("size", [3, 64 * 30, 64 * 30 + 17])
def test_the_quick_top_is_the_true_top(size):
    torch.manual_seed(size)
    scores = torch.randn(20, 5, size)
    scores[0, :, -3:] += 10
    scores[1, :, :3] += 10
    assert all(map(torch.equal, best_of(scores, 5), scores.topk(min(5, size))))
