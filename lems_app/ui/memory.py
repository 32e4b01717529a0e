"""What a browser tab has entered, kept while it visits other pages and when it is reloaded.

A widget is kept by `key=kept("name")`, files by `uploader`, and anything else by `memory()["name"] = value`.
Streamlit forgets a widget that is not drawn, and a reload is a new session. So the entries stay on the
server, under a token in the page's address.
"""

import secrets
import threading
from typing import Any

import streamlit as st
from rich.filesize import decimal
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from lems_app.ui.text import literal

_TOKEN = "tab"
_MOST_TABS = 16  # whose entries, uploads included, outlive their sessions
_tabs: dict[str, dict[str, Any]] = {}
_lock = threading.Lock()
_UNTOUCHED = object()


def memory() -> dict[str, Any]:
    """This tab's entries."""
    if "memory" not in st.session_state:
        token = st.session_state["tab-token"] = st.query_params.get(_TOKEN) or secrets.token_hex(4)
        # A copy, since a duplicated tab comes with the token of one that is still open.
        st.session_state["memory"] = dict(_tabs.get(token, {}))
    return st.session_state["memory"]


def kept(key: str, first: Any = _UNTOUCHED) -> str:
    """A widget's key, under which its value is kept. `first` is its value until it is changed."""
    widgets = memory().get("widgets", {})
    if key not in st.session_state and widgets.get(key, _UNTOUCHED) is not _UNTOUCHED:
        st.session_state[key] = widgets[key]
    if first is not _UNTOUCHED:
        st.session_state.setdefault(key, first)
    memory()["widgets"] = widgets | {key: st.session_state.get(key, _UNTOUCHED)}
    return key


def entered(key: str, default: Any = None) -> Any:
    """A kept widget's value, whether or not it has been drawn."""
    value = st.session_state.get(key, memory().get("widgets", {}).get(key, _UNTOUCHED))
    return default if value is _UNTOUCHED else value


def popover(label: str, key: str, **options: Any) -> DeltaGenerator | None:
    """The popover, while it is open. A kept widget in a closed one would never be given its value."""
    menu = st.popover(label, key=key, on_change="rerun", **options)
    return menu if menu.open else None


def remember_tab() -> None:
    """At the top of every page."""
    entries, token = memory(), st.session_state["tab-token"]
    with _lock:
        _tabs.pop(token, None)
        _tabs[token] = entries
        for oldest in list(_tabs)[:-_MOST_TABS]:
            del _tabs[oldest]
    for key in entries.get("widgets", {}).keys() & set(st.session_state):
        kept(key)  # in case this run is cut short, or is of another page
    if st.query_params.get(_TOKEN) != token:
        st.query_params[_TOKEN] = token


def uploader(label: str, key: str, several: bool = True, **options: Any) -> list[UploadedFile]:
    """Files stay, listed under the box, until they are removed. Streamlit's own list cannot be restored."""
    files: list[UploadedFile] = memory().get(key, [])
    box = f"{key}-{st.session_state.setdefault(f'{key}-count', 0)}"

    def add() -> None:
        if new := st.session_state[box]:
            memory()[key] = [*files, *new] if several else [new]
            st.session_state[f"{key}-count"] += 1  # a new, empty box

    with st.container(key=key, gap="xsmall"):
        st.file_uploader(label, accept_multiple_files=several, key=box, on_change=add, **options)
        for file in files:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f":material/description: **{literal(file.name)}** :gray[{decimal(file.size)}]")
                rest = {key: [other for other in files if other is not file]}
                remove = f"remove-{file.file_id}"
                st.button(
                    "Remove",
                    key=remove,
                    on_click=memory().update,
                    args=[rest],
                    type="tertiary",
                    icon=":material/close:",
                )
    return files
