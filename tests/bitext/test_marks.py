import random

import pytest

from bitext.marks import segmenter_of, without_marks
from bitext.spelling import Spelling
from bitext.tokenisers import Characters, Code, Subwords

SENTENCES = ["The millers unloaded everything.", "Write to me@home, or @@ me.", "Unbelievable, isn't it?"]


def test_each_segmenters_pieces_are_joined():
    subwords = Subwords.learn(SENTENCES, 50, tokenised=False)
    assert without_marks([" ".join(subwords.split(text)) for text in SENTENCES]) == SENTENCES
    assert without_marks(["mill@@ ers un@@ load@@ ed .", "go@@"]) == ["millers unloaded .", "go"]
    assert without_marks(["mill ##ers un ##load ##ed ."]) == ["millers unloaded ."]


def test_the_same_signs_in_plain_text_stay():
    texts = [*SENTENCES, "## A heading", "@@ -1,2 +1,3 @@ diff", "the sign ▁ is a block"]
    assert not segmenter_of(texts) and without_marks(texts) == texts


def test_direction_marks_go_but_joiners_stay():
    assert without_marks(["\u202bשלום \u200f עולם\u202c.", "می\u200cروم\u061c"]) == [
        "שלום עולם.",
        "می\u200cروم",
    ]


@pytest.mark.parametrize(
    ("corpus", "typed", "spelt"),
    [
        ("ılık ırmak içinde intel var .", "ILIK Irmak İçinde Intel var.", "ılık ırmak içinde intel var ."),
        ("ILIK İÇİNDE .", "ılık içinde.", "ILIK İÇİNDE ."),
        ("it is in izmir .", "It is in İzmir.", "it is in izmir ."),
        ("ılık i\u0307zmir .", "ılık İzmir.", "ılık i\u0307zmir ."),
    ],
)
def test_capital_i_is_recased_as_the_corpus_did(corpus, typed, spelt):
    assert Spelling.learn([corpus]).respell(typed, corpus.split()) == spelt


@pytest.mark.parametrize("tokeniser", [Characters(), Code()])
def test_tokens_spell_their_text_again(tokeniser):
    draw = random.Random(0)
    for _ in range(300):
        text = " ".join("".join(draw.choices("ab1_'\"(%.= ▁猫కి", k=12)).split())
        assert "".join(tokeniser.pieces(tokeniser.split(text))).strip() == text
