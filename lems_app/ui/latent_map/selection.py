"""The sentences that the search, the lassos or a label, and the legend all leave in."""

from dataclasses import dataclass, field

import numpy as np
import streamlit as st

from bitext import InputError
from lems_analysis.selections import rests_on_scores
from lems_analysis.view import SystemView
from lems_app.ui.latent_map.controls import SIMILAR, Search


@dataclass(frozen=True)
class Selection:
    mask: np.ndarray
    by_score: bool = False  # whether scores, outputs or references had a say, so that no test of it is fair
    parts: tuple[str, ...] = ()  # what chose it, in words
    similarities: dict[int, float] = field(default_factory=dict)  # of the rows that a typed sentence found
    by_source: bool = True  # whether a new sentence, with no output or reference, could be told to belong
    query: str = ""  # that finds just these, if one does

    def __and__(self, other: "Selection") -> "Selection":
        return Selection(
            self.mask & other.mask,
            self.by_score or other.by_score,
            self.parts + other.parts,
            self.similarities | other.similarities,
            self.by_source and other.by_source,
        )


@st.cache_resource(max_entries=8, show_spinner=False)
def searched(_view: SystemView, name: str, search: Search) -> Selection | None:
    """None if nothing is asked for. A query that cannot be understood is an InputError."""
    view, frame = _view, _view.sentences
    mask, by_score, similarities = np.ones(len(view.evaluation), bool), search.wrong_only, {}
    if search.query and search.by_similarity and view.run:
        if download := view.run.download:
            raise InputError(f"A search by similarity needs {download}. Home offers to download it.")
        vector = view.run.model.transform([search.query])[0]
        similarities = dict(view.evaluation.neighbourhood.nearest(vector, SIMILAR))
        mask = np.isin(frame.index, list(similarities))
    elif search.query:
        mask = view.matching(search.query).copy()
        by_score |= rests_on_scores(view, search.query, mask)
    for column, wanted in [("split", search.splits), ("filter", search.clusters)]:
        if wanted:
            mask &= frame[column].isin(wanted).to_numpy()
    if search.wrong_only:
        mask &= ~frame["correct"].to_numpy(bool, na_value=True)
    if not str(search):
        return None
    return Selection(mask, by_score, (str(search),), similarities, not by_score, search.as_query)
