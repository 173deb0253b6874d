"""Random texts with placeholders."""

from mtloop.harness.core.tags import placeholders


def tagged_text(chance, words, tags):
    """With `tags`, which are (number, is a pair), in any order and well nested. Some touch a word or lie inside one."""
    pieces = [chance.choice(words) for _ in range(chance.randint(1, 7))]
    for number, is_pair in chance.sample(tags, len(tags)):
        start = chance.randint(0, len(pieces))
        if not is_pair:
            pieces.insert(start, f"<{number}/>")
            continue
        ends, depth = [start], 0
        for at, piece in enumerate(pieces[start:], start + 1):
            depth += -1 if piece.startswith("</") else bool(placeholders(piece)) and "/" not in piece
            if depth < 0:
                break
            ends += [at] * (depth == 0)
        end = chance.choice(ends)
        pieces[start:end] = [f"<{number}>", *pieces[start:end], f"</{number}>"]
    return "".join(piece + chance.choice(["", " ", " ", " "]) for piece in pieces).strip()


def tagged_pair(chance, words):
    """A source and a reference with the same placeholders."""
    tags = [(number, chance.random() < 0.6) for number in chance.sample(range(1, 14), chance.randint(1, 4))]
    return tagged_text(chance, words, tags), tagged_text(chance, words, tags)
