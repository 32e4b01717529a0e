import json
import random
from dataclasses import FrozenInstanceError
from pathlib import Path

import pytest
import sacrebleu

from bitext import InputError
from bitext.outputs import Ratings, Role, SystemOutputs, find_roles, read_outputs

SOURCES = ["The mill is old.", "Who sold the boat?", "It rains, again."]
FIRST = ["Die Mühle ist alt.", "Wer verkaufte das Boot?", "Es regnet, wieder."]
SECOND = ["Alt ist die Mühle.", "Wer hat das Boot verkauft?", "Schon wieder Regen."]
OURS = ['"Die Mühle" ist  alt.', "", "Es regnet\u00a0wieder."]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, lines, end="\n", start=""):
    Path(name).write_bytes((start + "".join(line + end for line in lines)).encode())
    return name


def made_up(count, seed=0):
    """Sources, and a function that gives a translation of them with a third of its words changed."""
    draw = random.Random(seed)
    words = ["".join(draw.choices("abcdefghiklmnoprstu", k=draw.randint(3, 8))) for _ in range(500)]
    rows = [draw.choices(words, k=draw.randint(3, 25)) for _ in range(count)]

    def translation():
        return [
            " ".join((w if draw.random() < 0.67 else draw.choice(words))[::-1] for w in row) for row in rows
        ]

    return [" ".join(row) for row in rows], translation


@pytest.mark.parametrize(("end", "start"), [("\n", ""), ("\r\n", "\ufeff")])
def test_aligned_files_stay_verbatim_and_keep_an_empty_output(end, start):
    files = {"s": SOURCES, "a": FIRST, "b": SECOND, "h": OURS, "c": ["0.5", "0.1", "0.9"]}
    for name, lines in files.items():
        saved(name, lines, end, start)
    read = read_outputs("s", references=["a", "b"], systems={"ours": "h"}, columns={"comet": "c"})
    assert read == SystemOutputs(
        name="s",
        sources=SOURCES,
        references=[FIRST, SECOND],
        systems={"ours": OURS},
        scores={"comet": Ratings(values={"ours": [0.5, 0.1, 0.9]})},
    )
    with pytest.raises(FrozenInstanceError):
        read.name = "other"


def test_references_are_optional_and_a_last_output_may_be_empty():
    read = read_outputs(saved("s", [*SOURCES, ""]), systems={"x": saved("h", ["a", "", ""])})
    assert (read.sources, read.references, read.systems) == (SOURCES, [], {"x": ["a", "", ""]})


def test_flags_name_the_columns_of_a_table():
    rows = zip(["id", *"123"], ["en", *SOURCES], ["p", *FIRST], ["q", *OURS], ["kind", *"xyx"], strict=True)
    read = read_outputs(saved("t.tsv", map("\t".join, rows)), references=["p"], systems={"ours": "4"})
    assert (read.sources, read.references, read.systems) == (SOURCES, [FIRST], {"ours": OURS})
    assert read.columns["kind"] == ["x", "y", "x"]
    with pytest.raises(InputError, match=r"no file pp, and t\.tsv has no such column"):
        read_outputs("t.tsv", references=["pp"], systems={"ours": "q"})


def test_known_names_need_no_flags_and_a_list_holds_several_references():
    rows = zip(SOURCES, FIRST, SECOND, OURS, strict=True)
    lines = [json.dumps({"src": s, "references": [a, b], "prediction": h}) for s, a, b, h in rows]
    read = read_outputs(saved("t.jsonl", lines))
    assert (read.sources, read.references, read.systems) == (SOURCES, [FIRST, SECOND], {"prediction": OURS})


def test_a_reference_that_is_not_chosen_is_no_system():
    rows = map("\t".join, zip(SOURCES, FIRST, SECOND, SECOND, FIRST, strict=True))
    table = saved("t.tsv", ["source\treference\tref2\tmt_old\tlatest", *rows])
    read = read_outputs(table, references=["reference"])
    assert (read.references, [*read.systems]) == ([FIRST], ["mt_old", "latest"])
    assert [*read_outputs(table, references=["reference"], systems={"human": "ref2"}).systems] == ["human"]


