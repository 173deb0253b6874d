"""Random stretches of a sentence's words."""

from random import Random


def draw_stretches(words: int, count: int, longest: int, chance: Random) -> list[range]:
    """Up to `count` stretches that do not overlap, of 1 to `longest` words. A later one never moves an earlier one."""
    taken: set[int] = set()
    stretches: list[range] = []
    while len(stretches) < count and len(taken) < words:
        for length in range(chance.randint(1, longest), 0, -1):
            if starts := [at for at in range(words - length + 1) if taken.isdisjoint(range(at, at + length))]:
                start = chance.choice(starts)
                stretches.append(range(start, start + length))
                taken.update(stretches[-1])
                break
    return stretches
