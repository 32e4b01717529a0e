from itertools import product

import numpy as np
import pytest

from traam_core.biparser.hmm import FIRST, INNER, JUMPS, LAST, REACH, forward_backward


@pytest.mark.parametrize(("steps", "states"), [(1, 1), (2, 3), (4, 2), (4, 3)])
def test_posteriors_equal_the_sum_over_every_path(steps, states):
    rng = np.random.default_rng(steps)
    emission, null, jumps = (rng.random(shape, "f4") + 0.01 for shape in [(steps, states), steps, (3, JUMPS)])
    expected, total = np.zeros((steps, states)), 0
    for path in product([None, *range(states)], repeat=steps):
        weight, previous = 1.0, -1
        for step, state in enumerate(path):
            if state is None:
                weight *= null[step]
                continue
            moves = jumps[FIRST if previous < 0 else INNER, REACH - previous + np.arange(states)]
            weight, previous = weight * moves[state] / moves.sum() * emission[step, state], state
        weight *= jumps[LAST, REACH + states - previous]
        total += weight
        for step, state in enumerate(path):
            if state is not None:
                expected[step, state] += weight

    found = forward_backward(emission, null, jumps, np.zeros((3, JUMPS)), np.zeros((3, JUMPS)))

    assert found == pytest.approx(expected / total, abs=1e-5)
