import numpy as np
import pytest

from bitext import Corpus
from bitext.datasets import load_dataset
from lems_core import LEMSConfig
from lems_core.geo import Geobase
from lems_core.recurrent.batches import tokenise
from lems_core.recurrent.codec import Codec
from lems_core.recurrent.recombination import Nester

INNER = [
    ("what is the largest state ?", "_answer ( A , _largest ( A , _state ( A ) ) )"),
    (
        "name the states that border utah .",
        "_answer ( A , ( _state ( A ) , _next_to ( A , B ) , _const ( B , _stateid ( utah ) ) ) )",
    ),
]
RIVERS = "_answer ( A , ( _river ( A ) , _traverse ( A , B ) , _const ( B , _stateid ( {} ) ) ) )"


@pytest.mark.parametrize("inner", INNER)
def test_a_nested_question_asks_about_everything_that_its_phrase_finds(inner):
    data = load_dataset(["demo-geography"])
    geobase = Geobase.from_text(data.facts)
    codec = Codec.learn(data.train, LEMSConfig(tokens="terms", copy=True), geobase.names())
    host, phrase = tokenise(Corpus.of([("the rivers in ohio ?", RIVERS.format("ohio")), inner]), codec)
    nester = Nester([host, phrase], lambda target: "_stateid" if target == phrase[1] else None)
    [(_, term)] = tokenise(Corpus.of([("ohio", "_stateid ( ohio )")]), codec)
    start = host[1].index(term[0])

    source, target = nester.nest(host, slice(3, 4), slice(start, start + len(term)), np.random.default_rng(0))

    states = geobase.execute(inner[1]).answer
    expected = {river for state in states for river in geobase.execute(RIVERS.format(f"' {state} '")).answer}
    assert expected
    assert geobase.execute("".join(codec.target.tokeniser.pieces(target))).answer == sorted(expected)
    said = "".join(source).replace("▁", " ").strip()
    assert said == f"the rivers in {inner[0][inner[0].index('the') : -2]} ?"
