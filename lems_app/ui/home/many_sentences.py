"""Many sentences at once: pasted or uploaded, run through the model, and downloaded."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from bitext import InputError
from bitext.readers.text import clean, decode, lines_of
from bitext.wording import counted, places
from lems_analysis.executor import Result
from lems_analysis.view import SystemView
from lems_app.ui.downloads import download_table
from lems_app.ui.home.sentence_view import answer_text
from lems_app.ui.home.typing_box import Question
from lems_app.ui.inputs import Files, Lines, Switch
from lems_app.ui.memory import memory
from lems_app.ui.text import literal

MOST_SENTENCES = 5_000
_BATCH = 100


def show_many(view: SystemView, question: Question) -> None:
    """Results are shown only beside the text and the steering that they were made from."""
    if Switch("From", ["Paste", "Upload"], key="many-from", label_visibility="collapsed").show() == "Paste":
        text = Lines("Sentences, one on each line", height=140, key="pasted").show()
    else:
        files = Files(
            "A text file, with a sentence on each line", key="many-file", several=False, max_upload_size=5
        ).show()
        text = "".join(decode(file.getvalue(), Path(file.name)) for file in files)
    asked = view.evaluation.id, text, question.filter, question.prefix
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Run them all", type="primary")
        if question.steering:
            st.caption(literal(f"Steered: {question.steering}."))
    if pressed:
        memory()["many"] = asked, _results(view, lines_of(text), question)
    made_from, results = memory().get("many", (None, None))
    if made_from == asked:
        _show_results(results)


def _show_results(results: pd.DataFrame) -> None:
    if len(refused := results[results["output"].isna()]):
        lines, cause = places("line", refused["line"].tolist()), refused["error"].iloc[0]
        st.warning(literal(f"No output for {lines}. {cause}"), icon=":material/warning:")
    with st.container(horizontal=True, vertical_alignment="center", key="many-results"):
        st.caption(f"{counted(len(results), 'sentence')}. Blank lines are left out.")
        download_table(results, "outputs")
    shares = {name: st.column_config.NumberColumn(format="%.2f") for name in results if name.startswith("p(")}
    shown = results.assign(**{name: results[name].map(_listed) for name in {"answer"} & set(results)})
    st.dataframe(shown, hide_index=True, column_config=shares, placeholder="")


def _listed(answer: Any) -> str:
    return answer_text(Result(answer=answer)) if isinstance(answer, list) else ""


def _results(view: SystemView, lines: Iterable[str], question: Question) -> pd.DataFrame:
    numbered = {number: sentence for number, line in enumerate(lines, 1) if (sentence := clean(line))}
    if not numbered:
        raise InputError("There are no sentences. Give one on each line.")
    if len(numbered) > MOST_SENTENCES:
        raise InputError(
            f"This page takes {MOST_SENTENCES:,} sentences at a time, not {len(numbered):,}. "
            "For more, pipe them into the command lems predict."
        )
    sentences, model, bar = list(numbered.values()), view.run.model, st.progress(0.0)
    rows: list[dict[str, Any]] = []
    for start in range(0, len(sentences), _BATCH):
        bar.progress(start / len(sentences), f"{start:,} of {len(sentences):,}")
        batch = sentences[start : start + _BATCH]
        for found in model.fitted.predictions_or_errors(batch, question.filter, prefix=question.prefix):
            if isinstance(found, InputError):
                rows.append({"output": None, "error": str(found)})
                continue
            rows.append({"output": found.output, "filter": found.filter})
            rows[-1] |= {f"p({number})": share for number, share in enumerate(found.probabilities)}
            if executor := view.run.executor:
                result = executor.execute(found.output)
                rows[-1] |= {"answer": result.answer, "error": result.error}
    bar.empty()
    table = pd.DataFrame(rows).assign(line=list(numbered), source=sentences)
    first = [name for name in ("line", "source", "output", "answer", "filter") if name in table]
    last = ["error"] if "error" in table and table["error"].notna().any() else []
    table = table[[*first, *(name for name in table if name.startswith("p(")), *last]]
    return table.astype({"filter": "Int64"}) if "filter" in table else table
