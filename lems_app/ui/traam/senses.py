"""The slides' example: the phrases that group with each sense of "on"."""

import streamlit as st

from bitext.generated.blocks import SLIDE_PAIRS
from lems_app.figures.markup import table
from lems_app.store import Store
from lems_app.ui.markup import div, field
from lems_app.ui.shell import select
from lems_app.ui.traam.browser import ROWS
from lems_app.ui.traam.controls import ShownTree, show_all
from lems_app.ui.traam.details import neighbours_of, pair_html, sentence_html
from lems_app.ui.traam.pair import category_html, show_placed

# For each of the slides' sentences: what "on" means in it, and the span of its phrase.
_SENSES = [("Where the block is", (0, 2, 3, 6)), ("Where the block should go", (1, 3, 3, 6))]


def show_senses(store: Store, view: ShownTree) -> None:
    hierarchy, tree = view.hierarchy, view.hierarchy.dendrogram
    pins = {}
    for (source, target), (_, span) in zip(SLIDE_PAIRS, _SENSES, strict=True):
        label = " ".join(source.split()[slice(*span[:2])]), " ".join(target.split()[slice(*span[2:])])
        found = hierarchy.catalogue.search(" / ".join(label))[:1].tolist()
        if not found or hierarchy.label(found[0]) != label:
            _offer_demo(store)
            return
        pins[found[0]] = label
    leaves = hierarchy.leaves_of(list(pins))
    if len(leaves) < len(pins):
        st.info("The filters leave out the example's phrases, which are inverted and have three words.")
        st.button("Show them", on_click=show_all, args=[view.run])
        return
    fork = tree.joining(*leaves)
    cards = []
    for pair, (meaning, span), item in zip(SLIDE_PAIRS, _SENSES, pins, strict=True):
        near = [
            [pair_html(hierarchy.label(other)), f"{cosine:.2f}"]
            for other, cosine in neighbours_of(hierarchy, item, 3)
        ]
        parts = [
            field(meaning, sentence_html(*pair, span)),
            field("Its branch", category_html(view, item, fork, 2)),
            field("Nearest phrases", table([], near), "similarity"),
        ]
        cards.append(div("lems-card", *parts))
    st.markdown(
        "English says “on the square” twice, but Telugu has a word for each sense, and a vector sees both."
    )
    st.html(div("lems-cards", *cards))
    left, right = st.columns([2, 1], gap="medium")
    with left:
        show_placed(view, hierarchy.outline(fork, 2, ROWS, pins))
    right.caption(
        "The two framed phrases separate here. Their words differ, so even an untrained network separates "
        "them. Training should also group each phrase with others of its kind, whatever their words. "
        "Category ARI, above, measures that."
    )


def _offer_demo(store: Store) -> None:
    st.info("This example follows two English and Telugu sentences, which this run lacks.")
    if demo := next(
        (run for run in store.manifests("traam") if run.details["dataset"] == "blocks-world"), None
    ):
        st.button("Show it on blocks-world", type="primary", on_click=select, args=[demo])
