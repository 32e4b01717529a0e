import json

import pytest
import sacrebleu
from typer.testing import CliRunner

from lems_app.cli import app
from lems_app.experiments.runs import Run
from lems_app.store import Store
from lems_core import LEMS, LEMSConfig, steps
from tests.tiny import SETTINGS, tiny_dataset

TINY = [f"--set={name}={value}" for name, value in SETTINGS.items()]
DATA = tiny_dataset()


def lems(*arguments, typed=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=typed)


@pytest.fixture
def training(tmp_path):
    for split, corpus in DATA.splits.items():
        (tmp_path / f"{split}.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in corpus))
    return [
        "train",
        tmp_path / "train.tsv",
        "--dev",
        tmp_path / "dev.tsv",
        "--test",
        tmp_path / "test.tsv",
        *TINY,
        "--json",
    ]


def test_train_predict_and_evaluate_agree_with_each_other_and_the_library(training, tmp_path):
    trained = json.loads(lems(*training, "--filters", 3).stdout)
    assert sum(trained["latent"]["cluster_sizes"]) == len(DATA.train)
    typed = ("\ufeff" + "\r\n".join([*DATA.test.sources, "", "red"])).encode()
    lines = [
        json.loads(line)
        for line in lems("predict", trained["run"], "--json", typed=typed).stdout.splitlines()
    ]
    assert [line["source"] for line in lines] == [*DATA.test.sources, "", "red"]
    outputs = [line["output"] for line in lines[:-2]]
    assert trained["metrics"]["test"]["chrf"] == pytest.approx(
        sacrebleu.corpus_chrf(outputs, [DATA.test.targets]).score
    )
    evaluated = json.loads(lems("evaluate", trained["name"], tmp_path / "test.tsv", "--json").stdout)
    assert evaluated.items() >= trained["metrics"]["test"].items()

    run = Run(Store(), Store().find(trained["run"]))
    table = run.sentences.query("split == 'test'")
    assert list(zip(table.output, table["filter"], strict=True)) == [
        (line["output"], line["filter"]) for line in lines[:-2]
    ]
    in_memory = LEMS(run.config, "cpu").fit(DATA.train)
    assert in_memory.predict(DATA.test.sources) == outputs
    in_memory.save(tmp_path / "saved")
    assert lems("predict", tmp_path / "saved", typed=typed).stdout.splitlines()[:-2] == outputs


def test_nothing_is_trained_twice(training, monkeypatch):
    first = lems(*training).stdout
    monkeypatch.delattr(steps, "backbone_class")
    assert len(json.loads(lems(*training, "--filters", 3).stdout)["latent"]["cluster_sizes"]) == 3
    monkeypatch.delattr(steps, "fit_filters")
    assert lems(*training).stdout == first


def test_the_demo_answers_a_question_as_people_type_it():
    questions = [
        "Which rivers run through Texas?",
        "what's the capital of Ohio",
        "How many people live in Dallas, Texas?",
    ]
    printed = lems("predict", "demo-geography", "--json", typed="\n".join(questions)).stdout
    rivers, capital, people = map(json.loads, printed.splitlines())
    assert "rio grande" in rivers["answer"]
    assert capital["answer"] == ["columbus"]
    assert "_population" in people["output"] and "dallas" in people["output"]


@pytest.mark.parametrize(
    ("arguments", "typed", "message"),
    [
        (["train", "demo-geography", "--set", "epoch=3"], None, "no setting 'epoch'"),
        (["train", "demo-geography", "--set", "name=mine"], None, "no setting 'name'"),
        (["train", "demo-geography", "--set", "epochs"], None, "NAME=VALUE"),
        (["train", "demo-geography", "--filters", "0"], None, "from 1 to 32"),
        (["predict", "demo-geografy"], None, "Did you mean demo-geography?"),
        (["predict", "demo-geography"], "ok\n".encode("utf-16"), "The input is UTF-16"),
        (["evaluate", "demo-geography", "demo-geography", "--split", "all"], None, "train, dev, test"),
    ],
)
def test_a_refusal_is_one_message(arguments, typed, message):
    result = lems(*arguments, typed=typed)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_every_line_gets_its_output_or_its_own_error():
    good = b"How big is Texas?"
    typed = b"\n".join([good, b"big " * 1_001, b"x" * 3_000_000, "café".encode("latin-1"), good])
    [output] = lems("predict", "demo-geography", typed=good).stdout.splitlines()
    plain = lems("predict", "demo-geography", typed=typed)
    assert (plain.exit_code, plain.stdout.splitlines()) == (1, [output, "", "", "", output])
    for message in ("Line 2: The sentence that starts", "Line 3: It is longer", "Line 4: It is not UTF-8"):
        assert message in plain.stderr
    records = map(json.loads, lems("predict", "demo-geography", "--json", typed=typed).stdout.splitlines())
    assert [record.get("line") for record in records] == [None, 2, 3, 4, None]


def test_piped_outputs_keep_their_colour_codes(tmp_path):
    red = "\x1b[31mred"
    config = LEMSConfig(**SETTINGS | {"epochs": 30}, filters=1, tokens="words")
    model = LEMS(config, "cpu").fit([("rouge", red)])
    model.save(tmp_path)
    assert lems("predict", tmp_path, typed="rouge").stdout == model.predict(["rouge"])[0] + "\n" == red + "\n"


def test_a_name_that_is_taken_or_replaced_is_mentioned(training):
    lems(*training, "--name", "first")
    assert "already has a result, first," in lems(*training, "--name", "second").stderr
    assert "already called second" in lems(*training, "--name", "second", "--filters", 1).stderr
