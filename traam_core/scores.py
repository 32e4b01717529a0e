"""How well a network remembers trees, and how well its vectors sort phrases. All are out of 100."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

from traam_core.distributional import directions
from traam_core.forest import Forest, bitoken
from traam_core.model import TRAAM, nearest
from traam_core.trees import Leaf, Node, Tree

Phrases = Mapping[tuple[int, ...], str]  # a category for each `trees.Span` that has one
_DECODED_MOST, _DECODED_HEIGHT = 2000, 3


def memory_scores(model: TRAAM, forest: Forest) -> dict[str, float]:
    """Recovery of leaves and of order from the parent's vector, and of whole short phrases."""
    if not forest.height.any():
        return {}
    weights = model.weights
    # The candidates are all bitokens: those of training, and those that only these trees have.
    candidates = {leaf: row for row, leaf in enumerate(dict.fromkeys([*weights.bitokens, *forest.bitokens]))}
    table, row_of = weights.leaves(list(candidates)), np.array([candidates[leaf] for leaf in forest.bitokens])
    recovered, ordered = [], []
    for batch, vectors in weights.encode(forest):
        order, rebuilt = weights.network.reconstruct(vectors[batch.levels[0] :])
        is_leaf = batch.children < batch.levels[0]
        guesses = nearest(rebuilt[torch.from_numpy(is_leaf)], table).cpu().numpy()
        recovered.append(guesses == row_of[batch.bitokens[batch.children[is_leaf]]])
        ordered.append(order.sign().cpu().numpy() == batch.order)
    low = (forest.height > 0) & (forest.height <= _DECODED_HEIGHT)
    short = np.unique(forest.identity[low])[:_DECODED_MOST]
    decoded = model.decode(model.biconstituent_vectors(forest)[short], max_bitokens=2**_DECODED_HEIGHT + 1)
    whole = [
        tree == _counted(forest.subtrees[identity]) for tree, identity in zip(decoded, short, strict=True)
    ]
    return {
        "bitoken_recovery": 100 * float(np.concatenate(recovered).mean()),
        "order_accuracy": 100 * float(np.concatenate(ordered).mean()),
        "phrase_decoding": 100 * float(np.mean(whole)),
    }


def categories_of(forest: Forest, phrases: Sequence[Phrases]) -> dict[int, str]:
    """For each multi-word biconstituent that has a phrase's span on both sides, its usual category."""
    votes: dict[int, Counter[str]] = defaultdict(Counter)
    for node in np.flatnonzero(forest.height):
        if category := phrases[forest.tree_of[node]].get(tuple(forest.spans[node].tolist())):
            votes[int(forest.identity[node])][category] += 1
    return {identity: counts.most_common(1)[0][0] for identity, counts in votes.items()}


def category_ari(vectors: np.ndarray, categories: Sequence[str]) -> float:
    """The adjusted Rand index of a Ward cut into as many groups as there are categories."""
    groups = fcluster(linkage(vectors, "ward"), len(set(categories)), "maxclust")
    return 100 * float(adjusted_rand_score(categories, groups))


def phrase_nodes(
    forest: Forest, phrases: Sequence[Mapping[tuple[int, int], str]], side: int
) -> dict[int, str]:
    """For each phrase of one language that the trees have: its largest node, and its category."""
    spans = map(tuple, forest.spans[:, 2 * side : 2 * side + 2].tolist())
    nodes = {place: node for node, place in enumerate(zip(forest.tree_of.tolist(), spans, strict=True))}
    return {
        nodes[tree, span]: category
        for tree, known in enumerate(phrases)
        for span, category in known.items()
        if (tree, span) in nodes
    }


def category_scores(vectors: np.ndarray, nodes: Mapping[int, str], forest: Forest) -> dict[str, float]:
    """ARI, and how often a node's category is the commonest among its 5 nearest in other sentences."""
    categories, sentence = np.array(list(nodes.values())), forest.tree_of[list(nodes)]
    cosines = directions(vectors) @ directions(vectors).T
    cosines[sentence[:, None] == sentence] = -np.inf
    nearest_five = categories[np.argsort(-cosines, axis=1, kind="stable")[:, :5]]
    votes = [Counter(row).most_common(1)[0][0] for row in nearest_five.tolist()]
    return {
        "category_neighbours": 100 * float(np.mean(votes == categories)),
        "category_ari": category_ari(vectors, categories.tolist()),
    }


def _counted(tree: Tree) -> Tree:
    if isinstance(tree, Leaf):
        return bitoken(tree)
    return Node(_counted(tree.left), _counted(tree.right), tree.inverted)
