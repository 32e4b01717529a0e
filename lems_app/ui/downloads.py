"""One button that offers a table in the usual formats."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from lems_app.figures.spreadsheets import csv_bytes, excel_bytes, json_lines_bytes

_FORMATS = {
    "CSV": ("csv", csv_bytes),
    "Excel": ("xlsx", excel_bytes),
    "JSON Lines": ("jsonl", json_lines_bytes),
}


def download_table(
    table: pd.DataFrame | Callable[[], pd.DataFrame], name: str, label: str = "Download"
) -> None:
    """`name` is the file's stem, and must be unique on the page. Nothing is written until someone asks."""

    def contents(write: Callable[[pd.DataFrame], bytes]) -> bytes:
        return write(table if isinstance(table, pd.DataFrame) else table())

    with st.popover(label, icon=":material/download:"):
        for title, (suffix, write) in _FORMATS.items():
            file = f"{name}.{suffix}"
            st.download_button(
                title,
                partial(contents, write),
                file,
                key=f"download-{file}",
                on_click="ignore",
                width="stretch",
            )
