"""What every page has: its frame, its way of failing, and the choices that follow the user between pages."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import streamlit as st

from lems_app.failures import explain
from lems_app.store import Manifest, Store
from lems_app.ui.glossary import HELP
from lems_app.ui.inputs import Select
from lems_app.ui.memory import memory, remember_tab, show_in_address, take_from_link
from lems_app.ui.text import literal

PAGES = {
    "Home": ("app.py", ":material/chat:"),
    "Latent map": ("pages/1_Latent_map.py", ":material/scatter_plot:"),
    "Errors": ("pages/6_Errors.py", ":material/troubleshoot:"),
    "Filter count": ("pages/2_Filter_count.py", ":material/stacked_line_chart:"),
    "TRAAM": ("pages/3_TRAAM.py", ":material/account_tree:"),
    "Train": ("pages/4_Train.py", ":material/model_training:"),
    "Runs": ("pages/5_Runs.py", ":material/inventory_2:"),
}
# For each kind of manifest: its picker's label, and the demo that is chosen at first.
_KINDS = {
    "run": ("Run", "demo-tasks"),
    "study": ("Study", "demo-tasks-study"),
    "traam": ("TRAAM run", "blocks-world"),
}
_HERE = Path(__file__).parent


@contextmanager
def guarded() -> Iterator[None]:
    """Show a failure as a message, and carry on after the block. Also decorates a fragment or a callback."""
    try:
        yield
    except Exception as failure:
        if (message := explain(failure)) is None:
            logging.getLogger(__name__).exception("A page failed")
            message = (
                f"Something went wrong ({type(failure).__name__}: {str(failure)[:300]}). Reload the page or "
                "choose another run; the terminal that started the app has the details."
            )
        st.error(literal(message), icon=":material/error:")


@contextmanager
def page(title: str, about: str, heading: str | None = None) -> Iterator[Store]:
    """The whole of a page goes inside this block. `title` is its name in `PAGES`."""
    icon = str(_HERE / "icon.svg")
    st.set_page_config(f"{title} · LEMS Explorer", icon, layout="wide", initial_sidebar_state=216)
    with guarded():
        st.html(_HERE / "style.css")
        st.html(_HERE.parent / "figures" / "errors.css")
        with st.sidebar:
            st.html('<div class="lems-brand">LEMS <span>Explorer</span></div>')
            with st.container(gap=None):
                for name in PAGES:
                    link_to(name)
        remember_tab()
        for kind in _KINDS:
            take_from_link(kind)
            show_in_address(kind, memory().get(kind))
        with st.container(gap=None):
            st.title(heading or title, anchor=False)
            st.caption(about)
        yield Store()


def link_to(title: str, label: str | None = None, **query: str) -> None:
    script, icon = PAGES[title]
    st.page_link(script, label=label or title, icon=icon, query_params=query)


def picker_of(manifest: Manifest) -> str:
    """Stored outputs are chosen as runs are."""
    return "run" if manifest.kind == "evaluation" else manifest.kind


def select(manifest: Manifest) -> None:
    """Make this the chosen run, study or TRAAM run, on every page."""
    memory()[picker_of(manifest)] = manifest.id
    show_in_address(picker_of(manifest), manifest.id)


def choose(
    store: Store, kind: str = "run", outputs: Literal["too", "first"] | None = None
) -> Manifest | None:
    """The sidebar's picker among manifests of one kind. None when there are none.

    `outputs` offers stored outputs too. With "first", the user's newest is taken until they choose a run.
    """
    label, demo = _KINDS[kind]
    offered = [manifest for manifest in store.manifests() if picker_of(manifest) == kind]
    manifests = {manifest.id: manifest for manifest in offered if outputs or manifest.kind == kind}
    if not manifests:
        return None
    wanted, unchosen = memory().get(kind), f"unchosen-{kind}"
    if outputs == "first" and wanted in (None, memory().get(unchosen)):
        own = (each.id for each in offered if each.kind != kind and not store.is_shipped(each.id))
        wanted = next(own, wanted)
    # Outputs that this page cannot show stay chosen for the pages that can.
    aside = next((each for each in offered if each.id == wanted and each.id not in manifests), None)
    if aside:
        behind = aside.details.get("run", {}).get("id")
        wanted = behind if behind in manifests else None
    known = {manifest.name: manifest for manifest in manifests.values()} | manifests
    chosen = known.get(wanted or demo) or known.get(demo) or next(iter(manifests.values()))
    slot = st.empty()  # always there, since a chart that moves down the page starts afresh
    if wanted and wanted not in known:
        slot.warning(
            literal(f"There is no {label} “{wanted[:80]}” here, so this is {chosen.name}."),
            icon=":material/search_off:",
        )
    if not aside:
        select(chosen)
    if not wanted:
        memory()[unchosen] = chosen.id
    elif wanted != memory().get(unchosen):
        memory().pop(unchosen, None)
    names = {id_: manifest.name or id_ for id_, manifest in manifests.items()}
    with st.sidebar:
        Select(
            label,
            names,
            key=kind,
            first=chosen.id,
            help=HELP[kind],
            on_change=lambda id_: select(manifests[id_]),
        ).show()
    return chosen
