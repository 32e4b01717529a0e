import numpy as np
import pytest

from lems_app.experiments.traam.outline import Clustering, Hierarchy
from lems_app.figures.traam.dendrogram import dendrogram_figure
from lems_app.figures.traam.labels import fitted, width_of
from lems_app.figures.traam.pair import alignment_figure, biparse_figure
from traam_core import Leaf, Node, read_tree
from traam_core.catalogue import Catalogue
from traam_core.forest import Forest


def hierarchy_of(**filters):
    forest = Forest(Node(Leaf(f"<b>{n}", "x"), Leaf("y", f"<i>{n % 7}"), n % 2 == 0) for n in range(100))
    catalogue = Catalogue.of(forest, np.random.default_rng(0).normal(size=(len(forest.subtrees), 4)))
    everything = {"sizes": (1, 2), "least_count": 1, "shapes": ("bitoken", "straight", "inverted")}
    return Hierarchy.of(catalogue, Clustering(linkage="ward", distance="euclidean", **everything | filters))


@pytest.mark.parametrize(
    ("filters", "count"),
    [({}, 207), ({"sizes": (2, 2)}, 100), ({"least_count": 2}, 7), ({"shapes": ("inverted",)}, 50)],
)
def test_rows_share_out_exactly_the_chosen_biconstituents(filters, count):
    hierarchy = hierarchy_of(**filters)
    outline = hierarchy.outline(hierarchy.dendrogram.root, 4, 14, {}, hierarchy.items[::2])
    rows = [row for category in outline.categories for row in category.rows]
    assert (len(outline.categories), len(rows)) == (4, min(14, count))
    assert sorted(item for row in rows for item in hierarchy.members(row.node)) == hierarchy.items.tolist()
    assert len(hierarchy.items) == count
    assert sum(row.matches for row in rows) == (count + 1) // 2
    assert all(row.item in hierarchy.members(row.node) for row in rows)


def test_branches_open_to_part_the_pins():
    hierarchy = hierarchy_of()
    tree = hierarchy.dendrogram
    siblings = tree.children[len(hierarchy.items)].tolist()
    outline = hierarchy.outline(tree.root, 2, 14, dict.fromkeys(siblings, ("pin", "pin")))
    assert [row.node for category in outline.categories for row in category.rows if row.pinned] == siblings


def test_users_text_stays_text():
    hierarchy, tree = hierarchy_of(), Node(Leaf("<b>1", "<i>2"), Leaf("", "x"), True)
    outline = hierarchy.outline(hierarchy.dendrogram.root, 3, 14, {})
    for figure in (dendrogram_figure(outline), biparse_figure(tree), alignment_figure(tree, None)):
        shown = str(figure.to_dict())
        assert "&lt;b&gt;" in shown
        assert not any(f"<i>{digit}" in shown for digit in range(10))


def test_inversions_are_marked_and_links_dotted():
    tree = read_tree("A[A<A[a/x]A[b/y]>A[c/ε]]")
    assert [len(trace.x) for trace in biparse_figure(tree).data if trace.name] == [1, 1]
    dots = alignment_figure(tree, np.zeros((3, 2))).data[1]
    assert list(zip(dots.y, dots.x, strict=True)) == [(0, 1), (1, 0)]


def test_a_long_label_loses_its_middle_but_no_part_of_a_syllable():
    head, tail = fitted("క్రీ" * 50, 200).split(" … ")
    assert head.replace("క్రీ", "") == tail.replace("క్రీ", "") == ""
    assert 150 < width_of(f"{head} … {tail}") <= 200


def test_every_typed_phrase_has_a_row_that_a_click_names():
    hierarchy = hierarchy_of()
    phrases = [(number % 20, (f"phrase {number}", "x")) for number in range(45)]
    figure = dendrogram_figure(hierarchy.outline(hierarchy.dendrogram.root, 3, 14, {}, phrases=phrases))
    rows = zip(figure.data[4].customdata, figure.data[5].text, strict=True)
    assert {click[1]: text for click, text in rows if click[0] == "phrase"} == {
        n: f"phrase {n}" for n in range(45)
    }


def test_the_exported_table_has_the_categories_in_view():
    hierarchy = hierarchy_of()
    branch = int(hierarchy.dendrogram.children[-1, 0])
    table = hierarchy.table(branch, 3)
    for number, category in enumerate(hierarchy.outline(branch, 3, 14, {}).categories, start=1):
        own = table[table["category"] == number]
        assert set(own.index) == set(hierarchy.members(category.node))
        assert set(own["category name"]) == {str(category.name)}
