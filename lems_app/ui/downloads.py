"""One button that offers a table in the usual formats."""

import re
from collections.abc import Callable, Mapping
from functools import partial

import pandas as pd
import streamlit as st

from lems_app.figures.spreadsheets import csv_bytes, excel_bytes, json_lines_bytes, latex_bytes

_FORMATS: dict[str, tuple[str, Callable[[pd.DataFrame], bytes]]] = {
    "CSV": ("csv", csv_bytes),
    "Excel": ("xlsx", excel_bytes),
    "JSON Lines": ("jsonl", json_lines_bytes),
}


def file_stem(name: str) -> str:
    """A run's name, without what a file's may not have."""
    return re.sub(r'[\\/:*?"<>|\s]+', "-", name).strip("-.")


def download_table(
    table: pd.DataFrame | Callable[[], pd.DataFrame], name: str, label: str = "Download", caption: str = ""
) -> None:
    """`name` is the file's stem, and must be unique on the page. Nothing is written until someone asks.

    A table with a `caption` is one for a paper, and is offered as LaTeX too.
    """

    def contents(write: Callable[[pd.DataFrame], bytes]) -> bytes:
        return write(table if isinstance(table, pd.DataFrame) else table())

    formats = _FORMATS | ({"LaTeX": ("tex", partial(latex_bytes, caption=caption))} if caption else {})
    files = {
        title: (f"{name}.{suffix}", partial(contents, write)) for title, (suffix, write) in formats.items()
    }
    download_menu(label, files)


def download_menu(label: str, files: Mapping[str, tuple[str, Callable[[], str | bytes]]]) -> None:
    """For each button's title, the file's name and what writes it."""
    with st.popover(label, icon=":material/download:"):
        for title, (name, contents) in files.items():
            st.download_button(
                title, contents, name, key=f"download-{name}", on_click="ignore", width="stretch"
            )
