"""Every script of FLORES-200, from words to reports. The sentences are model-written."""

import json
from pathlib import Path
from typing import NamedTuple
from unicodedata import category

import pytest
import sacrebleu
from support.scripted import Scripted

import mtloop
from mtloop import Template
from mtloop.harness.core.words import RAW
from mtloop.systems.search.kept_text import TextBuilder


class Sample(NamedTuple):
    language: str
    text: str
    right: str  # a word of the text
    wrong: str
    words: int  # punctuation included, counted by hand
    cost: int  # of correcting `wrong`, by hand
    tokenizer: str = "13a"


SAMPLES = {
    "Arab": Sample("ar", "أنا أذهب إلى السوق مع أبي غدًا.", "أبي", "أمي", 8, 4),
    "Armn": Sample("hy", "Ես վաղը հորս հետ շուկա եմ գնում։", "հորս", "մորս", 8, 5),
    "Beng": Sample("bn", "আমি কাল বাবার সঙ্গে বড় বাজারে যাব।", "কাল", "আজ", 8, 4),
    "Cyrl": Sample("ru", "Завтра я пойду на рынок с папой.", "папой", "мамой", 8, 6),
    "Deva": Sample("hi", "मैं कल पिता के साथ बाज़ार जाऊँगा।", "कल", "आज", 8, 3),
    "Ethi": Sample("am", "እኔ ነገ ከአባቴ ጋር ወደ ገበያ እሄዳለሁ።", "ነገ", "ዛሬ", 8, 3),
    "Geor": Sample("ka", "მე ხვალ მამასთან ერთად დიდ ბაზარში წავალ.", "ხვალ", "დღეს", 8, 5),
    "Grek": Sample("el", "Αύριο θα πάω στην αγορά με φίλους.", "Αύριο", "Σήμερα", 8, 6),
    "Gujr": Sample("gu", "હું કાલે પિતા સાથે મોટા બજારમાં જઈશ.", "કાલે", "આજે", 8, 5),
    "Guru": Sample("pa", "ਮੈਂ ਕੱਲ੍ਹ ਪਿਤਾ ਨਾਲ ਵੱਡੇ ਬਾਜ਼ਾਰ ਜਾਵਾਂਗਾ।", "ਪਿਤਾ", "ਮਾਤਾ", 8, 5),
    "Hang": Sample("ko", "나는 내일 아빠와 함께 큰 시장에 간다.", "내일", "오늘", 8, 3),
    "Hans": Sample("zh", "我明天和爸爸去市场。", "明", "今", 10, 2, "zh"),
    "Hant": Sample("zh", "我明天和爸爸去市場。", "明", "今", 10, 2, "zh"),
    "Hebr": Sample("he", "מחר אני הולך לשוק הגדול עם אבא.", "אבא", "אמא", 8, 4),
    "Jpan": Sample("ja", "あした父と市場へ行きます。", "父", "母", 13, 2, "char"),
    "Khmr": Sample("km", "ខ្ញុំទៅផ្សារជាមួយឪពុក។", "ទៅ", "មក", 13, 4, "char"),
    "Knda": Sample("kn", "ನಾನು ನಾಳೆ ಅಪ್ಪನ ಜೊತೆ ದೊಡ್ಡ ಮಾರುಕಟ್ಟೆಗೆ ಹೋಗುತ್ತೇನೆ.", "ನಾಳೆ", "ಇಂದು", 8, 5),
    "Laoo": Sample("lo", "ຂ້ອຍໄປຕະຫຼາດກັບພໍ່", "ພໍ່", "ແມ່", 13, 5, "char"),
    "Latn": Sample("vi", "Ngày mai tôi đi chợ với bố.", "bố", "mẹ", 8, 3),
    "Mlym": Sample("ml", "ഞാന്\u200d നാളെ അച്ഛന്റെ കൂടെ വലിയ ചന്തയില്\u200d പോകും.", "നാളെ", "ഇന്ന്", 8, 5),
    "Mymr": Sample("my", "ကျွန်တော်မနက်ဖြန်ဈေးသွားမယ်။", "ဈေး", "ရုံး", 13, 4, "char"),
    "Mymr-Shan": Sample("shn", "မိူဝ်ႈၽုၵ်ႈႁဝ်းတေၵႂႃႇၵၢတ်ႇ။", "တေ", "ဢမ်ႇ", 11, 4, "char"),
    "Olck": Sample("sat", "ᱤᱧ ᱜᱟᱯᱟ ᱵᱟᱵᱟ ᱥᱟᱶ ᱦᱟᱴ ᱛᱮᱧ ᱪᱟᱞᱟᱜᱼᱟ ᱾", "ᱜᱟᱯᱟ", "ᱛᱮᱦᱮᱧ", 8, 5),
    "Orya": Sample("or", "ମୁଁ କାଲି ବାପାଙ୍କ ସହ ସହର ବଜାରକୁ ଯିବି।", "କାଲି", "ଆଜି", 8, 5),
    "Sinh": Sample("si", "මම හෙට තාත්තා සමඟ ශ්\u200dරී ලංකාවට යනවා.", "හෙට", "අද", 8, 4),
    "Taml": Sample("ta", "நான் நாளை என் அப்பாவுடன் பெரிய சந்தைக்குப் போவேன்.", "நாளை", "இன்று", 8, 5),
    "Telu": Sample("te", "నేను రేపు మా నాన్నతో పెద్ద మార్కెట్\u200cకు వెళ్తాను.", "రేపు", "ఈరోజు", 8, 5),
    "Tfng": Sample("tzm", "ⴰⵙⴽⴽⴰ ⴰⴷ ⴷⴷⵓⵖ ⵖⵔ ⵙⵙⵓⵇ ⴷ ⴱⴰⴱⴰ.", "ⴱⴰⴱⴰ", "ⵢⵎⵎⴰ", 8, 5),
    "Thai": Sample("th", "พรุ่งนี้ฉันจะไปตลาดกับพ่อ", "พ่อ", "แม่", 18, 5, "char"),
    "Tibt": Sample("bo", "ང་སང་ཉིན་ཁྲོམ་ལ་འགྲོ།", "ཁྲོ", "ཁྱི", 16, 4, "char"),
    "Tibt-Dzongkha": Sample("dz", "ང་ནངས་པ་ཁྲོམ་ཁར་འགྱོ་ནི།", "ཁྲོ", "ཁྱི", 19, 4, "char"),
}
each_script = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)


