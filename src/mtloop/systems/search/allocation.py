import os
from collections import defaultdict
from itertools import zip_longest
MODE = ["paper"]
def allocate(candidates, banks, width):
    if not candidates: return []
    by = defaultdict(list)
    for c, b in zip(candidates, banks): by[b].append(c)
    order = sorted(by, reverse=True)
    if MODE[0] == "paper":
        return [c for b in order for c in by[b]][:width]
    if MODE[0] == "spread" and len(order) > width > 1:
        order = [order[round(i * (len(order) - 1) / (width - 1))] for i in range(width)]
    if MODE[0] == "best" and len(order) > width > 1:
        order = [order[0], *sorted(order[1:], key=lambda b: -by[b][0].score)]
    return [c for row in zip_longest(*(by[b] for b in order)) for c in row if c is not None][:width]
