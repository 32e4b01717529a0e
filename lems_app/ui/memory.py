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
    if st.query_params.get(_TOKEN) != token:
        st.query_params[_TOKEN] = token
