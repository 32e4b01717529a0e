"""What a browser tab has entered, kept while it visits other pages and when it is reloaded.

Streamlit forgets a widget that is not drawn, and a reload is a new session. So the entries stay on the
server, under a token in the page's address.
"""

import secrets
import threading
from copy import copy
from typing import Any

import streamlit as st

_TOKEN = "tab"
_MOST_TABS = 16  # whose entries, uploads included, outlive their sessions
_tabs: dict[str, dict[str, Any]] = {}
_lock = threading.Lock()


def memory() -> dict[str, Any]:
    """This tab's entries."""
    if "memory" not in st.session_state:
        token = st.session_state["tab-token"] = st.query_params.get(_TOKEN) or secrets.token_hex(4)
        # A copy, since a duplicated tab comes with the token of one that is still open.
        st.session_state["memory"] = {key: copy(value) for key, value in dict(_tabs.get(token, {})).items()}
    return st.session_state["memory"]


def remember_tab() -> None:
    """At the top of every page."""
    entries, token = memory(), st.session_state["tab-token"]
    with _lock:
        _tabs.pop(token, None)
        _tabs[token] = entries
        for oldest in list(_tabs)[:-_MOST_TABS]:
            del _tabs[oldest]
    # Any other address is one that we wrote, and the browser may send it back after it is out of date.
    if st.query_params.get(_TOKEN) != token or "link" not in st.session_state:
        st.session_state["link"] = st.query_params.to_dict()
    if st.query_params.get(_TOKEN) != token:
        st.query_params[_TOKEN] = token


def take_from_link(key: str) -> None:
    """Take the entry's value from the link or bookmark that opened this page, if that has one."""
    if key in (link := st.session_state.get("link", {})):
        memory()[key] = link.pop(key)


def show_in_address(key: str, value: str | None) -> None:
    if value is None:
        st.query_params.pop(key, None)
    elif st.query_params.get(key) != value:
        st.query_params[key] = value