def test_a_fairseq_log_is_put_in_order():
    lines = ["2024-01-01 | INFO | fairseq_cli.generate | loading model"]
    for row in (2, 0, 1):
        lines += [f"S-{row}\t{SOURCES[row]}", f"T-{row}\t{FIRST[row]}", f"H-{row}\t-0.25\tpie@@ ces"]
        lines += [f"D-{row}\t-0.25\t{OURS[row]}", f"P-{row}\t-0.1 -0.4", f"D-{row}\t-0.9\tsecond best"]
    log = saved("run.log", [*lines, "Generate test with beam=5: BLEU4 = 1.0"])
    assert read_outputs(saved("s", SOURCES), systems={"x": log}).systems == {"x": OURS}
    alone = read_outputs(log)
    assert (alone.sources, alone.references, alone.systems) == (SOURCES, [FIRST], {"run": OURS})


def test_wmt_xml_meets_by_segment_id_and_leaves_out_test_suites():
    def version(tag, attribute, texts, order=(0, 1, 2)):
        segments = "".join(f'<seg id="{row + 1}">{texts[row]}</seg>' for row in order)
        return f"<{tag} {attribute}><p>{segments}</p></{tag}>"

    source = version("src", 'lang="en"', SOURCES)
    others = version("ref", 'translator="A"', FIRST) + version("hyp", 'system="x"', OURS, (2, 0))
    lines = ["<dataset>", f'<doc id="d" domain="news">{source}{others}</doc>']
    read = read_outputs(saved("t.xml", [*lines, f'<doc id="e" testsuite="t">{source}</doc>', "</dataset>"]))
    assert (read.sources, read.references, read.systems) == (SOURCES, [FIRST], {"x": OURS})
    assert read.columns == {"document": ["d"] * 3, "domain": ["news"] * 3}


def test_unequal_lengths_name_the_file_and_where_they_part():
    sources, translation = made_up(200)
    short = translation()
    del short[120]
    with pytest.raises(
        InputError, match=r"h has 199 lines, but s has 200\. They stop matching near line 12[0-2] of h"
    ):
        read_outputs(
            saved("s", sources), references=[saved("r", translation())], systems={"x": saved("h", short)}
        )


@pytest.mark.parametrize("seed", range(3))
def test_only_the_shifted_file_is_blamed(seed):
    sources, translation = made_up(200, seed)
    moved = translation()
    moved = [*moved[:80], *moved[81:], ""]
    systems = {"good": saved("good", translation()), "bad": saved("bad", moved)}
    files = {"references": [saved("r", translation())], "systems": systems}
    with pytest.raises(InputError, match=r"^bad seems shifted from about line 8[0-2] .*--allow-shifted"):
        read_outputs(saved("s", sources), **files)
    (note,) = read_outputs("s", **files, allow_shifted=True).notes
    assert note.startswith("bad seems shifted")
    with pytest.raises(InputError, match="System bad seems shifted"):
        SystemOutputs.of(sources, {"bad": moved}, [translation()])


def test_lists_given_in_python_are_checked_too():
    with pytest.raises(InputError, match="System x has 2 rows"):
        SystemOutputs.of(SOURCES, {"x": OURS[:2]})
    with pytest.raises(InputError, match=r"row 1: .* is not text"):
        SystemOutputs.of(SOURCES, {"x": ["a", ["b"], "c"]})


@pytest.mark.public_data
def test_wmt22_is_whole_in_step_and_scores_as_its_files_do(mirror):
    german, chinese = (read_outputs(f"wmt22-en-{code}") for code in ("de", "zh"))
    assert [(len(s), len(s.references), len(s.systems)) for s in (german, chinese)] == [
        (2037, 2, 4),
        (2037, 2, 13),
    ]
    assert not german.notes
    assert {*zip(german.sources, *german.columns.values(), strict=True)} == {
        *zip(chinese.sources, chinese.columns["document"], chinese.columns["domain"], strict=True)
    }
    output, *references = (
        (mirror / f"wmt22/generaltest2022.en-de.{name}.de").read_text(encoding="utf-8").split("\n")[:300]
        for name in ("hyp.PROMT", "ref.A", "ref.B")
    )
    ours = sacrebleu.corpus_bleu(german.systems["PROMT"][:300], [cells[:300] for cells in german.references])
    assert ours.score == sacrebleu.corpus_bleu(output, references).score


