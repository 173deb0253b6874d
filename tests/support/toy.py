"""Made-up languages that a tiny model learns from scratch in seconds."""

from pathlib import Path
from random import Random

LEXICON = {"red": "rot", "dog": "hund", "sun": "sonne", "old": "alt", "sea": "meer", "day": "tag"}
TINY = {
    "method": "scratch",
    "vocabulary": 120,
    "width": 48,
    "feed_forward": 96,
    "heads": 4,
    "layers": 2,
    "batch_tokens": 400,
    "learning_rate": 4e-3,
    "schedule": "linear",
    "warmup": 20,
    "dropout": 0.0,
    "label_smoothing": 0.0,
    "precision": "fp32",
    "holdout": 20,
}


def pairs(count, seed=0):
    """Word for word."""
    chance = Random(seed)
    sources = [chance.sample(sorted(LEXICON), chance.randint(3, 5)) for _ in range(count)]
    return [(" ".join(words), " ".join(LEXICON[word] for word in words)) for words in sources]


def written(rows, folder="."):
    """The settings that name `rows` as a corpus."""
    Path(folder).mkdir(exist_ok=True)
    files = {}
    for side, lines in zip(("source", "reference", "draft"), zip(*rows, strict=True), strict=False):
        files[side] = Path(folder, f"toy.{side}")
        files[side].write_text("".join(f"{line}\n" for line in lines))
    return files


def options(settings):
    return [f"--set={key}={value}" for key, value in settings.items()]
