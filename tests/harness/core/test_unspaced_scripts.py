"""Chinese and Japanese, from words to reports. Each expected figure is counted by hand."""

import pytest
from support import toy
from support.scripted import Scripted, stored_dialogues

import mtloop
from mtloop import Request, Template
from mtloop.systems.search.constrained import ConstrainedRule
from mtloop.systems.search.rule import Hypothesis
from mtloop.systems.training.initialization import learn_vocabulary


@pytest.mark.parametrize("ter", ["sacrebleu", "pyter3"])
@pytest.mark.parametrize(
    ("pair", "reference", "wrong"),
    [
        ("en-zh", "我们今天在家里吃饭。", "我们明天在家里吃饭。"),
        ("en-ja", "ありがとうございます", "ありがとうございまし"),
        ("en-ja", "コンピューターを使う", "コンピューターが使う"),
        ("en-de", "わたしはねこがすきだ", "わたしもねこがすきだ"),  # --pair forgotten
    ],
)
def test_one_wrong_character_of_ten(pair, reference, wrong, ter):
    [row] = mtloop.simulate(Scripted(wrong, uses="source"), ["x"], [reference], pair=pair, ter=ter).rows
    assert (row["ter"], row["cost"]) == (10, 2)
    assert 50 < row["bleu"] < 95


def test_a_dialogue_in_japanese():
    system = Scripted("私は犬が好き。", "私は猫がとても好きです。")
    [row] = mtloop.simulate(system, ["I like cats."], ["私は猫が好きです。"], pair="en-ja").rows
    assert system.requests[1].template == Template(["私は猫が好き", None, "。"])
    assert (row["cost"], row["kept"]) == (2 + 3, 0)
    assert stored_dialogues()[0][0].closing.text == "私は猫が好きです。"


@pytest.mark.slow
def test_a_model_learns_to_write_without_spaces():
    pair, words = "en-ja", ["あかい", "イヌ", "太陽", "ふるい", "うみ", "一日"]
    lexicon = dict(zip(toy.LEXICON, words, strict=True))
    rows = [(source, "".join(map(lexicon.get, source.split()))) for source, _ in toy.pairs(400)]
    mtloop.train("transformer", "plain", pair=pair, updates=250, **toy.TINY, **toy.written(rows))
    mtloop.train(
        "bitiimt", "filler", pair=pair, model="plain", **toy.TINY | {"method": "full"}, updates=250, **toy.written(rows)
    )
    systems = ["prefix:model=plain", "lcd:model=plain", "bitiimt:model=filler"]
    report = mtloop.constraints(systems, *zip(*rows[-10:], strict=True), pair=pair, batch=10)
    assert {row["kept"] for row in report.rows} == {1}
    assert all(row["bleu"] > 30 for row in report.rows)
    assert not [one.rounds[0].text for arm in stored_dialogues() for one in arm if " " in one.rounds[0].text]
    request = Request(source=rows[-1][0], pair=mtloop.Pair.parse(pair), template=Template(["龘", None]))
    assert all(mtloop.translate(one, request, pair=pair)[0].text.startswith("龘") for one in systems)


def test_kept_chinese_may_end_inside_a_token():
    vocabulary = learn_vocabulary(["我们吃饭", "他们吃饭", "我们", "吃饭"] * 20, 40)
    whole = [*vocabulary.encode("我们吃饭"), vocabulary.end]
    assert len(whole) == 2
    rule = ConstrainedRule(vocabulary, Template(["我们吃", None]), limit=5, ordered=True)
    state = rule.start
    for length, token in enumerate(whole):
        assert token in rule.options(state, length)[1]
        state = rule.advance(state, token)
    assert rule.text(Hypothesis(0, tuple(whole), state)) == "我们吃饭"
