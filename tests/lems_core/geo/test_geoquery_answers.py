import json

import pytest

from lems_core.geo import Geobase

pytestmark = pytest.mark.public_data


@pytest.fixture(scope="module")
def geobase(mirror):
    return Geobase.from_text((mirror / "geoquery" / "geobase.dlog").read_text())


def read_lines(mirror, name):
    return [json.loads(line) for line in (mirror / "geoquery" / name).read_text().splitlines()]


@pytest.mark.parametrize(("name", "count"), [("answers.jsonl", 880), ("more_answers.jsonl", 200)])
def test_every_form_gives_its_recorded_answer(geobase, mirror, name, count):
    lines = read_lines(mirror, name)
    assert len(lines) == count
    for line in lines:
        expected = [
            item if isinstance(item, str) else pytest.approx(item, rel=1e-9) for item in line["answer"]
        ]
        assert geobase.execute(line["logical_form"]).answer == expected, line


@pytest.mark.parametrize(
    ("kind", "count"),
    [("state", 51), ("river", 46), ("lake", 22), ("mountain", 50), ("city", 435), ("place", 79)],
)
def test_each_kind_has_its_documented_size(geobase, kind, count):
    assert geobase.execute(f"_answer(A,_count(B,_{kind}(B),A))").answer == [count]


def test_every_name_runs(geobase):
    names = geobase.names()
    assert ("austin texas", "_cityid ( austin , tx )") in names
    for said, term in names:
        (name,) = geobase.execute(f"_answer ( A , _const ( A , {term} ) )").answer
        assert said.startswith(name)
