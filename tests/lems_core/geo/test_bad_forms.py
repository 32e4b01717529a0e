import random

import pytest

from bitext import InputError
from bitext.generated.geography import demo_geography
from lems_core.geo import Geobase, same_answer


@pytest.fixture(scope="module")
def demo():
    return demo_geography()


@pytest.fixture(scope="module")
def large_geobase(demo):
    return Geobase.from_text(demo.facts)


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("", "expected _answer"),
        ("which rivers ?", "expected _answer"),
        ("_answer ( A , _state ( A )", "the form ended"),
        ("_answer ( A , _state ( A ) ) )", "the end of the form"),
        ("_answer ( A , _ocean ( A ) )", "no predicate _ocean"),
        ("_answer ( A , _loc ( A ) )", "takes 2 argument"),
        ("_answer ( A , _state ( B ) )", "does not bind"),
        ("_answer ( A , \\+ _state ( A ) )", "does not bind"),
        ("_answer ( B , _count ( B , _state ( B ) , A ) )", "does not bind"),
        ("_answer ( A , _sum ( B , _state ( B ) , _loc ( B ) , A ) )", "a measure"),
        ("_answer ( A , _const ( A , B ) )", "an entity"),
        ("_answer ( A , _const ( A , _stateid ( ' far isle ) ) )", "a name"),
        ("_answer ( A , _const ( A , _cityid ( twin ) ) )", "expected ','"),
        pytest.param("_answer(A," + "(" * 5000, "nested", id="brackets"),
        pytest.param("_answer(A," + "\\+" * 5000, "nested", id="negations"),
        pytest.param("_answer(A,(" + "_state(A)," * 10**5, "characters", id="long"),
    ],
)
def test_a_malformed_form_is_an_error_value(tiny_geobase, form, cause):
    result = tiny_geobase.execute(form)
    assert result.answer is None
    assert cause in result.error


def test_no_damage_to_a_form_raises(demo, large_geobase):
    rng = random.Random(0)
    forms = [form.split() for form in demo.train.targets]
    spare = [token for form in forms[:50] for token in form] + [
        "'",
        "\\",
        "1e999",
        "-0",
        "\0",
        "é",
        "nan",
    ] * 9
    ran = 0
    for form in forms * 2:
        tokens, at = list(form), rng.randrange(len(form))
        tokens[at : at + rng.randrange(2)] = rng.sample(spare, rng.randrange(2))
        result = large_geobase.execute(" ".join(tokens))
        assert (result.answer is None) != (result.error is None)
        ran += result.error is None
    assert 0 < ran < len(forms)


def test_a_form_that_would_run_away_is_stopped(large_geobase):
    # Every pair of six variables is linked, so no order of joins keeps the tables small.
    links = [f"_higher({a},{b})" for a in "ABCDEF" for b in "ABCDEF" if a < b]
    assert "steps of work" in large_geobase.execute(f"_answer(A,({','.join(links)}))").error


def test_a_large_product_that_need_not_be_built_is_answered(large_geobase):
    unrelated = ",".join(f"_city({variable})" for variable in "BCDEFG")
    assert len(large_geobase.execute(f"_answer(A,(_state(A),{unrelated}))").answer) == 50
    chain = ",".join(f"_next_to(V{step},V{step + 1})" for step in range(30))
    assert "texas" in large_geobase.execute(f"_answer(V0,({chain}))").answer


@pytest.mark.parametrize("wrapper", ["_largest(A,{})", "(_state(A),\\+ \\+ {})"])
def test_deep_nesting_runs_or_is_refused(tiny_geobase, wrapper):
    form, errors = "_state(A)", []
    for _ in range(130):
        form = wrapper.format(form)
        errors.append(tiny_geobase.execute(f"_answer(A,{form})").error)
    assert errors[30] is None
    assert all(error is None or "nested" in error for error in errors)


def test_answers_are_compared_with_their_types(tiny_geobase):
    state, river, area, also_area, broken, unknown = (
        tiny_geobase.execute(f"_answer(A,{goal})")
        for goal in (
            "_const(A,_stateid(north))",
            "_const(A,_riverid(north))",
            "_area(_stateid(north),A)",
            "_const(A,100.00000000001)",
            "_state(",
            "_const(A,_stateid(twin))",
        )
    )
    assert state.answer == river.answer
    assert not same_answer(state, river)
    assert same_answer(area, also_area)
    assert not same_answer(broken, broken)
    assert (unknown.answer, unknown.unknown_names, state.unknown_names) == ([], True, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("% nothing\n", "holds no facts"),
        ("lake('a', 1, []).\nsea('b').", "Line 2 .* not a fact"),
        ("river('a', 'long', []).", r"Line 1 .* river\(name, length, \[states\]\)"),
        ("river('a', 007, []).", "malformed"),
    ],
)
def test_a_faulty_fact_file_is_refused_by_line(text, message):
    with pytest.raises(InputError, match=message):
        Geobase.from_text(text)
