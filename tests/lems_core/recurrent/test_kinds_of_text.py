"""Text that is not plain prose: single words, pieces, SQL, right-to-left scripts and Turkish."""

import json
import random
from itertools import product

import pytest
import torch

from bitext import Corpus, Dataset
from bitext.datasets import load_dataset
from fitting import Monitor
from lems_app.experiments.runs import Run
from lems_app.store import Store
from lems_core import LEMS, LEMSConfig
from lems_core.backbone import resolve
from tests.tiny import PAIRS, tiny_request

GREEK = str.maketrans("abdeiklmnost", "αβδεικλμνοστ")
TOWNS = ["Leeds", "York", "Bath", "Hull", "Derby", "Ely", "Truro", "Wells"]
SMALL = {"hidden": 32, "embedding": 16, "learning_rate": 0.02, "dropout": 0.0, "filters": 1, "beam": 1}


def words(count, seed=0):
    draw = random.Random(seed)
    syllables = [*map("".join, product("bdklmnst", "aeio"))]
    return ["".join(draw.choices(syllables, k=draw.randint(2, 3))) for _ in range(count)]


def chosen(pairs, **settings):
    config = resolve(LEMSConfig(**settings), Corpus.of(pairs), torch.device("cpu"))
    return config.tokens, config.character_sides


@pytest.mark.parametrize(
    ("pair", "units"),
    [
        (lambda w, n: (w, w.translate(GREEK)), ("characters", "both")),
        (lambda w, n: (f"{w} {w[::-1]}", f"{w} {w[::-1]}".translate(GREEK)), ("characters", "both")),
        (lambda w, n: (f"{w} V;PST", w + "ed"), ("characters", "both")),
        (lambda w, n: (w, " ".join(w.upper())), ("characters", "source")),
        (lambda w, n: (f"<l{n % 9}> {w} {w[:3]}", " ".join(w.upper())), ("characters", "source")),
        (lambda w, n: (" ".join(w.upper()), w), ("characters", "target")),
        (lambda w, n: (w, "noun" if n % 2 else "verb"), ("characters", "source")),
        (lambda w, n: (" ".join(w), " ".join(w.upper())), ("words", None)),
        (lambda w, n: (f"what is the name of the {w} here ?", w), ("words", None)),
        (lambda w, n: (f"who is in {w} ?", f"select name from t where town = '{w}'"), ("code", None)),
        (lambda w, n: (f"go to {w} now", f'go("{w}")'), ("code", None)),
        (lambda w, n: (f"go to {w} now", f"go('{w}')"), ("terms", None)),
        (lambda w, n: (f"Wähle {w} aus.", f"Select {w} from the list."), ("words", None)),
    ],
)
def test_units_are_chosen_for_each_side(pair, units):
    assert chosen(pair(word, n) for n, word in enumerate(words(200))) == units


def test_characters_can_be_asked_for_where_words_would_be_chosen():
    assert chosen(PAIRS) == ("words", None) and chosen(PAIRS, tokens="characters") == ("characters", "both")


def test_only_single_words_get_the_deeper_encoder_and_forward_attention():
    def resolved(pairs, preset="default"):
        return resolve(LEMSConfig.preset(preset), Corpus.of(pairs), torch.device("cpu"))

    spelt = [(word, " ".join(word)) for word in words(3_000)]
    assert (resolved(spelt).attention, resolved(spelt).encoder_layers) == ("forward", 2)
    assert (resolved(PAIRS).attention, resolved(PAIRS).encoder_layers) == (None, None)
    compact = resolved(spelt, "compact")
    assert (compact.tokens, resolved(PAIRS, "compact").tokens) == ("characters", "subwords")
    assert compact.epochs * len(spelt) / compact.batch_size > 0.95 * compact.least_steps


