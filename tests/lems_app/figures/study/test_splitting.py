import numpy as np
import pytest
from sklearn.metrics.cluster import contingency_matrix

from lems_app.figures.study.splitting import flow_figure, inherited_colours, overlap

LABELS = {
    1: np.zeros(10, np.int8),
    2: np.array([0, 0, 0, 1, 1, 1, 1, 1, 1, 1], np.int8),
    3: np.array([2, 2, 2, 1, 1, 0, 0, 0, 0, 0], np.int8),
}


def test_overlap_is_the_contingency_table():
    first, second = np.random.default_rng(0).integers(20, size=(2, 2000)).astype(np.int8)
    assert (overlap(first, second) == contingency_matrix(first, second)).all()


def test_a_cluster_keeps_its_colour_and_the_smaller_half_of_a_split_gets_a_new_one():
    assert inherited_colours(LABELS) == {1: [0], 2: [1, 0], 3: [0, 2, 1]}


def test_ribbons_are_as_thick_as_the_sentences_they_carry():
    figure = flow_figure(LABELS, inherited_colours(LABELS), current=2)
    ribbons = {trace.text: trace.y[-1] - trace.y[0] for trace in figure.data if " from " in trace.text}
    assert len(ribbons) == 5
    assert "2 from cluster 1 of 2 to cluster 1 of 3" in ribbons
    each = [thickness / int(text.split()[0]) for text, thickness in ribbons.items()]
    assert each == pytest.approx([each[0]] * 5)