def letters_apart(text):
    return "".join(one if category(one).startswith("M") else f" {one}" for one in text)


@each_script
@pytest.mark.parametrize("pair", ["en-{}", "en-de"])
def test_scores_are_sacrebleus_whatever_the_pair_says(sample, pair):
    hypothesis, text = sample.text.replace(sample.right, sample.wrong), sample.text
    same, near = (mtloop.score([one], [text], pair=pair.format(sample.language)).rows[0] for one in (text, hypothesis))
    assert (same["bleu"], same["chrf"], same["ter"]) == pytest.approx((100, 100, 0))
    assert near["bleu"] == pytest.approx(sacrebleu.corpus_bleu([hypothesis], [[text]], tokenize=sample.tokenizer).score)
    if sample.tokenizer != "13a":
        hypothesis, text = letters_apart(hypothesis), letters_apart(text)
    assert near["ter"] == pytest.approx(sacrebleu.corpus_ter([hypothesis], [[text]], case_sensitive=True).score)
    assert near["bleu"] > 40
    assert 0 < near["ter"] < 20


@each_script
def test_one_wrong_word_costs_little_and_kept_text_matches(sample, caplog):
    assert len(RAW.split(sample.text)) == sample.words
    assert sample.words - 1 <= RAW.source_words(sample.text) + sample.text.count("་") <= sample.words
    system = Scripted(sample.text.replace(sample.right, sample.wrong), sample.text)
    [row] = mtloop.simulate(system, ["A sentence."], [sample.text], rounds=0).rows
    assert row["cost"] == sample.cost
    assert "invisible" not in caplog.text  # joiners are part of these spellings
    for start, end in RAW.spans(sample.text):
        assert Template([sample.text[:start], None, sample.text[end:]]).matches(sample.text)
    for inside in RAW.inner_offsets(sample.text):
        template, builder = Template([sample.text[:inside], None]), TextBuilder()
        assert not template.matches(sample.text)
        builder.keep(template.kept[0])
        builder.write(sample.text[inside:])
        assert template.matches(builder.finish())


@pytest.mark.parametrize("editor", ["oracle", "left-to-right", "typist"])
def test_a_right_answer_keeps_the_template_of_each_editor(editor):
    texts = [sample.text for sample in SAMPLES.values()]

    class Knowing:
        def respond(self, requests):
            return [
                one.source if len(one.history) > 1 else f"{one.template.kept[0].text} x" if one.history else "x"
                for one in requests
            ]

    [row] = mtloop.simulate(Knowing(), texts, texts, editor=editor).rows
    assert (row["kept"], row["failed"], row["ter"]) == (1, 0, 0)


@pytest.mark.parametrize(
    ("hypothesis", "reference", "bleu", "cost"),
    [
        ("พรุ่งนี้ฉันจะไปตลาดกับแม่ตอนเช้า", "พรุ่งนี้ฉันจะไปตลาดกับพ่อตอนเช้า", 85.7, 2 + 3),
        ("ကျွန်တော်မနက်ဖြန်ဈေးသွားမယ်။", "ကျွန်တော်မနက်ဖြန်ကျောင်းသွားမယ်။", 75.7, 1 + 7),
    ],
)
def test_a_run_in_a_script_without_spaces(hypothesis, reference, bleu, cost):
    report = mtloop.simulate(Scripted(hypothesis, uses="source"), ["A sentence."], [reference])
    assert (round(report.rows[0]["bleu"], 1), report.rows[0]["cost"]) == (bleu, cost)
    assert "tok:char" in report.signatures["bleu"]
    assert report.signatures["ter"].endswith("|letters:split")


def test_a_language_without_spaces_is_known_by_its_code_among_much_latin_text():
    texts = ["เปิด Microsoft Outlook Calendar"]
    found = [mtloop.score(texts, texts, pair=pair).signatures["bleu"] for pair in ("en-th", "en-de")]
    assert ["tok:char" in signature for signature in found] == [True, False]


def test_a_word_with_a_non_joiner_is_typed_whole():
    system = Scripted("من کتاب نمی\u200cخوانم", uses="source")
    assert mtloop.simulate(system, ["I read a book."], ["من کتاب می\u200cخوانم"]).rows[0]["cost"] == 1 + 8


@pytest.mark.parametrize("character", "\u00ad\u200b\u200c\u200e\u200f\u202b\u2060\u2067\ufeff")
def test_an_invisible_character_is_warned_of_once(character, caplog):
    references = ["Ein Haus.", f"Das Bau{character}ernhaus.", f"Die Auf{character}lage."]
    said = f"has an invisible character, U+{ord(character):04X}"
    mtloop.score(references[:1] * 3, references)
    assert caplog.text.count(said) == caplog.text.count(f"Line 2 of the reference {said}") == 1
    Path("rows.jsonl").write_text("\n".join(json.dumps({"source": "a", "reference": one}) for one in references))
    mtloop.score(references[:1] * 3, data="rows.jsonl")
    assert f"Segment 2 of rows.jsonl {said}" in caplog.text
