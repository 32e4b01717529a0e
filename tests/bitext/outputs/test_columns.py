import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bitext.outputs import Ratings, Span, SystemOutputs, typed_columns


@pytest.mark.parametrize(
    ("systems", "names"),
    [
        (["old", "new"], ["comet:old", "comet:new"]),
        (["old", "old v2"], ["comet_old", "comet_old v2"]),
        (["mt_a", "mt_b"], ["comet_a", "comet_b"]),
        (["hyp_sysA", "hyp_sysB"], ["comet_sysA", "comet_sysB"]),
        (["prediction", "baseline"], ["comet", "comet_baseline"]),
        (["hyp1", "hyp2"], ["comet1", "comet2"]),
        (["small_answer", "large_answer"], ["small comet", "large comet"]),
        (["Output A", "Output B"], ["comet (A)", "comet (B)"]),
    ],
)
def test_a_score_belongs_to_the_system_that_it_names(systems, names):
    columns, scores = typed_columns(dict(zip(names, [["1", ""], ["2", "n/a"]], strict=True)), systems)
    assert not columns
    assert scores == {"comet": Ratings(values={systems[0]: [1, None], systems[1]: [2, None]})}


def test_one_score_for_several_systems_is_shared_and_other_numbers_describe():
    given = {"comet": ["0,5", "1"], "level_1": ["3", ""], "zip": ["007", "12"], "DocID": ["1", "2"]}
    columns, scores = typed_columns(given, ["mt_1", "mt_2"])
    assert columns == {"level_1": [3, None], "zip": ["007", "12"], "document": ["1", "2"]}
    assert scores == {"comet": Ratings(values={"mt_1": [0.5, 1], "mt_2": [0.5, 1]}, shared=True)}


@pytest.mark.parametrize(
    ("name", "cells", "lower"),
    [
        ("mqm", "0 5 1", True),
        ("mqm", "0 -5 -1", False),
        ("MQM score", "100 95 99", False),
        ("MetricX-24", "2.5 20 19", True),
        ("TER", "30 80 100", True),
        ("bertscore", "0.1 0.2 0.9", False),
    ],
)
def test_penalties_are_better_when_lower(name, cells, lower):
    assert typed_columns({name: cells.split()}, ["x"])[1][name].lower_is_better == lower


def test_arrays_and_series_with_gaps_survive_json():
    outputs = SystemOutputs.of(
        np.array(["a", "b", "c"]),
        {"x": pd.Series(["A", None, 7], index=[5, 3, 1])},
        [["A", " ", float("nan")]],
        {"comet": np.array([0.5, np.nan, 1]), "year": [1990, None, 2000], "kind": ["p", None, "q"]},
    )
    assert (outputs.systems, outputs.references) == ({"x": ["A", "", "7"]}, [["A", None, None]])
    assert outputs.columns == {"year": [1990, None, 2000], "kind": ["p", "", "q"]}
    assert outputs.scores["comet"].values == {"x": [0.5, None, 1]}
    span = Span(row=1, origin="log", category="cut_off")
    outputs = replace(outputs, spans={"x": [span]}, raw={"x": {0: "A</s>"}}, notes=["A note."])
    assert SystemOutputs.from_json(json.loads(json.dumps(outputs.to_json(), allow_nan=False))) == outputs


def test_a_stored_record_with_text_columns_is_typed_and_never_refused():
    record = {"name": "t", "sources": ["a", "b"], "references": [["A", ""]], "systems": {"x": ["A</s>", "B"]}}
    opened = SystemOutputs.from_json(record | {"columns": {"comet": ["inf", "0.5"]}, "facts": None})
    assert (opened.references, opened.systems) == ([["A", None]], record["systems"])
    assert opened.scores["comet"].values == {"x": [None, 0.5]}
