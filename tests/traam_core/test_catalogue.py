import numpy as np
import pytest

from traam_core import read_tree
from traam_core.catalogue import Catalogue
from traam_core.forest import Forest
from traam_core.naming import name_group


@pytest.fixture
def catalogue(tmp_path):
    forest = Forest(
        read_tree(f"A[A<A[{noun}/{noun.upper()}]A[{place}]>A[ఉంచు/put.]]")
        for noun in ["cone", "one", "box", "ball"]
        for place in ["పైన/on", "పైనున్న/on", "కింద/under"]
    )
    Catalogue.of(forest, np.random.default_rng(0).normal(size=(len(forest.subtrees), 4))).save(tmp_path)
    return Catalogue.load(tmp_path)


def test_each_biconstituent_is_counted_and_found_in_its_sentences(catalogue):
    assert catalogue.table.iloc[0].tolist() == ["ఉంచు", "put.", "A[ఉంచు/put.]", "bitoken", 12, 1]
    for item, entry in catalogue.table.iterrows():
        assert len(catalogue.examples(item)) == entry["count"]
        for source, target, (a, b, c, d) in catalogue.examples(item):
            assert (source.split()[a:b], target.split()[c:d]) == (entry.source.split(), entry.target.split())


@pytest.mark.parametrize(
    ("query", "count", "first"),
    [
        ("ON", 18, "పైన"),
        ("పైన", 9, "పైన"),
        ("పైను", 9, "పైనున్న"),
        ("put", 13, "ఉంచు"),
        ("under box", 2, "box కింద"),
        ("పైనున్న / on", 9, "పైనున్న"),
    ],
)
def test_search_is_by_whole_words_in_either_language(catalogue, query, count, first):
    found = catalogue.search(query)
    assert (len(found), catalogue.table["source"][found[0]]) == (count, first)


@pytest.mark.parametrize("query", ["", ".*", "(", "పైన / under"])
def test_search_can_find_nothing(catalogue, query):
    assert not len(catalogue.search(query))


def test_a_group_is_named_by_what_sets_it_apart(catalogue):
    table = catalogue.table
    inverted = table["shape"] == "inverted"
    under = inverted & table["target"].str.contains("under")
    name = name_group(catalogue, np.flatnonzero(under), np.flatnonzero(inverted & ~under))
    assert (str(name), name.shape) == ("all end with “కింద” / all start with “under”", "inverted, 2 words")
