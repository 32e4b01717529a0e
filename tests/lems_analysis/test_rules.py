"""A rule finds what its search finds, one sentence at a time."""

import json

import numpy as np
import pytest

from lems_analysis.evaluation import Evaluation, table_of
from lems_analysis.query import matching
from lems_analysis.rules import NO, UNKNOWN, YES, Rule
from lems_analysis.scores import Scorer
from tests.tiny import PAIRS

SOURCES = [
    "it &apos;s 12 o&apos;clock in New York .",
    "where is the river ?",
    "the river is long and the river is wide .",
    "NATO met in york .",
    "where is the sea ?",
    "yorkshire is far .",
]
COLUMNS = {
    "domain": ["news", "News", "web", "", "web", "news"],
    "year": ["1999", "2005", "2010", "", "2005", "1980"],
    "score": ["a", "b", "a", "b", "a", "a"],
}
FILTERS, CONFIDENCE = np.array([0, 1, 1, 0, 2, 0]), np.array([0.9, 0.5, 0.7, 1.0, 0.4, 0.8])


@pytest.fixture(scope="module")
def evaluation():
    columns = COLUMNS | {"year": [float(year or "nan") for year in COLUMNS["year"]]}
    table = table_of(SOURCES, [["x"] * 6], columns).assign(
        split=["train"] * 4 + ["test"] * 2, filter=FILTERS, confidence=CONFIDENCE
    )
    scorer = Scorer.for_corpus(PAIRS)
    return Evaluation(name="", table=table, systems={}, scorer=scorer, signatures={}, spaces={})


@pytest.mark.parametrize(
    "query",
    [
        *("york", '"york"', '"it\'s"', "-source:river", "length<=4", 'length>4 "river" or has:digit'),
        *(
            "has:capitals",
            "not has:question",
            "has:unseen",
            "has:rare length<5",
            'source="where is the sea ?"',
        ),
        *("domain=news", "domain=WEB", "domain!=web", "year>=2005", "year!=2005", "-year<2000"),
        *("column:score=a", "cluster=1", "filter!=0 confidence<0.6"),
    ],
)
def test_a_stored_rule_decides_each_sentence_alone_as_the_search_does(evaluation, query):
    rule = Rule.from_json(json.loads(json.dumps(Rule.of(query, evaluation).to_json())))
    decided = [
        rule.decide(
            [source],
            {name: [cells[row]] for name, cells in COLUMNS.items()},
            FILTERS[[row]],
            CONFIDENCE[[row]],
        )[0]
        for row, source in enumerate(SOURCES)
    ]
    expected = matching(query, evaluation)
    assert 0 < expected.sum() < len(expected)
    assert decided == np.where(expected, YES, NO).tolist()


def test_a_missing_column_leaves_open_only_what_depends_on_it(evaluation):
    rule = Rule.of('domain=web "river" or "sea"', evaluation)
    assert rule.columns == ["domain"]
    assert rule.decide(SOURCES, {}, FILTERS, CONFIDENCE).tolist() == [NO, UNKNOWN, UNKNOWN, NO, YES, NO]
    gaps = {"score": ["a", "", "b", "", "", ""]}  # the data has none in this column
    found = Rule.of("column:score=a", evaluation).decide(SOURCES, gaps, FILTERS, CONFIDENCE)
    assert found[:3].tolist() == [YES, UNKNOWN, NO]


@pytest.mark.parametrize("query", ["split=test", "row<3", "reference:x", "length>2 or output:x", ""])
def test_what_a_new_sentence_lacks_makes_no_rule(evaluation, query):
    assert Rule.of(query, evaluation) is None
