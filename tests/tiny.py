"""A corpus and a model small enough to train in a second."""

from itertools import permutations

from bitext import Corpus, Dataset
from lems_app.experiments.runs import RunRequest
from lems_app.experiments.stages import Recipe
from lems_core import LEMSConfig

WORDS = ["red", "green", "blue", "ball", "cube", "cone"]
PAIRS = Corpus.of((" ".join(words), " ".join(words[::-1]).upper()) for words in permutations(WORDS, 3))
SETTINGS = {"hidden": 16, "embedding": 8, "epochs": 6, "filter_epochs": 2, "beam": 1, "learning_rate": 0.03}


def tiny_dataset(name="reversed"):
    rows = range(len(PAIRS))
    train = [row for row in rows if row % 6 > 1]
    return Dataset(name=name, train=PAIRS.take(train), dev=PAIRS.take(rows[::6]), test=PAIRS.take(rows[1::6]))


def tiny_request(store, name=None, dataset=None, **settings):
    data = store.put_dataset(dataset or tiny_dataset())
    return RunRequest(Recipe.of(store, data, LEMSConfig(**SETTINGS | settings), "cpu"), name)
