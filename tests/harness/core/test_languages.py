import pytest

from mtloop import InputError, Pair
from mtloop.harness.core.languages import closest_tags, english_name, is_right_to_left, usable_tags


@pytest.mark.parametrize(
    ("written", "source", "target"),
    [
        (" EN_DE ", "en", "de"),
        ("pt-BR", "pt", "br"),
        ("xx-yyy", "xx", "yyy"),
        ("en-pt-BR", "en", "pt-BR"),
        ("pt-BR-en", "pt-BR", "en"),
        ("en-de-CH", "en", "de-CH"),
        ("en-fr_ca", "en", "fr-CA"),
        ("en-zh-cn", "en", "zh-CN"),
        ("EN-ES-MX", "en", "es-MX"),
        ("en-es-419", "en", "es-419"),
        ("en-sr-latn", "en", "sr-Latn"),
        ("en-US-en-GB", "en-US", "en-GB"),
        ("zh-Hant-HK-en", "zh-Hant-HK", "en"),
        ("eng_Latn-tha_Thai", "eng-Latn", "tha-Thai"),
    ],
)
def test_a_side_may_have_a_script_and_a_region(written, source, target):
    pair = Pair.parse(written)
    assert (pair.source_tag, pair.target_tag, str(pair)) == (source, target, f"{source}-{target}")
    assert (pair.source, pair.target) == (source.split("-")[0], target.split("-")[0])
    assert Pair.parse(str(pair)) == pair
    assert pair.reversed() == Pair.parse(f"{target}-{source}")


@pytest.mark.parametrize("written", ["", "en", "english-german", "en-de-fr-es-it", "en-de-Abcd", "en-de-", "en-" * 999])
def test_what_is_no_pair_is_refused(written):
    with pytest.raises(InputError, match="is not a language pair"):
        Pair.parse(written)


def test_a_pair_with_two_readings_is_refused_with_both():
    with pytest.raises(InputError, match="write en-fr-CA or en-FR-ca"):
        Pair.parse("en-fr-ca")


def test_the_direction_follows_the_script():
    right = "ar arb pes prs pus pbt yid ydd he iw ur ckb dv sd ug uig kas azb acm acq aeb ajp apc ars ary arz pa-PK"
    assert [tag for tag in [*right.split(), "ace-Arab", "az_Arab"] if not is_right_to_left(tag)] == []
    assert not any(map(is_right_to_left, ["de", "zh", "az", "kmr", "mt", "pa", "arb-Latn", "kas_Deva", "xx"]))


def test_names():
    tags = "de", "arb", "liv", "pt-BR", "sr-Latn", "xx", "qqq"
    names = ["German", "Arabic", "Livonian", "Portuguese (Brazil)", "Serbian (Latin)", None, None]
    assert list(map(english_name, tags)) == names


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("zh", ["zho_Hans", "cmn_Hant"]),
        ("zh-TW", ["cmn_Hant"]),
        ("pt-BR", ["pt_BR"]),
        ("pt-PT", ["por"]),
        ("fa", ["pes_Arab"]),
        ("de-CH", ["deu_Latn"]),
        ("fr", []),
    ],
)
def test_the_closest_of_a_models_tags(wanted, found):
    assert closest_tags(["zho_Hans", "cmn_Hant", "por", "pt_BR", "pes_Arab", "prs_Arab", "deu_Latn"], wanted) == found


def test_a_model_may_stand_in_with_another_region_but_not_with_another_script():
    offered = ["de_DE", "zh_CN", "srp_Cyrl"]
    found = [usable_tags(offered, tag) for tag in ("de-CH", "zh-SG", "zh-TW", "sr-Latn", "sr")]
    assert found == [["de_DE"], ["zh_CN"], [], [], ["srp_Cyrl"]]
