import math
from random import Random

import numpy as np
import pytest
import statsmodels.api as sm
from support.tiny import word_vocabulary

from mtloop.systems.training.calibration import Correction, best_limits, fit_domain
from mtloop.systems.training.confidence import Outcome, fit


def made_up(count, chance_of):
    draw = Random(0)
    points = [(draw.gauss(3, 2), draw.random()) for _ in range(count)]
    return [Outcome({"a": a, "b": b}, draw.random() < chance_of(a, b)) for a, b in points]


def test_with_no_hidden_layer_the_fit_is_logistic_regression():
    outcomes = made_up(2000, lambda a, b: 1 / (1 + math.exp(2 - a + 3 * b)))
    given = sm.add_constant(np.array([list(one.features.values()) for one in outcomes]))
    expected = sm.Logit([one.right for one in outcomes], given).fit(disp=False).predict(given)
    assert fit(outcomes, hidden=0, prior=0).of([one.features for one in outcomes]) == pytest.approx(expected, abs=0.005)


@pytest.mark.slow
def test_it_finds_chances_that_no_straight_line_gives():
    def truth(a, b):
        return 0.6 * math.exp(-((a - 3) ** 2) / 4)

    points = [{"a": a, "b": 0.5} for a in range(7)]
    assert fit(made_up(20_000, truth)).of(points) == pytest.approx([truth(**one) for one in points], abs=0.06)


def test_a_fit_leaves_the_confidence_that_it_starts_from_only_as_far_as_its_text_gives_reason_to():
    start, point = fit(made_up(500, lambda a, b: b), hidden=0, prior=0), [{"a": 3, "b": 0.9}]
    few, many = (fit(made_up(count, lambda a, b: 1 - b), start=start).of(point)[0] for count in (10, 3000))
    assert many < 0.25 < 0.6 < few < start.of(point)[0]


def test_the_margin_that_saves_most_edits_is_chosen():
    corrections = [Correction(gain, 1, saved) for gain, saved in [(0.1, -2), (0.6, -1), (1.2, 3), (7, 1)]]
    best = best_limits(corrections, limit_changes=False)
    assert (best, best.saved(corrections)) == ((0.75, None), 4)


def test_a_limit_on_changes_is_chosen_only_on_request_and_where_it_saves_edits():
    small, rewritten = [Correction(1.2, 3, 2), Correction(0.3, 1, -1)], Correction(9, 20, -5)
    assert best_limits([*small, rewritten], limit_changes=True) == (0.5, 3)
    assert best_limits([*small, rewritten], limit_changes=False) == (10, None)
    assert best_limits([*small, rewritten._replace(saved=5)], limit_changes=True) == (0.5, None)


@pytest.mark.parametrize(("share", "inside"), [(0.01, 1), (0.5, 2), (0.75, 3), (0.99, 4)])
def test_a_domain_takes_in_the_share_of_held_out_sources_that_are_most_like_it(share, inside):
    vocabulary, sources = word_vocabulary(list("abcdefgh")), ["a b a", "a b g", "a g h", "f g h"]
    domain = fit_domain(vocabulary, ["a b"] * 50, [(source, "") for source in reversed(sources)], share)
    assert [source for source in sources if vocabulary.encode(source) in domain] == sources[:inside]
