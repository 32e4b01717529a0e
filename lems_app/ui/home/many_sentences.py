"""Many sentences at once: pasted or uploaded, run through the model, and downloaded."""

from pathlib import Path

import pandas as pd
import streamlit as st

from bitext import InputError
from bitext.readers.text import clean, decode, lines_of
from bitext.wording import counted
from lems_analysis.atlas import Atlas
from lems_app.ui.downloads import download_table
from lems_app.ui.home.sentence_view import answer_text

MOST_SENTENCES = 5_000
_BATCH = 100


def show_many(atlas: Atlas) -> None:
    key = f"many-{atlas.evaluation.manifest.id}"
    with st.form("many", border=False):
        left, right = st.columns([3, 2])
        pasted = left.text_area(
            "Paste sentences, one on each line", height=140, key="pasted", persist_state="session"
        )
        upload = right.file_uploader("Or upload a text file of them", max_upload_size=5)
        if st.form_submit_button("Run them all", type="primary"):
            text = decode(upload.getvalue(), Path(upload.name)) if upload else ""
            st.session_state[key] = _results(atlas, [*lines_of(text), *lines_of(pasted)])
    if (results := st.session_state.get(key)) is not None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"{counted(len(results), 'sentence')}. Blank lines are left out.")
            download_table(results, "outputs")
        shares = {
            name: st.column_config.NumberColumn(format="%.2f") for name in results if name.startswith("p(")
        }
        st.dataframe(results, hide_index=True, column_config=shares)


def _results(atlas: Atlas, lines: list[str]) -> pd.DataFrame:
    numbered = {number: sentence for number, line in enumerate(lines, 1) if (sentence := clean(line))}
    if not numbered:
        raise InputError("There are no sentences. Paste some, one on each line, or upload a text file.")
    if len(numbered) > MOST_SENTENCES:
        raise InputError(
            f"This page takes {MOST_SENTENCES:,} sentences at a time, not {len(numbered):,}. "
            "For more, pipe them into the command lems predict."
        )
    sentences, model, bar = list(numbered.values()), atlas.evaluation.model, st.progress(0.0)
    rows = []
    for start in range(0, len(sentences), _BATCH):
        bar.progress(start / len(sentences), f"{start:,} of {len(sentences):,}")
        for found in model.predictions(sentences[start : start + _BATCH]):
            answer = {"answer": answer_text(model.geobase.execute(found.output))} if model.geobase else {}
            shares = {f"p({number})": share for number, share in enumerate(found.probabilities)}
            rows.append(
                {"source": found.source, "output": found.output, **answer, "filter": found.filter, **shares}
            )
    bar.empty()
    return pd.DataFrame(rows, index=pd.Index(numbered, name="line")).reset_index()
