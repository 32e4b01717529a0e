import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bitext.typography import normalise_typography


@pytest.mark.parametrize(
    "spellings",
    [
        ["L'enfant", "l’ enfant", "l ' enfant", "l&apos; enfant", "Lʼenfant"],
        ['Er sagte "Ja".', "er sagte „ja“ .", "Er sagte «\u00a0Ja\u202f».", "er sagte ``ja'' ."],
        ["a - b…", "a—b...", "a -- b . . .", "a–b …"],
        ["Quoi ? 50 % !", "quoi? 50%!"],
        ["我爱猫，用GPU。", "我 爱 猫 , 用 gpu ."],
        ["「ガイド」です", '"ｶﾞｲﾄﾞ" です'],
        ["IŞIK İYİ", "ışık iyi"],
        ["ΟΔΟΣ Straße Привет é", "οδος STRASSE привет e\u0301"],
        ["لماذا؟ می\u200cروم", "\u200fلماذا ? می روم"],
    ],
)
def test_ways_of_typing_one_text_are_made_alike(spellings):
    assert len(set(map(normalise_typography, spellings))) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [("3.5", "3,5"), ("3,5", "3, 5"), ("10²", "102"), ("tʰ a", "th a"), ("a part", "apart"), ("où", "ou")],
)
def test_what_changes_the_meaning_stays_apart(one, other):
    assert normalise_typography(one) != normalise_typography(other)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("aÉı猫ー1 .,'’\"„-—…，\u00a0"))
def test_normalising_twice_changes_nothing_more(text):
    once = normalise_typography(text)
    assert normalise_typography(once) == once
