import numpy as np

from lems_core.tuning.searches import REACH, actor_critic, random_search

PEAK = np.array([1.5, -1.0, 0.5, 0.0, -1.5, 1.0, 0.0, -0.5])


def reward(log_scales):
    return 3 - 0.3 * np.square(log_scales - PEAK).sum(axis=-1)


def tried(search, seed, trials=150):
    running = search(len(PEAK), reward(0 * PEAK), np.random.default_rng(seed))
    points = [next(running)]
    while len(points) < trials:
        points.append(running.send(reward(points[-1])))
    return np.array(points)


def test_the_agent_learns_and_beats_random_search_on_a_smooth_reward():
    agent, control = (
        np.array([tried(search, seed) for seed in range(5)]) for search in (actor_critic, random_search)
    )
    rewards = reward(agent)  # (seeds, trials)
    assert (rewards[:, -30:].mean(axis=1) > rewards[:, :30].mean(axis=1) + 1).all()
    assert rewards.max(axis=1).mean() > reward(control).max(axis=1).mean() + 0.3
    assert np.abs([agent, control]).max() <= REACH + 1e-6


def test_the_seed_decides_the_search():
    assert np.array_equal(tried(actor_critic, 0, 9), tried(actor_critic, 0, 9))
    assert not np.array_equal(tried(actor_critic, 0, 9), tried(actor_critic, 1, 9))
