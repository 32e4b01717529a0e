import random

import numpy as np
import pytest

from bitext import InputError
from lems_analysis.query import comparing, quoted
from tests.in_memory import view_of

SOURCES = [
    "What’s the capital of New  York?",
    "what 's the longest river in the u.s . while it flows",
    "A newer yorkshire dog's bone, 12 cm",
    "我爱iPhone和猫。",
    'I do n\'t say "no" to <b>C++</b>',
    "బల్ల పైన",
]


@pytest.fixture(scope="module")
def view():
    references = ["eins zwei", "drei vier", "fünf 12", "sechs", "<b>sieben</b>", "acht"]
    columns = {
        "genre": ["short story", "News", "news", "", "a=b", "News"],
        "score": [1, 2, 3, 4, 5, "n/a"],
        "my column": list("xxyyzz"),
    }
    outputs = ["eins zwei", "", "fünf 13", "sechs", "<b>sieben</b>", "neun"]
    return view_of(SOURCES, references, outputs, columns=columns, split=["train"] * 2 + ["test"] * 4)


@pytest.mark.parametrize(
    ("query", "rows"),
    {
        "": [0, 1, 2, 3, 4, 5],
        '"new york"': [0],
        "“new york”": [0],
        "new york": [0, 2],
        '"u.s."': [1],
        "what's": [0, 1],
        '"don\'t"': [4],
        '"dog"': [2],
        '"iphone"': [3],
        '"和猫"': [3],
        '"బల"': [],
        '"?"': [0],
        r'"\""': [4],
        "c++": [4],
        "<b>": [4],
        "w.*(": [],
        "FU\u0308NF": [2],
        "output:neun": [5],
        'reference:"acht"': [5],
        "source:acht": [],
        "length >= 7": [1, 2, 4],
        '"while" length>6': [1],
        '"the" AND -river': [0],
        'not "the" and not split=train and row<3': [2],
        "river or bone has:digit": [1, 2],
        "row=0,2-4,99": [0, 2, 3, 4],
        "split=test": [2, 3, 4, 5],
        "genre=News": [1, 5],
        "Genre=NEWS": [1, 2, 5],
        'genre="short story"': [0],
        'genre=""': [3],
        "genre!=News": [0, 2, 3, 4],
        '"my column"=y': [2, 3],
        "column:score>=4": [3, 4],
        "column:score=2.0": [1],
        "score<1": [1, 5],
        "correct=no": [1, 2, 5],
        "has:placeholder": [4],
        "has:unseen": [2, 3, 4, 5],
        "error:empty or error:numbers": [1, 2],
        "or": [0, 2],
    }.items(),
)
def test_what_a_query_finds(view, query, rows):
    assert np.flatnonzero(view.matching(query)).tolist() == rows


@pytest.mark.parametrize(
    ("query", "message"),
    {
        "lenght>3": "no column lenght",
        "length>": "needs a value",
        "length>many": "needs a number",
        "genre>3": "holds no numbers",
        "split=tset": '"train", "test"',
        '"new york': "not closed",
        '" "': "nothing between",
        "dog and": "term after",
        "or dog": "term before",
        "has:wings": "digit",
        "error:odd": "too_short",
        '"acht"': 'reference:"acht"',
        "x" * 3_000: "2,000 characters",
    }.items(),
    ids=lambda text: text[:20],
)
def test_what_cannot_be_understood_gets_a_message(view, query, message):
    with pytest.raises(InputError, match=message):
        view.matching(query)


def test_a_written_term_finds_its_rows_whatever_it_holds(view):
    for column in view.evaluation.user_columns:
        for value in view.sentences[column]:
            found = view.matching(comparing(column, "=", value))
            assert found.tolist() == (view.sentences[column] == value).tolist()
    assert all(view.matching(quoted(source))[row] for row, source in enumerate(SOURCES))


def test_any_typing_gives_rows_or_a_message(view):
    pieces, draw = [*"\"\\-=<>:( '“é猫\0", "and", "not ", "length", "has:", "genre", "1"], random.Random(0)
    outcomes = set()
    for _ in range(300):
        try:
            outcomes.add(view.matching("".join(draw.choices(pieces, k=draw.randint(1, 6)))).shape)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {(6,), "refused"}
