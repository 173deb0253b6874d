import math
from random import Random

import numpy as np
import pytest
import statsmodels.api as sm

from mtloop.systems.training.calibration import Outcome, best_margin, fit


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


def test_the_margin_that_saves_most_edits_is_chosen():
    assert best_margin([(0.1, -2), (0.6, -1), (1.2, 3), (7, 1)]) == (0.75, 4)
