"""Who works on which block under which condition, in what order (Williams 1949), and so which screens they see."""

import random
from collections.abc import Iterator, Sequence
from itertools import count

from mtloop.harness.store.studies import Step
from mtloop.studies.design.design import Design


def itinerary(design: Design, slot: int) -> Iterator[Step]:
    """The screens that the participant in `slot` goes through, in order."""
    turns = assigned(slot, len(design.conditions), len(design.blocks), design.seed)
    yield Step("consent")
    if design.asked("before"):
        yield Step("before")
    yield Step("instructions")
    yield Step("tutorial")
    for number in range(len(design.practice)):
        yield Step("practice", turns[number % len(design.conditions)][1], segment=-1 - number)
    positions = count(1)
    for block, condition in turns:
        yield from (Step("segment", condition, block, segment, next(positions)) for segment in design.blocks[block])
        if design.asked("block"):
            yield Step("block", condition, block)
    if design.asked("end"):
        yield Step("end")


def assigned(slot: int, conditions: int, blocks: int, seed: int) -> list[tuple[int, int]]:
    """The block and the condition of each turn of the participant in `slot`. It does not depend on later slots.

    Each group of as many slots as conditions fills one square, and meets the blocks in one order.
    """
    group, place = divmod(slot, conditions)
    squares = _williams_squares(conditions)
    labels = random.Random(f"{seed}").sample(range(conditions), conditions)
    row = random.Random(f"{seed}-{group}").sample(squares[group % len(squares)], conditions)[place]
    there_and_back = row + row[::-1]  # so that practice and tiredness fall alike on a person's conditions
    return [((group + turn) % blocks, labels[there_and_back[turn % len(there_and_back)]]) for turn in range(blocks)]


def imbalances(slots: Sequence[int], conditions: int, blocks: Sequence[Sequence[int]]) -> Iterator[str]:
    """A warning for each way in which the filled slots fall short of a balanced design."""
    people, cycle = len(slots), conditions * len(_williams_squares(conditions))
    vacant = sorted(slots) != list(range(people))
    if vacant or people % conditions:
        wanted = -(-(max(slots, default=0) + 1) // conditions) * conditions
        yield f"{people} participants cannot balance blocks and positions over {conditions} conditions: {wanted} can."
    elif people % cycle:
        yield (
            f"{people} participants balance blocks and positions, but not which condition follows which: "
            f"that takes a multiple of {cycle}."
        )
    if len(blocks) % conditions:
        yield f"With {len(blocks)} blocks for {conditions} conditions, each person does more under some than others."
    if len(sizes := {len(block) for block in blocks}) > 1:
        yield f"Blocks have {min(sizes)} to {max(sizes)} segments, so each person does more under some conditions."


def _williams_squares(size: int) -> list[list[list[int]]]:
    """Latin squares in whose rows each number follows each other equally often: one if `size` is even, else two."""
    zigzag = [(step + 1) // 2 if step % 2 else -(step // 2) % size for step in range(size)]
    square = [[(number + shift) % size for number in zigzag] for shift in range(size)]
    return [square, [row[::-1] for row in square]] if size % 2 and size > 1 else [square]
