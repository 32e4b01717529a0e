"""Trainings for the fault tests to run in processes of their own."""

import resource
import sys
from functools import partial

import sklearn.mixture  # noqa: F401 - loaded once, by the fork server
import torch._dynamo  # noqa: F401 - likewise; the first optimiser would import it

import lems_app.experiments.cache  # noqa: F401
from fitting import Monitor
from lems_app.jobs import worker
from lems_app.store import Store
from tests.tiny import tiny_request


def train(root, largest_file=resource.RLIM_INFINITY, **settings):
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    worker.Monitor = partial(Monitor, checkpoint_seconds=0)
    store = Store(root, shipped=None)
    worker.run_here(store, tiny_request(store, **settings), show=lambda status: None)
    assert not {"streamlit", "plotly", "umap"} & sys.modules.keys()
