import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from bitext import InputError
from bitext.generated.blocks import blocks_world, read_phrases
from fitting import Monitor
from traam_core import TRAAM, BracketingITG, Leaf, Node, TRAAMConfig, read_tree
from traam_core.forest import Forest
from traam_core.network import node_error
from traam_core.scores import categories_of, category_ari, memory_scores
from traam_core.training import Objective
from traam_core.trees import spans

TINY = TRAAMConfig(dim=8, steps=12, batch_size=4)
TREES = [
    read_tree(f"A<A[A[ε/the]A[{noun}/{noun}s]]A[A[{verb}/{verb}s]A<A[x/y]A[z/ε]>]>")
    for noun in "abcd"
    for verb in "efg"
]


@pytest.fixture(scope="module")
def blocks():
    dataset = blocks_world(train=600, dev=0, test=150)
    grammar = BracketingITG().fit(dataset.train)
    forest = Forest(grammar.parse(dataset.test))
    categories = categories_of(forest, list(map(read_phrases, dataset.test.columns["phrases"])))
    trees = grammar.parse(dataset.train)
    return [TRAAM(TRAAMConfig(steps=steps), "cpu").fit(trees) for steps in (300, 0)], forest, categories


def test_training_learns_the_categories_of_held_out_phrases(blocks):
    models, forest, categories = blocks
    trained, untrained = (
        category_ari(model.biconstituent_vectors(forest)[list(categories)], list(categories.values()))
        for model in models
    )
    assert len(set(categories.values())) == 6
    assert trained >= max(80, untrained + 10)


def test_held_out_phrases_are_remembered_and_decoded(blocks):
    (trained, untrained), forest, _ = blocks
    scores = memory_scores(trained, forest)
    assert min(scores["bitoken_recovery"], scores["order_accuracy"]) >= 99
    assert memory_scores(untrained, forest)["bitoken_recovery"] < 30
    phrase = read_tree("A<A[A[ε/the]A[చతురస్రము/square]]A[పైన/on]>")
    assert trained.decode(trained.transform([phrase, phrase.right])) == [phrase, phrase.right]


def test_a_new_bitoken_lies_nearest_to_those_with_its_words(blocks):
    model = blocks[0][0]
    new = Leaf("ఎర్రని", "Circle")
    assert not model.knows(new)
    nearest = np.argsort(model.weights.table.numpy() @ model.transform([new])[0])[-2:]
    assert {model.weights.bitokens[row] for row in nearest} == {Leaf("ఎర్రని", "red"), Leaf("వృత్తం", "circle")}
    strangers = model.transform([Leaf("qq", "rr"), Leaf("qq", "ss"), Leaf("qq", "rr")])
    assert (strangers[0] == strangers[2]).all()
    assert (strangers[0] != strangers[1]).any()


@pytest.mark.parametrize("preset", ["paper", "default"])
def test_levels_give_the_vectors_and_the_scores_of_the_slides_recursion(preset):
    model = TRAAM(TRAAMConfig.preset(preset, steps=40), "cpu").fit(TREES)
    state = {name: tensor.numpy() for name, tensor in model.weights.network.state_dict().items()}
    table, bitokens = model.weights.table.numpy(), model.weights.bitokens

    def vector(tree):
        if isinstance(tree, Leaf):
            return table[bitokens.index(tree)]
        inputs = np.concatenate([[-1 if tree.inverted else 1], vector(tree.left), vector(tree.right)])
        output = np.tanh(state["compressor.weight"] @ inputs + state["compressor.bias"])
        return output / np.linalg.norm(output)

    recovered = []
    for node in (part for tree in TREES for part, _ in spans(tree) if isinstance(part, Node)):
        output = np.tanh(state["reconstructor.weight"] @ vector(node) + state["reconstructor.bias"])
        for child, guess in zip(node[:2], output[1:].reshape(2, -1), strict=True):
            if isinstance(child, Leaf):
                recovered.append(bitokens[np.linalg.norm(table - guess, axis=1).argmin()] == child)

    assert model.transform(TREES) == pytest.approx(np.array(list(map(vector, TREES))), abs=1e-5)
    assert memory_scores(model, Forest(TREES))["bitoken_recovery"] == pytest.approx(100 * np.mean(recovered))


@pytest.mark.parametrize("order", [1.0, -1.0])
def test_node_error_is_the_slides_formula_and_survives_saturation(order):
    children, rebuilt = torch.rand(2, 1, 2, 5, generator=torch.Generator().manual_seed(0))
    guess = math.tanh(0.7)
    entropy = (1 - order) * math.log(1 - guess) + (1 + order) * math.log(1 + guess)
    printed = 0.3 / 2 * float((children - rebuilt).square().sum()) - 0.7 * entropy

    def error(logit):
        return float(node_error(torch.tensor([order]), children, torch.tensor([logit]), rebuilt, 0.3))

    assert error(0.7) == pytest.approx(printed + 0.7 * 2 * math.log(2), abs=1e-5)
    assert math.isfinite(error(-50.0) + error(50.0))


def test_a_stopped_training_resumes_to_the_same_vectors_and_saves_them(tmp_path):
    def stop(progress):
        if progress.done == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        TRAAM(TINY, "cpu").fit(TREES, Monitor(report=stop, checkpoints=tmp_path, checkpoint_seconds=0))
    reports = []
    TRAAM(TINY, "cpu").fit([None, *TREES], Monitor(report=reports.append, checkpoints=tmp_path)).save(
        tmp_path
    )
    vectors = TRAAM.load(tmp_path, "cpu").transform(TREES)
    assert reports[0].done == 7
    assert (vectors == TRAAM(TINY, "cpu").fit(TREES).transform(TREES)).all()
    assert (vectors != TRAAM(replace(TINY, seed=1), "cpu").fit(TREES).transform(TREES)).any()


def test_decoding_stops_at_the_limit():
    model = TRAAM(TINY, "cpu").fit(TREES)
    model.weights.network.leaf_probe.bias.fill_(-1000)
    [tree] = model.decode(model.transform(TREES[:1]), max_bitokens=7)
    assert str(tree).count("/") == 7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: TRAAM().fit([Leaf("a", "b")]), "more than one word"),
        (lambda: TRAAM().fit([("a b", "x y")]), "Expected trees"),
        (lambda: TRAAM().transform(TREES), "not trained"),
        (lambda: TRAAM(TINY).fit(TREES).decode(np.ones(8)), r"shape \(n, 8\)"),
        (lambda: TRAAMConfig.preset("slides"), "default, quick, paper"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.cuda
def test_a_gpu_gives_the_cpus_loss_gradients_and_vectors(device, tmp_path):
    forest, results = Forest(TREES), []
    for place in ("cpu", device):
        objective = Objective(forest, TINY).to(place)
        loss = objective.loss(forest.batch(range(len(TREES))), np.random.default_rng(0))
        loss.backward()
        results.append([loss.detach().cpu(), *(parameter.grad.cpu() for parameter in objective.parameters())])
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-4)

    on_gpu = TRAAM(replace(TINY, steps=150), device).fit(TREES)
    on_gpu.save(tmp_path)
    on_cpu, trees = TRAAM.load(tmp_path, "cpu"), [*TREES, Node(Leaf("a", "new"), Leaf("b", "es"))]
    assert on_gpu.weights.table.device.type == torch.device(device).type
    assert on_gpu.transform(trees) == pytest.approx(on_cpu.transform(trees), abs=1e-4)
    assert memory_scores(on_gpu, forest) == pytest.approx(memory_scores(on_cpu, forest), abs=5)
