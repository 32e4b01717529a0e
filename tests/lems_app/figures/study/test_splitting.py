import numpy as np
import pytest
from sklearn.metrics.cluster import contingency_matrix

from lems_app.figures.study.splitting import flow_figure, map_figure, overlap
from lems_app.figures.theme import cluster_colour

LABELS = {
    1: np.zeros(10, np.int8),
    2: np.array([0, 0, 0, 1, 1, 1, 1, 1, 1, 1], np.int8),
    3: np.array([2, 2, 2, 1, 1, 0, 0, 0, 0, 0], np.int8),
}


def test_overlap_is_the_contingency_table():
    first, second = np.random.default_rng(0).integers(20, size=(2, 2000)).astype(np.int8)
    assert (overlap(first, second) == contingency_matrix(first, second)).all()


def test_a_cluster_has_the_colour_that_its_number_has_on_every_page():
    points = map_figure(np.arange(20.0).reshape(10, 2), LABELS[3], ["text"] * 10).data
    bars = [trace for trace in flow_figure(LABELS, current=3).data if "of 3:" in trace.text]
    expected = [cluster_colour(number) for number in range(3)]
    assert [trace.marker.color for trace in points] == [bar.fillcolor for bar in bars] == expected
    assert [len(trace.x) for trace in points] == [5, 2, 3]


def test_ribbons_are_as_thick_as_the_sentences_they_carry():
    figure = flow_figure(LABELS, current=2)
    ribbons = {trace.text: trace.y[-1] - trace.y[0] for trace in figure.data if " from " in trace.text}
    assert len(ribbons) == 5
    assert "2 from cluster 1 of 2 to cluster 1 of 3" in ribbons
    each = [thickness / int(text.split()[0]) for text, thickness in ribbons.items()]
    assert each == pytest.approx([each[0]] * 5)
