"""How well the clusters, or else the map's broadest regions, agree with a column."""

import pandas as pd
import streamlit as st
from markupsafe import Markup

from lems_analysis.agreement import Agreement, agreement
from lems_analysis.evaluation import USER_COLUMN
from lems_app.figures.markup import shortened, table, text_html
from lems_app.figures.theme import ACCENT, translucent
from lems_app.ui.downloads import download_table
from lems_app.ui.inputs import Select
from lems_app.ui.latent_map.view import Map
from lems_app.ui.markup import div, field, filter_chip, large_figure

_MOST_VALUES = 10


def show_agreement(shown: Map) -> None:
    view, run_id = shown.view, shown.view.evaluation.id
    # Those that describe the source come first.
    ordered = [*view.evaluation.describing_columns, "length", *view.evaluation.user_columns]
    columns = {name: "Length" if name == "length" else name.removeprefix(USER_COLUMN) for name in ordered}
    columns |= {} if view.evaluation.tested.all() else {"split": "Split"}
    part = "cluster" if view.evaluation.filters else "region"
    st.subheader(f"Do the {part}s match a column?", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium", key="agreement"):
        column = Select("Column", columns, key=f"agreement-{run_id}", width=190).show()
        found, names = _agreement(shown, run_id if view.evaluation.filters else shown.name, column)
        if found is None:
            st.caption("No sentence has a value in this column.")
            return
        purity = large_figure(f"{found.purity:.0f}%", f"a single {part} would have {found.baseline:.0f}%")
        figures = field("Purity", purity, "purity") + field(
            "ARI", large_figure(f"{found.ari:z.0f}", "of 100"), "ari"
        )
        st.html(div("lems-row", figures), width="content")
        download_table(
            lambda: pd.DataFrame(found.table, names, found.values).reset_index(names=f"({part})"),
            "cross-table",
            "Save table",
        )
    counts, others = found.table[:, :_MOST_VALUES], found.table[:, _MOST_VALUES:].sum(axis=1)
    headings = [text_html(shortened(value, 18)) for value in found.values[:_MOST_VALUES]]
    rows = []
    for at, total in enumerate(found.table.sum(axis=1)):
        shades = [translucent(ACCENT, round(0.55 * count / max(total, 1), 2)) for count in counts[at]]
        cells = list(map(Markup('<b style="background:{}">{:,}</b>').format, shades, counts[at]))
        name = filter_chip(at) if view.evaluation.filters else text_html(names[at])
        rows.append([name, *cells, f"{others[at]:,}"] if others.any() else [name, *cells])
    rest = [f"{len(found.values) - _MOST_VALUES:,} others"] if others.any() else []
    st.html(div("lems-cross", table(["", *headings, *rest], rows)))


@st.cache_resource(max_entries=8, show_spinner=False)
def _agreement(_map: Map, name: str, column: str) -> tuple[Agreement | None, list[str]]:
    view = _map.view
    codes, names = (
        (
            view.sentences["filter"].to_numpy(),
            [f"Filter {number}" for number in range(view.evaluation.filters)],
        )
        if view.evaluation.filters
        else _map.broadest()
    )
    cells = pd.Series(view.evaluation.lengths) if column == "length" else view.sentences[column]
    return agreement(codes, cells), names[: codes.max() + 1]
