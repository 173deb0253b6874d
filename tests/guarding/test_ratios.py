"""The statistics, on made-up times."""

import math
import random
from collections import Counter
from itertools import islice

import pytest
from scipy.stats import mstats

from mtloop.guarding.ratios import ERROR_RATE, LOOKS, confirmed, judge, trimmed_mean, turns


def noisy_machine(chance, ratio, jitter=0.06):
    """Its speed drifts, one call in ten is interrupted, and whoever goes first pays for a cold cache."""
    order, drift = turns(chance.random()), 0

    def time_one(ms):
        nonlocal drift
        drift = 0.98 * drift + chance.gauss(0, 0.04)
        return ms * math.exp(drift + chance.gauss(0, jitter)) * (chance.uniform(1, 4) if chance.random() < 0.1 else 1)

    def time_pair():
        return (time_one(105 * ratio), time_one(100)) if next(order) else (time_one(105), time_one(100 * ratio))[::-1]

    return time_pair


def has_alarm(chance, ratios, layout):
    def measure(cases):
        bias = math.exp(chance.gauss(0, layout))  # lasts as long as the processes do
        return {case: judge(noisy_machine(chance, ratios[case] * bias), 1.05, len(cases)) for case in cases}

    return any(found.verdict == "slower" for found in confirmed(measure, list(ratios), 1.05).values())


@pytest.mark.parametrize("count", [10, 20, 37, 160])
def test_the_interval_is_scipys(count):
    chance = random.Random(count)
    values = [chance.lognormvariate(0, 1) for _ in range(count)]
    middle, reach = trimmed_mean(values, 0.01)
    low, high = mstats.trimmed_mean_ci(values, (0.2, 0.2), alpha=0.01)
    assert middle == pytest.approx((low + high) / 2)
    # scipy has the large-sample form of the standard error.
    kept = count - 2 * int(0.2 * count)
    assert reach == pytest.approx((high - low) / 2 * 0.6 * math.sqrt(count * (count - 1) / (kept * (kept - 1))))


@pytest.mark.slow
def test_one_case_in_thirty_that_is_a_fifth_slower_is_caught():
    chance, ratios = random.Random(1), dict.fromkeys(map(str, range(29)), 1) | {"slowed": 1.2}
    assert sum(has_alarm(chance, ratios, layout=0.025) for _ in range(50)) >= 45


@pytest.mark.slow
def test_thirty_unchanged_cases_seldom_raise_an_alarm():
    chance, ratios = random.Random(2), dict.fromkeys(map(str, range(30)), 1)
    assert sum(has_alarm(chance, ratios, layout=0.025) for _ in range(100)) <= 5


@pytest.mark.slow
def test_a_ratio_right_at_the_limit_is_seldom_decided_in_any_case():
    chance = random.Random(3)
    decided = [
        any(judge(noisy_machine(chance, 1.05), 1.05, cases=8).verdict != "undecided" for _ in range(8))
        for _ in range(200)
    ]
    assert sum(decided) <= ERROR_RATE * 200


@pytest.mark.parametrize(
    ("ratios", "verdict"),
    [([1.0], "within"), ([0.5], "within"), ([1.2, 1.2], "slower"), ([1.2, 1.0], "not confirmed")],
)
def test_an_alarm_must_come_back(ratios, verdict):
    waiting = list(ratios)

    def measure(cases):
        ratio = waiting.pop(0)
        return {case: judge(lambda: (ratio, 1), 1.05) for case in cases}

    found = confirmed(measure, ["a"], 1.05)["a"]
    assert (found.verdict, found.ratio, found.pairs, waiting) == (verdict, pytest.approx(ratios[-1]), LOOKS[0], [])


@pytest.mark.parametrize(("ms", "pairs"), [(1, 160), (1000, 40), (10_000, 10)])
def test_an_undecided_case_ends_in_time(ms, pairs):
    order = turns()
    found = judge(lambda: (ms * (2 if next(order) else 0.5), ms), 1.0)
    assert (found.verdict, found.pairs) == ("undecided", pairs)


def test_each_side_goes_first_equally_often_at_every_look():
    for look in LOOKS:
        assert Counter(islice(turns(), look)) == {True: look // 2, False: look // 2}
    assert len(set(islice(turns(), 0, 40, 2))) == 2
