import json

from typer.testing import CliRunner

from lems_app.cli import app

CAPITAL = b"_answer ( A , ( _capital ( A ) , _loc ( A , B ) , _const ( B , _stateid ( texas ) ) ) )"


def test_each_input_line_gets_one_json_line():
    lines = [CAPITAL + b"\r", b"", b"\xff", b"_answer ( A", b"answer(A,count(B,state(B),A))"]
    result = CliRunner().invoke(app, ["geo", "demo-geography", "--json"], input=b"\n".join(lines))
    assert result.exit_code == 0
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [records[0], records[-1]] == [{"answer": ["austin"]}, {"answer": [50]}]
    assert [list(record) for record in records[1:-1]] == [["error"]] * 3


def test_a_fact_file_of_ones_own_is_answered_in_plain_text(tmp_path):
    facts = tmp_path / "wales.pl"
    facts.write_text("river('wye', 250, ['powys']).\nriver('usk', 125, ['powys']).\n")
    forms = "answer(A,river(A))\nanswer(A,lake(A))\n"
    assert CliRunner().invoke(app, ["geo", str(facts)], input=forms).stdout == "usk, wye\n(none)\n"


def test_a_data_set_without_facts_is_refused():
    result = CliRunner().invoke(app, ["geo", "blocks-world", "--json"], input=CAPITAL)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "has no facts" in result.stderr
