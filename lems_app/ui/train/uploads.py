"""A file uploader that keeps its files while the user visits other pages, which Streamlit's does not."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from bitext.readers import limits
from lems_app.ui.text import literal

OWN_FILES = "Your own files"  # the Train page's choice that shows the uploaders


def uploader(label: str, key: str, several: bool = True, help: str | None = None) -> list[UploadedFile]:
    kept: dict[str, list[UploadedFile]] = st.session_state.setdefault("uploads", {})

    def keep() -> None:
        files = st.session_state[key] or []
        kept[key] = files if isinstance(files, list) else [files]

    showing = st.file_uploader(
        label,
        accept_multiple_files=several,
        key=key,
        help=help,
        on_change=keep,
        max_upload_size=limits.MAX_BYTES // 2**20,
    )
    if kept.get(key) and not showing:
        with st.container(horizontal=True, vertical_alignment="center", key=f"kept-{key}"):
            names = literal(", ".join(file.name for file in kept[key]))
            st.markdown(f":material/description: Still using **{names}**", width="content")
            st.button("Remove", key=f"remove-{key}", on_click=kept[key].clear, type="tertiary")
    return kept.get(key, [])