def test_new_words_are_transliterated_by_a_saved_model(tmp_path):
    known = words(200)
    new = [(word, word.translate(GREEK)) for word in words(40, seed=1) if word not in known]
    LEMS(LEMSConfig(**SMALL, epochs=15), "cpu").fit((w, w.translate(GREEK)) for w in known).save(tmp_path)
    model = LEMS.load(tmp_path, "cpu")
    scores = model.evaluate(new)
    assert scores["exact"] > 60 and scores["cer"] < 15
    assert model.fitted.backbone.unknown_words("bizo") == ["z"]


def test_a_quoted_value_that_no_target_has_is_copied():
    def pair(field, table, town):
        return f"Give the {field} of {table} in {town}.", f"SELECT {field} FROM {table} WHERE town = '{town}'"

    pairs = [pair(*parts) for parts in product(["age", "name"], ["inns", "farms"], TOWNS)]
    model = LEMS(LEMSConfig(**SMALL, epochs=30, word_dropout=0.15), "cpu").fit(pairs)
    source, target = pair("age", "farms", "Ripon")
    assert model.predict([source]) == [target] and model.fitted.scorer.main == "exact"


def cut(text):
    return " ".join(f"{word[:2]}@@ {word[2:]}" for word in text.split())


def test_pieces_are_joined_in_files_in_pairs_and_when_typed(tmp_path):
    path = tmp_path / "cut.tsv"
    path.write_text("".join(f"{cut(source)}\t{cut(target)}\n" for source, target in PAIRS), encoding="utf-8")
    assert {pair for split in load_dataset([str(path)]).splits.values() for pair in split} == set(PAIRS)
    model = LEMS(LEMSConfig(**SMALL, epochs=1), "cpu").fit((cut(s), cut(t)) for s, t in PAIRS)
    assert model.fitted.train == PAIRS and model.fitted.backbone.respell(cut("red cube")) == "red cube"


def test_a_run_that_was_scored_over_pieces_is_scored_again_over_words():
    pieces, store = Corpus.of((source, cut(target)) for source, target in PAIRS), Store(shipped=None)
    dataset = Dataset(name="cut", train=pieces.take(range(100)), test=pieces.take(range(100, 120)))
    request = tiny_request(store, dataset=dataset, filters=1)
    assert request.recipe.scores != request.recipe.outputs  # format 1's name for them
    run = Run(store, request.run(store, Monitor()))
    assert run.evaluation.systems[run.name].statistics["token"][-20:, 1].tolist() == [3] * 20


def test_a_model_of_format_1_reads_typed_sentences_as_it_did(tmp_path):
    pairs = [(f"ışık {word} ırmak .", word) for word in TOWNS]
    LEMS(LEMSConfig(**SMALL, epochs=1), "cpu").fit((s.lower(), t) for s, t in pairs).save(tmp_path)
    typed = "\u200fIşık ely Irmak."
    assert LEMS.load(tmp_path, "cpu").fitted.backbone.respell(typed) == "ışık ely ırmak ."
    record = json.loads((tmp_path / "codec.json").read_bytes())
    for side in (record["source"], record["target"]):
        del side["units"], side["spelling"]["unmarked"], side["spelling"]["dotless_i"]
    (tmp_path / "codec.json").write_text(json.dumps(record))
    assert LEMS.load(tmp_path, "cpu").fitted.backbone.respell(typed) == "\u200fişık ely irmak ."


@pytest.mark.parametrize(
    ("source", "anew"), [("ışık {} .", True), ("שלום {} .", True), ("light {} .", False)]
)
def test_only_a_corpus_that_is_now_typed_otherwise_needs_a_new_backbone(source, anew):
    train = Corpus.of((source.format(word), f"a {word} is over there") for word in words(20))
    recipe = tiny_request(Store(shipped=None), dataset=Dataset(name="a", train=train)).recipe
    as_before = recipe.from_json(recipe.to_json() | {"scoring": ()})
    assert (recipe.backbone != as_before.backbone) == anew
