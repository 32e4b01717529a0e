"""What a corpus of logical forms switches on."""

import numpy as np
import pytest
import torch

from bitext import Corpus
from bitext.datasets import load_dataset
from bitext.tokenisers import Words
from lems_core import LEMS, LEMSConfig
from lems_core.backbone import resolve
from lems_core.geo import Geobase
from lems_core.recurrent.batches import tokenise
from lems_core.recurrent.codec import Codec
from lems_core.recurrent.recombination import Recombiner

CPU = torch.device("cpu")
PEOPLE = ["ada", "bo", "cy", "di lee", "ed", "flo", "gus", "hal"]
FAMILY = Corpus.of(
    [(f"who is the mother of {name} ?", f"( parent ( person {name} ) female )") for name in PEOPLE[:4]]
    + [(f"how old is {name} ?", f"( age ( person {name} ) )") for name in PEOPLE[4:]]
    + [(f"who lives in {town} ?", f"( resident ( town {town} ) )") for town in ("ely", "rye")]
)


def test_the_data_decides_what_is_switched_on():
    prose = Corpus.of((f"A dog {number} runs.", f"Un chien {number} court.") for number in range(50))
    parsing, translating = (resolve(LEMSConfig(), corpus, CPU) for corpus in (FAMILY, prose))
    assert parsing.copy and parsing.recombination
    assert not translating.recombination
    assert resolve(LEMSConfig(recombination=0), FAMILY, CPU).recombination == 0


def test_recombination_swaps_a_name_for_one_of_its_kind_on_both_sides():
    split = Words(tokenised=True).split
    fresh = Recombiner([(split(source), split(target)) for source, target in FAMILY]).sample(
        300, np.random.default_rng(0)
    )
    made = {tuple("".join(side).replace("▁", " ").strip(" ?") for side in pair) for pair in fresh}
    possible = {(f"who is the mother of {name}", f"( parent ( person {name} ) female )") for name in PEOPLE}
    possible |= {(f"how old is {name}", f"( age ( person {name} ) )") for name in PEOPLE}
    possible |= {(f"who lives in {town}", f"( resident ( town {town} ) )") for town in ("ely", "rye")}
    assert made == possible


def test_a_name_that_training_never_showed_is_copied():
    config = LEMSConfig(
        filters=1, hidden=32, embedding=16, epochs=80, learning_rate=0.01, word_dropout=0.15, dropout=0.1
    )
    assert LEMS(config, "cpu").fit(FAMILY).predict(["How old is Zed?"]) == ["( age ( person zed ) )"]


@pytest.mark.parametrize("name", ["demo-geography", pytest.param("geoquery", marks=pytest.mark.public_data)])
def test_recombined_forms_execute_and_name_things_that_exist(name):
    data = load_dataset([name])
    geobase = Geobase.from_text(data.facts)
    codec = Codec.learn(data.train, resolve(LEMSConfig(), data.train, CPU), geobase.names())
    recombiner = Recombiner(list(tokenise(data.train, codec)), list(tokenise(geobase.names(), codec)))
    forms = [
        "".join(codec.target.tokeniser.pieces(target))
        for _, target in recombiner.sample(300, np.random.default_rng(0))
    ]
    results = [geobase.execute(form) for form in forms]
    assert len(set(forms) - set(data.train.targets)) > 100
    assert np.mean([result.error is None and not result.unknown_names for result in results]) > 0.97
