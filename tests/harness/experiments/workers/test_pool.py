"""The pool, with a backend that runs no process."""

from collections import defaultdict
from random import Random

import pytest

from mtloop.harness.experiments.runner import Task
from mtloop.harness.experiments.workers.pool import TRIES, Pool
from mtloop.harness.experiments.workers.worker import Crash, Ready
from mtloop.harness.store.runs import Arm


class Erratic:
    """It replies in any order, and its workers die at any time, though never often enough to stop a run."""

    def __init__(self, chance):
        self.chance, self.size, self.owed = chance, chance.randint(1, 5), {}

    def start(self, place):
        self.owed[place] = Ready([Arm(system="a", uses="source")], "1")

    def send(self, place, task):
        assert place not in self.owed
        self.owed[place] = Crash("") if len(task.name) < TRIES - 1 and self.chance.random() < 0.3 else task.segments

    def replies(self):
        place = self.chance.randrange(self.size)
        if place in self.owed:
            yield place, self.owed.pop(place)
        elif self.chance.random() < 0.1:
            yield place, Crash("")


@pytest.mark.parametrize("seed", range(5))
def test_whoever_does_the_task_of_an_arm_that_learns_has_had_each_of_its_lessons_once(seed):
    class Learning(Erratic):
        def start(self, place):
            super().start(place)
            known[place] = defaultdict(list)

        def send(self, place, task):
            known[place][task.arm] += task.lessons
            assert known[place][task.arm] == list(range(task.segments[0] + 1))
            super().send(place, task)

    known, delivered = {}, []
    pool = Pool(Learning(Random(seed)), "1")
    for turn in range(30):
        tasks = (Task(arm, [turn], "", False, "raw-2", lessons=[turn]) for arm in range(5))
        pool.work(tasks, lambda _, result: delivered.extend(result))
    assert delivered == sorted([*range(30)] * 5)


@pytest.mark.parametrize("seed", range(20))
def test_each_task_is_delivered_once_and_in_order(seed):
    delivered = []
    tasks = (Task(0, [number], "", timed=False, words="raw-2") for number in range(400))
    Pool(Erratic(Random(seed)), "1").work(tasks, lambda _, result: delivered.extend(result))
    assert delivered == list(range(400))
