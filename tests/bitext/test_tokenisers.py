import random
import unicodedata

import pytest

from bitext.tokenisers import Letters, Subwords, Words
from bitext.vocabulary import RESERVED, UNKNOWN, Vocabulary

SENTENCES = [
    "ఎర్ర దిమ్మను పెట్టెలో పెట్టు.",
    "मैं किताब पढ़ता हूँ।",
    "من کتاب می\u200cخوانم.",
    "我喜欢猫，也喜欢 Python 3。",
    "ฉันชอบแมวที่นี่",
    "J'aime l'été, n'est-ce pas ?",
    "Put </s> after <unk>, <s> and <pad>.",
    "A ▁ sign, ⁇ and 👩\u200d🎨.",
]


def texts(tokeniser, sentence):
    return [piece.strip() for piece in tokeniser.pieces(tokeniser.split(sentence))]


@pytest.fixture(scope="module")
def subwords():
    return Subwords(Subwords.learn(SENTENCES * 3, 50, tokenised=False).model)


def test_any_text_comes_back_from_its_tokens(subwords):
    rng = random.Random(0)
    alphabet = [*"".join(SENTENCES), *"ЖΩ한\t\n\u00a0\u2028\ufeff▅Ⅷﬁ", "<unk>", "</s>"]
    samples = SENTENCES + ["".join(rng.choices(alphabet, k=rng.randrange(40))) for _ in range(500)]
    for tokeniser in (Words(tokenised=False), Words(tokenised=True), subwords):
        for sample in samples:
            assert "".join(tokeniser.pieces(tokeniser.split(sample))).strip() == " ".join(sample.split())


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        (SENTENCES[0], ["ఎర్ర", "దిమ్మను", "పెట్టెలో", "పెట్టు", "."]),
        (SENTENCES[1], ["मैं", "किताब", "पढ़ता", "हूँ", "।"]),
        (SENTENCES[2], ["من", "کتاب", "می\u200cخوانم", "."]),
        ("我用Python写。", ["我", "用", "Python", "写", "。"]),
        ("ที่นี่", ["ที่", "นี่"]),
    ],
)
def test_words_keep_their_marks_and_unspaced_scripts_go_by_character(sentence, words):
    assert texts(Words(tokenised=False), sentence) == words


def test_tokenised_text_is_cut_at_spaces_whatever_else_the_sentence_holds():
    assert texts(Words(tokenised=True), "l&apos; eau 水果 .") == ["l&apos;", "eau", "水", "果", "."]


def test_no_subword_is_shown_starting_with_a_vowel_sign(subwords):
    sentence = "పెద్ద దిమ్మెలు किताबें"
    assert any(unicodedata.category(token[0]).startswith("M") for token in subwords.split(sentence))
    assert not any(
        unicodedata.category(piece[0]).startswith("M") for piece in texts(subwords, sentence) if piece
    )


def test_subwords_are_learnt_from_a_very_long_unspaced_line():
    line = "".join(random.Random(0).choices("我你他猫狗", k=70_000))
    assert "".join(texts(Subwords.learn([line], 50, tokenised=False), "我猫")) == "我猫"


def test_special_looking_tokens_are_ordinary_words():
    tokens = ["<unk>", "</s>", "<s>", "<pad>"]
    vocabulary = Vocabulary.learn([tokens, tokens, ["rare"]], min_count=2, max_size=10)
    numbers = vocabulary.encode([*tokens, "rare"])
    assert min(numbers[:4]) >= RESERVED and numbers[4] == UNKNOWN
    assert [vocabulary.token(number) for number in numbers[:4]] == tokens


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        (
            "<vie> hết mực",
            ["<vie>▁", "h", "e", "\u0302", "\u0301", "t", "▁", "m", "u", "\u031b", "\u0323", "c"],
        ),
        ("일품", ["ᄋ", "ᅵ", "ᆯ", "ᄑ", "ᅮ", "ᆷ"]),
        ("が<b> <c>", ["か", "\u3099", "<", "b", ">", "▁", "<", "c", ">"]),
    ],
)
def test_letters_are_split_into_their_parts_and_joined_again(text, tokens):
    assert Letters().split(text) == tokens
    assert "".join(Letters().pieces(tokens)) == text and len(Letters().pieces(tokens)) == len(tokens)
