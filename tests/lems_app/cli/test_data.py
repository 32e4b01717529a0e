import json

import pytest
from typer.testing import CliRunner

from lems_app.cli import app


def lems_data(*arguments):
    return CliRunner().invoke(app, ["data", *map(str, arguments)])


@pytest.fixture
def corpus(tmp_path):
    rows = [f"{n}\tSentence {n}.\tPhrase {n}.\u2028Voilà." for n in range(30)]
    path = tmp_path / "pairs.tsv"
    path.write_text("\n".join(["id\ten\tfr", *rows, rows[0], "31\tAlone."]), encoding="utf-8")
    return path


def test_cat_prints_pairs_alone_and_says_the_rest_on_standard_error(corpus):
    result = lems_data("cat", corpus)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(lines) == 31 and lines[1] == {"source": "Sentence 1.", "target": "Phrase 1.\u2028Voilà."}
    assert "Source: en. Target: fr." in result.stderr and "line 33" in result.stderr
    swapped = json.loads(lems_data("cat", corpus, "--source", "fr", "--columns").stdout.splitlines()[2])
    assert (swapped["target"], swapped["columns"]) == ("Sentence 2.", {"id": "2"})


def test_check_reports_to_people_and_to_programs(corpus):
    report = json.loads(lems_data("check", corpus, "--test", corpus, "--json").stdout)
    assert report["read"]["train"]["skipped"] == [{"line": 33, "reason": "no target"}]
    assert report["splits"]["test"]["pairs"] == 31
    assert {"overlap", "duplicates"} <= {finding["kind"] for finding in report["findings"]}
    text = lems_data("check", corpus).stdout
    assert "Source vocabulary" in text and "Note: Duplicates of an earlier pair: 1 pair" in text


def test_list_and_get(tmp_path, monkeypatch):
    monkeypatch.setenv("LEMS_DATA_MIRROR", str(tmp_path))
    ready = {named["name"]: named["ready"] for named in json.loads(lems_data("list", "--json").stdout)}
    assert ready["blocks-world"] and not ready["geoquery"]
    assert json.loads(lems_data("get", "blocks-world", "--json").stdout)["pairs"]["train"] > 0
    refused = lems_data("get", "geoquery")
    assert refused.exit_code == 1 and not refused.stdout and str(tmp_path / "geoquery") in refused.stderr


@pytest.mark.parametrize("flags", [[], ["--source", "nope"]])
def test_control_codes_in_a_file_never_reach_the_terminal(tmp_path, flags):
    (tmp_path / "a.tsv").write_text("source\ttarget\t\x1b]0;x\x07\x9b2J\n" + "a b\tc d\tx\n" * 3)
    result = CliRunner().invoke(app, ["data", "check", str(tmp_path / "a.tsv"), *flags], color=True)
    assert "]0;x" in result.output and not {"\x1b", "\x07", "\x9b"} & set(result.output)
