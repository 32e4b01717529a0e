import pytest

from lems_app.store import Manifest, Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "dépôt of runs", shipped=None)


@pytest.fixture
def add_run():
    """Stores a manifest whose stages each hold a file with the stage's own name in it."""

    def add(store, name, *stages, kind="run"):
        for stage in stages:
            store.build(stage, lambda out, work, stage=stage: (out / "weights.bin").write_text(stage * 50))
        named = {f"role{index}": stage for index, stage in enumerate(stages)}
        details = {"scores": {10: 1.5, 9: None}}
        return store.save(Manifest(id=f"{kind}-{name}", kind=kind, name=name, stages=named, details=details))

    return add
