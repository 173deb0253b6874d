import inspect
import re
from pathlib import Path

import pytest
from support.toy import written

import mtloop
from mtloop import InputError
from mtloop.systems.training.recipe import Corpus, Recipe, make_recipe

REAL = [("The house is old.", "Das Haus ist alt."), ("It rains.", "Es regnet."), ("We stay here.", "Wir bleiben hier.")]


def test_the_papers_schedule():
    recipe = make_recipe(None, {"kind": "bitiimt", "method": "scratch", "corpora": [written(REAL)]})
    assert [recipe.rate_at(update) for update in (5000, 10_000, 40_000)] == pytest.approx([3.5e-4, 7e-4, 3.5e-4])


@pytest.mark.parametrize(
    ("kind", "files", "cause"),
    [
        ("ape", {"source": "a\nb\n", "reference": "a\nb\n", "draft": "a\n"}, "draft"),
        ("ape", {"source": "a\nb\n", "reference": "a\nb\n"}, "without a draft"),
        ("bitiimt", {"source": "", "reference": ""}, "source"),
        ("bitiimt", {"source": "a\n\n", "reference": "\nb\n"}, "no pair of lines"),
    ],
)
def test_bad_text_is_refused_before_any_work(kind, files, cause):
    for side, content in files.items():
        Path(side).write_text(content)
    with pytest.raises(InputError, match=cause):
        mtloop.train(kind, "model", **{side: side for side in files})
    assert not Path("model").exists()


def test_every_recipe_reads(root):
    files = sorted(path for path in (root / "recipes").rglob("*.toml") if path.parent.name != "tables")
    assert {file.parent.name for file in files} == {"papers", "shipped", "measured", "small"}
    for file in files:
        assert make_recipe(file, {"kind": file.name.split("-")[0]}).corpora


def test_the_keywords_of_train_are_a_recipes_keys_and_a_corpuss():
    keywords = set(inspect.signature(mtloop.train).parameters) - {"output", "recipe", "resume", "device"}
    assert keywords == set(Recipe.model_fields) | set(Corpus.model_fields) - {"repeat"}
    assert [name for name in keywords if not re.search(rf"\b{name}\b", mtloop.train.__doc__)] == []


@pytest.fixture
def recipe_of(monkeypatch):
    """The recipe that a call of mtloop.train comes to. Nothing is trained."""
    monkeypatch.setattr("mtloop.systems.training.trainer.train", lambda recipe, *_: recipe)
    return lambda **keywords: Recipe.model_validate(mtloop.train("infill", "model", **keywords))


def test_a_keyword_wins_over_the_file_and_one_that_is_left_out_does_not(recipe_of, write):
    files = ['source = "s"', 'reference = "r"']
    file = write(
        "r.toml", ['warm_start = "a"', "seed = 3", "base_first = true", "[valid]", *files, "[[corpora]]", *files]
    )
    assert recipe_of(recipe=file) == make_recipe(Path(file), {"kind": "infill"})
    changed = recipe_of(recipe=file, warm_start=None, valid=None, seed=0, base_first=False)
    assert (changed.warm_start, changed.valid, changed.seed, changed.base_first) == (None, None, 0, False)


def test_every_setting_may_be_text_as_from_the_command_line(recipe_of):
    scratch = recipe_of(method="scratch", source="s", reference="r")
    texts = {key: str(value) for key, value in scratch if key not in ("kind", "corpora") and value is not None}
    assert recipe_of(source="s", reference="r", **texts) == scratch
    assert recipe_of(source="s", reference="r", updates="7", tokenized="true").updates == 7


def test_an_unknown_keyword_is_bad_input():
    with pytest.raises(InputError, match=r"^The training has an unknown key ranks: see docs/reference/training\.md\.$"):
        mtloop.train("bitiimt", "model", source="s", reference="r", ranks=8)
