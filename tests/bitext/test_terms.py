import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bitext.terms import Terms

FORMS = [
    "_answer ( A , ( _city ( A ) , _loc ( A , B ) , _const ( B , _cityid ( ' new york ' , _ ) ) ) )",
    "_answer ( A , _count ( B , ( _state ( B ) , \\+ _next_to ( B , C ) ) , A ) )",
]


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda form: form.replace(" ", "").replace("newyork", "new york"),
        lambda form: form.replace(" ", "").replace(",", ", "),
    ],
)
def test_forms_come_back_in_the_corpuss_own_spacing(spell):
    forms = [spell(form) for form in FORMS]
    terms = Terms.learn(forms)
    assert ["".join(terms.pieces(terms.split(form))) for form in forms] == forms


def test_a_phrase_has_the_same_tokens_however_deep_it_lies():
    split = Terms().split
    assert split("f(A,g(A,B),h(B))")[-5:] == split("f(A,k(A,B),g(B,C),h(C))")[-5:]


def test_prose_and_other_notations_are_not_terms():
    assert Terms.learn(["a dog runs (fast)", "no brackets"]) is None
    assert Terms.learn(["( lambda $0 e ( and ( flight $0 ) ( to $0 boston ) ) )"]) is None


def test_a_form_that_is_cut_short_starts_as_the_whole_one_does():
    terms = Terms.learn(FORMS)
    start = terms.split("_answer ( A , ( _city")
    assert start == terms.split(FORMS[0])[: len(start)]
    assert start[-1] == "_city/1"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(sorted({token for form in FORMS for token in Terms().split(form)}))))
def test_any_tokens_that_a_model_emits_get_a_piece_each(tokens):
    assert len(Terms().pieces(tokens)) == len(tokens)
