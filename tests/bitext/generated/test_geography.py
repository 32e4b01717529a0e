import os
import re
import subprocess
import sys
from collections import Counter

import pytest

from bitext.generated.geography import demo_geography
from bitext.terms import Terms
from lems_core.geo import Geobase


@pytest.fixture(scope="module")
def demo():
    return demo_geography()


@pytest.fixture(scope="module")
def geobase(demo):
    return Geobase.from_text(demo.facts)


def all_pairs(demo):
    return [pair for corpus in demo.splits.values() for pair in corpus]


def shape(form):
    return re.sub(r"id \(.*?\)", "", form)


def test_no_sentence_occurs_twice(demo):
    sentences = [source.rstrip(" ?.") for source, _ in all_pairs(demo)]
    assert len(set(sentences)) == len(sentences) == 2000


def test_every_form_runs_and_few_answers_are_empty(demo, geobase):
    results = [geobase.execute(form) for _, form in all_pairs(demo)]
    assert [result.error for result in results if result.error or result.unknown_names] == []
    assert sum(result.answer in ([], [0]) for result in results) < 0.08 * len(results)


def test_pairs_are_spelt_as_geoquery_spells_them(demo):
    terms = Terms()
    for source, form in all_pairs(demo):
        assert re.fullmatch(r"[a-z.,?' ]+", source)
        assert "".join(terms.pieces(terms.split(form))) == form


def test_a_form_names_only_what_its_sentence_names(demo):
    for source, form in all_pairs(demo):
        for name in re.findall(r"_(?:state|city|river|place)id \( '? ?([a-z ]+?) [',)]", form):
            assert name in source
        assert ("\\+" in form) == bool(re.search(r"\b(not|no|n't|never|without|outside)\b", source))


@pytest.mark.parametrize("split", ["dev", "test"])
def test_novelty_is_what_the_column_says(demo, split):
    corpus = demo.splits[split]
    trained = set(map(shape, demo.train.targets))
    assert Counter(corpus.columns["novelty"]).keys() == {"familiar", "new phrasing", "new combination"}
    for form, novelty in zip(corpus.targets, corpus.columns["novelty"], strict=True):
        assert (shape(form) not in trained) == (novelty == "new combination")


def test_held_out_phrasings_stay_out_of_training(demo):
    for phrase in ("has how many", "is home to"):
        assert not any(phrase in source for source in demo.train.sources)
        assert any(phrase in source for source in demo.dev.sources + demo.test.sources)


@pytest.mark.parametrize(
    "pattern",
    [
        r"(what|which) rivers (run|flow) through",
        r"what is the capital of",
        r"how many people live in",
        r"(what|which) states border",
        r"what is the (largest|biggest) city",
        r"how long is the",
        r"where is",
    ],
)
def test_training_covers_what_a_newcomer_types(demo, pattern):
    assert sum(bool(re.match(pattern, source)) for source in demo.train.sources) >= 5


def test_the_facts_agree_with_themselves(demo, geobase):
    borders = {
        (state, neighbour)
        for state, listed in re.findall(r"border\('(.*?)', '..', \[(.*)]", demo.facts)
        for neighbour in re.findall(r"'(.*?)'", listed)
    }
    assert borders == {(b, a) for a, b in borders}
    assert geobase.execute("_answer(A,_count(B,(_capital(B),_city(B)),A))").answer == [50]
    outranked = "_answer(A,(_high_point(A,B),_loc(C,A),_mountain(C),_higher(C,B)))"
    assert geobase.execute(outranked).answer == []
    texan = "_answer(A,(_river(A),_traverse(A,B),_const(B,_stateid(texas))))"
    assert "rio grande" in geobase.execute(texan).answer


def test_another_process_draws_the_same_pairs(demo):
    code = "from bitext.generated.geography import demo_geography as d; print(list(d().test))"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == str(list(demo.test))
