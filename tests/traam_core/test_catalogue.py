import re

import numpy as np
import pytest

from traam_core import Leaf, Node, read_tree
from traam_core.catalogue import Catalogue
from traam_core.forest import Forest
from traam_core.naming import Namer
from traam_core.reordering import Reordering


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


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("l'eau", "the water"),
        ("L’Eau", "the water"),
        ("ete", "summer"),
        ("coeur", "heart"),
        ("eau / water", "water"),
        ("water / eau", "water"),
        ("t-shirt", "t-shirt"),
        ("北京", "beijing"),
        (",", ","),
    ],
)
def test_search_takes_words_as_people_type_them(query, first):
    trees = [
        "A[A[the/l']A[water/eau]]",
        "A[A[summer/été]A[heart/cœur]]",
        "A[A[t-shirt/x]A[beijing/北 京]A[,/,]]",
    ]
    forest = Forest(map(read_tree, trees))
    catalogue = Catalogue.of(forest, np.zeros((len(forest.subtrees), 2)))
    assert catalogue.table["source"][catalogue.search(query)[0]] == first


def test_a_group_is_named_by_what_sets_it_apart(catalogue):
    table = catalogue.table
    inverted = table["shape"] == "inverted"
    under = inverted & table["target"].str.contains("under")
    groups = [np.flatnonzero(group) for group in (under, inverted & ~under)]
    names = list(map(str, Namer(catalogue, np.arange(len(table))).patterns(groups)))
    assert names == ["ends with “కింద” (100%)", "starts with “on” (100%)"]


@pytest.mark.parametrize("seed", range(5))
def test_names_differ_and_their_shares_are_true(seed):
    rng = np.random.default_rng(seed)
    draws = rng.zipf(1.6, (1500, 3))
    forest = Forest(Node(Leaf(f"a{a}", f"x{a}"), Leaf(f"b{b}", f"y{b}"), c > 1) for a, b, c in draws.tolist())
    catalogue = Catalogue.of(forest, np.zeros((len(forest.subtrees), 2)))
    items = np.flatnonzero(catalogue.table["size"] == 2)
    table = catalogue.table.iloc[items].sort_values(["shape", "source", "target"][seed % 3], kind="stable")
    groups = np.array_split(np.searchsorted(items, table.index), 5)
    patterns = Namer(catalogue, items).patterns(groups)
    assert len({pattern.text for pattern in patterns}) == 5
    for group, pattern in zip(groups, patterns, strict=True):
        listed, end = set(re.findall("“(.*?)”", pattern.text)), 0 if "starts" in pattern.text else -1
        fits = [
            bool(listed & {entry.source.split()[end], entry.target.split()[end]})
            and ("inverted" if entry.shape == "straight" else "straight") not in pattern.text
            for entry in catalogue.table.iloc[items[group]].itertuples()
        ]
        assert str(pattern).endswith(f"({100 * sum(fits) // len(fits)}%)")


def test_inversions_are_gathered_into_patterns(catalogue):
    table, reordering = catalogue.table, Reordering(catalogue)
    assert sum(swap.count for swap in reordering.by_kind(3)) == reordering.total == 12
    commonest = reordering.by_word(1)[0]
    assert (commonest.count, len(commonest.seconds)) == (4, 1)
    assert set(table["source"][commonest.firsts]) == {"cone", "one", "box", "ball"}
