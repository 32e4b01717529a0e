import pytest

from bitext.readers import ReadOptions, read_corpus


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    return lambda name, content, **options: read_corpus([write(name, content)], ReadOptions(**options))
