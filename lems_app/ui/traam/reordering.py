"""What gets reordered: the commonest inverted patterns."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st
from markupsafe import Markup

from lems_app.figures.markup import table, text_html
from lems_app.ui.downloads import download_table
from lems_app.ui.inputs import Switch
from lems_app.ui.markup import bold, div, lines, muted, percent
from lems_app.ui.traam.controls import ShownTree
from traam_core.reordering import Swap

_KINDS, _WORDS, _SHOWN = 6, 20, 4


def show_reordering(view: ShownTree) -> None:
    with st.spinner("Gathering the inversions…"):
        reordering, entries = view.run.reordering, view.run.catalogue.table
    if not reordering.total:
        st.info("Nothing is reordered: no two phrases of this corpus swap places.")
        return

    def texts(items: Sequence[int], side: str) -> list[str]:
        return list(dict.fromkeys(entries[side].iloc[list(items[:50])]))

    def part(items: Sequence[int], side: str, place: str) -> Markup:
        words = texts(items, side)
        shown = [text_html(word[:40]) for word in words[:_SHOWN]]
        listed = Markup(", ").join([*shown, "…"] if len(words) > _SHOWN else shown)
        return Markup('<span class="lems-part lems-{}">{}</span>').format(place, listed)

    def row(swap: Swap) -> list[str]:
        source = part(swap.firsts, "source", "first") + part(swap.seconds, "source", "second")
        target = part(swap.seconds, "target", "second") + part(swap.firsts, "target", "first")
        examples = [
            Markup(" ").join(
                [text_html(entry["source"]), muted("/"), text_html(entry["target"]), muted(entry["count"])]
            )
            for entry in entries.iloc[swap.examples[:3]].to_dict("records")
        ]
        return [
            lines(bold(f"{swap.count:,}"), muted(percent(swap.count / reordering.total))),
            div("lems-swap", source, target),
            lines(*examples),
        ]

    def exported() -> pd.DataFrame:
        columns = ["source", "target", "count", "tree"]
        parts = (
            entries.iloc[swap.examples][columns].assign(pattern=n) for n, swap in enumerate(swaps, start=1)
        )
        return pd.concat(parts)[["pattern", *columns]]

    st.markdown(
        "The source, above, has two parts in one order. The target, below, has them the other way round."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        grouping = Switch(
            "Patterns", ["By kind of phrase", "By word"], key="traam-patterns", label_visibility="collapsed"
        ).show()
        swaps = reordering.by_word(_WORDS) if grouping == "By word" else reordering.by_kind(_KINDS)
        download_table(exported, "inverted-patterns")
    with st.container(key="traam-swaps"):
        st.html(table(["Times", "Pattern", "Commonest examples"], map(row, swaps)))
    cut = ""
    if len(entries) < view.run.manifest.details["biconstituents"]:
        cut = f", among the {len(entries):,} commonest biconstituents"
    st.caption(
        f"Shares are of {reordering.total:,} inversions{cut}. The sidebar's filters do not apply here."
    )