def test_outputs_in_pieces_are_joined():
    pieces = saved("h", [text.replace("e", "e@@ ", 1) for text in SECOND[1:] * 2])
    read = read_outputs(saved("s", SOURCES[1:] * 2), systems={"x": pieces})
    assert read.systems == {"x": SECOND[1:] * 2}


def test_a_blank_row_keeps_its_number_and_has_no_reference():
    read = read_outputs(saved("t.csv", ["source,reference,prediction,doc_id", "a,A,A,1", ",,,", "b,B,C,1"]))
    assert (read.references, read.systems) == ([["A", None, "B"]], {"prediction": ["A", "", "C"]})
    assert read.columns == {"document": ["1", "", "1"]}


def test_a_poor_system_is_not_taken_for_a_shifted_one():
    sources, translation = made_up(300)
    poor = {"unrelated": made_up(300, seed=1)[0], "constant": ["Ja."] * 300, "empty": [""] * 300}
    assert not SystemOutputs.of(sources, poor, [translation()]).notes


def test_input_past_a_limit_is_refused():
    with pytest.raises(InputError, match="101 systems, over the limit of 100"):
        read_outputs("no file is opened", systems={str(number): "h" for number in range(101)})
    with pytest.raises(InputError, match="201 references, over the limit of 200"):
        SystemOutputs.of(SOURCES, {"x": OURS}, [FIRST] * 201)
    with pytest.raises(InputError, match="more than the limit of 300,000,000 characters"):
        SystemOutputs.of(["a" * 99_000] * 4_000, {"x": ["a"] * 4_000})


@pytest.mark.parametrize("score", [float("inf"), "-Infinity", 1e300])
def test_an_infinite_or_huge_score_is_refused(score):
    with pytest.raises(InputError, match=r"Column comet, row 1: the score .* is infinite, or beyond"):
        SystemOutputs.of(SOURCES, {"x": OURS}, columns={"comet": [0.5, score, 0.1]})


def test_roles_can_be_seen_and_changed():
    rows = [
        "source\tref\tmt_a\tmt_b\tcomet_a\tstars",
        "a b\tA B\tA C\tA D\t0.5\t1",
        "c d\tC D\tC E\tC F\t0.7\t5",
    ]
    roles = find_roles([Path(saved("t.tsv", rows))])
    assert [role.kind for role in roles.values()] == [
        "source",
        "reference",
        "system",
        "system",
        "score",
        "description",
    ]
    assert roles["comet_a"] == Role("score", "comet", "mt_a")
    assert read_outputs("t.tsv", roles=roles) == read_outputs("t.tsv")
    assert read_outputs("t.tsv", systems={"ours": "mt_a"}).scores["comet"].values == {"ours": [0.5, 0.7]}
    changes = {
        "ref": Role("unused"),
        "mt_b": Role("reference"),
        "stars": Role("score", "stars", "mt_a", True),
    }
    read = read_outputs("t.tsv", roles=roles | changes)
    assert (read.references, [*read.systems], read.columns) == ([["A D", "C F"]], ["mt_a"], {})
    assert read.scores["stars"] == Ratings(values={"mt_a": [1, 5]}, lower_is_better=True)


def test_a_column_is_known_as_outputs_by_its_answers():
    thought = "<think>" + "Let me see. " * 30 + "</think>"
    rows = zip(SOURCES, FIRST, SECOND, strict=True)
    lines = [f"{s}\t{r}\t{thought}{h}\t<pad>{h}</s><pad>" for s, r, h in rows]
    read = read_outputs(saved("t.tsv", ["source\treference\tlarge\tsmall", *lines]))
    assert read.systems == {"large": SECOND, "small": SECOND}
