import io
import json
import tarfile
import zipfile
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bitext import InputError
from bitext.outputs import Ratings, Span, read_outputs
from bitext.readers import ReadOptions

SOURCES = ["The mill is old.", "Who sold the boat?", "It rains again.", "We have 3 cats."]
TARGETS = ["Die Mühle ist alt.", "Wer verkaufte das Boot?", "Es regnet wieder.", "Wir haben 3 Katzen."]
OURS = ["Alt ist die Mühle.", "Wer hat das Boot", "Es regnet wieder.", "Wir haben drei Katzen."]
ROWS = list(zip(SOURCES, TARGETS, OURS, strict=True))
CUT = [Span(row=1, origin="log", category="cut_off")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, lines):
    Path(name).parent.mkdir(exist_ok=True)
    texts = (line if isinstance(line, str) else json.dumps(line) for line in lines)
    Path(name).write_text("".join(text + "\n" for text in texts), encoding="utf-8")
    return name


def with_ids(ids="abcd"):
    return saved(
        "set.jsonl", [{"id": id, "src": s, "ref": t} for id, (s, t, _) in zip(ids, ROWS, strict=True)]
    )


def outputs_of(records, source=None, **choices):
    return read_outputs(source or with_ids(), systems={"x": saved("x.jsonl", records)}, **choices)


@pytest.mark.parametrize(("key", "field"), [("id", "prediction"), ("sample_id", "text"), ("qid", "response")])
def test_outputs_meet_their_sources_by_id_and_a_missing_one_is_empty(key, field):
    read = outputs_of([{key: "abcd"[row], field: OURS[row]} for row in (3, 0, 2)])
    assert read.systems == {"x": [OURS[0], "", *OURS[2:]]}
    assert read.notes == ["x.jsonl has no output for 1 sentence (id b). Each is scored as empty."]


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        ("abcd", "abbd", r"Ids repeat in x.jsonl \(b\)"),
        ("aacd", "dcab", r"Ids repeat in set.jsonl \(a\)"),
        ("abcd", "wxyz", r"x.jsonl \(w, x, y, …\) do not match those of set.jsonl \(a, b, c, …\)"),
        ("1234", "0123", r"x.jsonl \(0\) do not match those of set.jsonl \(4\)"),
        ("abcd", "a", "outputs for 1 of the 4 sources"),
        ("abcd", ["b", "a", "", "d"], "line 3: there is no id"),
    ],
)
def test_ids_that_cannot_be_joined_are_refused_with_examples(ours, theirs, message):
    with pytest.raises(InputError, match=message):
        outputs_of([{"id": id, "prediction": "Ja."} for id in theirs], with_ids(ours))


@pytest.mark.parametrize(("name", "header"), [("x.txt", []), ("x.tsv", []), ("x.txt", ["ID\thyp"])])
def test_an_id_and_a_tab_may_stand_before_each_output(name, header):
    lines = [*header, *(f"{'abcd'[row]}\t{OURS[row]}" for row in (3, 0, 2, 1))]
    assert read_outputs(with_ids(), systems={"x": saved(name, lines)}).systems == {"x": OURS}


def test_references_and_scores_are_joined_too_and_segments_may_count_within_documents():
    keys = [("d1", 1), ("d1", 2), ("d2", 1), ("d2", 2)]

    def table(name, field, cells, order):
        return saved(
            name, [f"doc_id,seg_id,{field}", *(f"{keys[r][0]},{keys[r][1]},{cells[r]}" for r in order)]
        )

    read = read_outputs(
        table("s.csv", "source", SOURCES, range(4)),
        references=[table("r.csv", "reference", TARGETS, (3, 2, 1, 0))],
        systems={"x": table("x.csv", "prediction", OURS, (2, 3, 0, 1))},
        columns={"comet": table("c.csv", "score", [0.1, 0.2, 0.3, 0.4], (3,))},
    )
    assert (read.references, read.systems) == ([TARGETS], {"x": OURS})
    assert read.scores["comet"].values == {"x": [None, None, None, 0.4]}
    assert read.columns["document"] == ["d1", "d1", "d2", "d2"]


def test_without_ids_in_the_sources_rows_meet_by_source_or_are_refused():
    plain, order = saved("s", SOURCES), (2, 0, 3, 1)
    assert outputs_of([{"source": SOURCES[r], "output": OURS[r]} for r in order], plain).systems == {
        "x": OURS
    }
    shuffled = [{"id": row, "output": OURS[row]} for row in order]
    with pytest.raises(InputError, match="the sources have no such ids"):
        outputs_of(shuffled, plain)
    assert outputs_of(shuffled, plain, allow_shifted=True).systems["x"][0] == OURS[2]


def batch(ids):
    def result(text, reason="stop"):
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": reason}
        return {"status_code": 200, "body": {"choices": [choice]}}

    responses = [
        result(OURS[0]),
        result(OURS[1], "length"),
        None,
        {"status_code": 429, "body": {"error": {}}},
    ]
    return [{"id": f"req_{r}", "custom_id": ids[r], "response": responses[r]} for r in (2, 1, 3, 0)]


def test_batch_results_with_failures_meet_a_table_a_text_file_or_their_requests():
    ids = [f"request-{number}" for number in range(1, 5)]
    requests = [
        {
            "custom_id": id,
            "url": "/v1",
            "body": {"messages": [{"role": "user", "content": f"In German: {text}"}]},
        }
        for id, text in zip(ids, SOURCES, strict=True)
    ]
    for source in (with_ids(ids), saved("s", SOURCES), saved("requests.jsonl", requests)):
        read = outputs_of(batch(ids), source)
        assert (read.sources, read.systems, read.spans) == (SOURCES, {"x": [*OURS[:2], "", ""]}, {"x": CUT})
        assert read.notes[0].startswith("2 requests failed in x.jsonl")


def harness(outputs=OURS, filter="none", rows=ROWS):
    return [
        {
            "doc_id": row,
            "doc": {"pair": {"de": target, "en": source}, "language": "German", "topic": "ab"[row % 2]},
            "target": f" {target}",
            "arguments": {"gen_args_0": {"arg_0": f"Hello.\nGerman: Hallo.\n\n{source}\nGerman:"}},
            "resps": [[f"{outputs[row]}\nmore"]],
            "filtered_resps": [outputs[row]],
            "filter": filter,
            "exact_match": float(outputs[row] == target),
            "chrf": [target, outputs[row]],
        }
        for row, (source, target, _) in enumerate(rows)
    ]


def test_a_harness_log_gives_the_quoted_field_as_source_and_its_scores():
    read = read_outputs(saved("samples.jsonl", harness()[::-1]))
    assert (read.sources, read.references, read.systems) == (SOURCES, [TARGETS], {"filtered_resps": OURS})
    assert [*read.columns] == ["doc.language", "doc.topic"]
    assert {name: each.values for name, each in read.scores.items()} == {
        "exact_match": {"filtered_resps": [0, 0, 1, 0]}
    }
    assert read_outputs("samples.jsonl", options=ReadOptions(source="doc.topic")).sources == [*"abab"]


def test_each_filter_is_a_system_and_a_printed_list_is_several_targets():
    records = [*harness(), *harness(TARGETS, "strict")]
    for record in records:
        record["target"] = str([record["target"], "Ja."])
    read = read_outputs(saved("samples.jsonl", records))
    assert (read.references, read.systems) == ([TARGETS, ["Ja."] * 4], {"none": OURS, "strict": TARGETS})


@pytest.mark.parametrize(
    "names",
    [
        ("old.jsonl", "new.jsonl"),
        ("old/samples_mt_2025-01-01T10-00-00.123.jsonl", "new/samples_mt_2025-01-02T11-30-00.456.jsonl"),
    ],
)
def test_several_logs_are_several_systems(names):
    read = read_outputs([saved(names[0], harness()), saved(names[1], harness(TARGETS)[::-1])])
    assert read.systems == {"old": OURS, "new": TARGETS}
    assert read.scores["exact_match"].values == {"old": [0, 0, 1, 0], "new": [1, 1, 1, 1]}


def test_a_missing_sample_is_wrong_in_the_logs_own_metric():
    read = read_outputs([saved("old.jsonl", harness(TARGETS)), saved("new.jsonl", harness(TARGETS)[1:])])
    assert read.scores["exact_match"].values == {"old": [1, 1, 1, 1], "new": [0, 1, 1, 1]}


def test_several_tables_are_several_systems_if_they_are_of_one_test_set():
    def table(name, outputs, sources=SOURCES, targets=TARGETS):
        rows = zip(sources, targets, outputs, strict=True)
        return saved(
            name,
            [
                {
                    "en": s,
                    "ref": t,
                    "output": h,
                    "bleurt": int(h == t),
                    "finish_reason": "length" if h == OURS[1] else "stop",
                }
                for s, t, h in rows
            ],
        )

    read = read_outputs([table("old.jsonl", OURS), table("new.jsonl", TARGETS)])
    assert (read.systems, read.spans, read.columns) == ({"old": OURS, "new": TARGETS}, {"old": CUT}, {})
    assert read.scores == {"bleurt": Ratings(values={"old": [0, 0, 1, 0], "new": [1, 1, 1, 1]})}
    with pytest.raises(InputError, match="not of the same test set"):
        read_outputs(["old.jsonl", table("back.jsonl", SOURCES, TARGETS, SOURCES)])


def test_logs_that_cannot_be_scored_say_why():
    with pytest.raises(InputError, match="not of the same test set"):
        read_outputs([saved("a.jsonl", harness()), saved("b.jsonl", harness(rows=ROWS[::-1]))])
    with pytest.raises(InputError, match="multiple-choice"):
        read_outputs(saved("c.jsonl", [each | {"filtered_resps": [["-1.5", "False"]]} for each in harness()]))
    with pytest.raises(InputError, match=r"d\.jsonl, line 2: a field is missing"):
        read_outputs(saved("d.jsonl", [harness()[0], {"doc_id": 1}]))
    with pytest.raises(InputError, match=r"id 0 twice \(lines 1 and 5\)"):
        read_outputs(saved("e.jsonl", harness() * 2))


def zstd_zip(members):
    """zipfile cannot write Zstandard, so packed members are stored, and their entries are then corrected."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, pa.compress(content, "zstd", asbytes=True))
            entry = archive.getinfo(name)
            entry.compress_type, entry.file_size, entry.CRC = 93, len(content), zlib.crc32(content)
    return packed.getvalue()


@pytest.mark.parametrize("name", ["run.eval", "run.json"])
def test_an_inspect_log_gives_its_first_epoch_in_the_data_sets_order(name):
    header = {"version": 2, "eval": {"model": "lab/small", "dataset": {"sample_ids": [1, 2, 3, 4]}}}
    samples = [
        {
            "id": row + 1,
            "epoch": epoch,
            "input": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": SOURCES[row]}],
            "target": TARGETS[row],
            "output": {
                "completion": OURS[row] * epoch,
                "choices": [{"stop_reason": "max_tokens" if row == 1 else "stop"}],
            },
            "scores": {"match": {"value": "IPCN"[row]}},
        }
        for epoch in (2, 1)
        for row in (3, 1, 0, 2)
    ]
    members = {f"samples/{each['id']}_epoch_{each['epoch']}.json": each for each in samples} | {
        "header.json": header
    }
    Path("run.eval").write_bytes(
        zstd_zip({path: json.dumps(each).encode() for path, each in members.items()})
    )
    saved("run.json", [header | {"samples": samples}])
    read = read_outputs(name)
    assert (read.sources, read.references, read.systems) == (SOURCES, [TARGETS], {"lab/small": OURS})
    assert (read.scores["match"].values, read.spans) == ({"lab/small": [0, 0.5, 1, 0]}, {"lab/small": CUT})
    assert "2 epochs" in read.notes[0]
    Path("cut.eval").write_bytes(Path("run.eval").read_bytes()[:900])
    with pytest.raises(InputError, match="damaged or incomplete"):
        read_outputs("cut.eval")


def test_lighteval_and_llama_factory_lose_the_template_around_each_source():
    details = [
        {
            "doc": {
                "id": str(row),
                "query": f"English: {s}\nGerman:",
                "choices": ["no", t],
                "gold_index": [1],
            },
            "model_response": {"text": [h], "logprobs": [-0.5]},
            "metric": {"em": int(h == t)},
        }
        for row, (s, t, h) in enumerate(ROWS)
    ]
    pq.write_table(pa.Table.from_pylist(details), "details.parquet")
    chat = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
    saved(
        "p.jsonl", [{"prompt": chat.format(s), "predict": h, "label": f"{t}<|im_end|>\n"} for s, t, h in ROWS]
    )
    for name, system in (("p.jsonl", "predict"), ("details.parquet", "model_response")):
        read = read_outputs(name)
        assert (read.sources, read.references, read.systems) == (SOURCES, [TARGETS], {system: OURS})
    assert read.scores["em"].values == {"model_response": [0, 0, 1, 0]}


def test_an_n_best_list_gives_the_first_of_each_number():
    lines = [f"{row} ||| {text} ||| F0= -1 ||| -0.5" for row in (0, 1, 3) for text in (OURS[row], "worse")]
    read = read_outputs(with_ids(), systems={"x": saved("best", lines)})
    assert read.systems == {"x": [*OURS[:2], "", OURS[3]]}


def test_squad_predictions_meet_nested_or_flat_questions():
    qas = [{"id": f"q{r}", "question": s, "answers": [{"text": t}]} for r, (s, t, _) in enumerate(ROWS)]
    nested = saved("dev.json", [{"data": [{"title": "T", "paragraphs": [{"context": "C", "qas": qas}]}]}])
    flat = saved("dev.jsonl", [each | {"answers": {"text": [each["answers"][0]["text"]]}} for each in qas])
    answers = saved("predictions.json", [{f"q{row}": OURS[row] for row in (3, 1, 0, 2)}])
    for source in (nested, flat):
        read = read_outputs(source, systems={"x": answers})
        assert (read.sources, read.references, read.systems) == (SOURCES, [TARGETS], {"x": OURS})


def test_fairseqs_unknown_word_in_a_reference_matches_no_output():
    lines = ["S-0\ta b", "T-0\tx <<unk>>", "H-0\t-0.5\tx <unk>", "S-2\tc", "T-2\ty", "H-2\t-0.5\ty"]
    read = read_outputs(saved("run.log", lines))
    assert (read.references, read.systems) == ([["x UNKNOWN", None, "y"]], {"run": ["x <unk>", "", "y"]})
    assert any("--ref" in note for note in read.notes)


def two_systems(**columns):
    systems = {"a": saved("out/one.de", OURS), "b": saved("out/two.de", TARGETS)}
    return read_outputs(saved("s", SOURCES), systems=systems, columns=columns)


def test_comet_scores_find_their_systems_by_file_name_or_by_text():
    expected = {"a": [0.1, 0.11, 0.12, 0.13], "b": [0.2, 0.21, 0.22, 0.23]}
    files = {"two.de": 2, "one.de": 1}
    printed = [f"{file}\tSegment {row}\tscore: 0.{n}{row}" for row in range(4) for file, n in files.items()]
    printed = saved("printed", ["Seed set to 1", *printed, "one.de\tscore: 0.1"])
    assert two_systems(comet=printed).scores["comet"].values == expected
    error = {"text": "Boot", "severity": "critical", "start": 12, "end": 16}
    written = {
        name: [
            {"src": s, "mt": h, "COMET": n} for s, h, n in zip(SOURCES, texts, expected[system], strict=True)
        ]
        for name, system, texts in (("q", "b", TARGETS), ("p", "a", OURS))
    }
    written["p"][1]["errors"] = [error]
    read = two_systems(kiwi=saved("written.json", [written]))
    assert read.scores["kiwi"].values == expected
    assert read.spans == {
        "a": [Span(row=1, origin="xcomet", category="error", severity="critical", start=12, end=16)]
    }
    with pytest.raises(InputError, match="unclear which system"):
        two_systems(comet=saved("other", [f"mt.txt\tSegment {row}\tscore: 0.5" for row in range(4)]))
    assert two_systems(**{"comet:b": "other"}).scores["comet"].values == {"b": [0.5] * 4}


def test_a_metricx_prediction_is_a_penalty_and_no_system():
    records = [{"source": s, "hypothesis": h, "reference": t, "prediction": 2.5} for s, t, h in ROWS]
    alone = read_outputs(saved("m.jsonl", records))
    assert (alone.systems, alone.scores["metricx"].lower_is_better) == ({"hypothesis": OURS}, True)
    ratings = two_systems(mx="m.jsonl").scores["mx"]
    assert (ratings.values, ratings.lower_is_better) == ({"a": [2.5] * 4}, True)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("c.txt", ["COMET-22", "0.5", "1", "", "-0.25"]),
        ("c.csv", ["score", "0,5", "1", "NA", "-0,25"]),
        ("c.csv", ['"0,5"', "1", "None", '"-0,25"']),
        ("c.csv", ["id;value", "1;0,5", "2;1", "3;", "4;-0,25"]),
    ],
)
def test_a_file_of_scores_may_have_a_heading_and_decimal_commas(name, lines):
    assert two_systems(**{"comet:a": saved(name, lines)}).scores["comet"].values == {
        "a": [0.5, 1, None, -0.25]
    }


def test_a_docs_file_gives_domains_and_documents():
    docs = saved("en-de.docs", ["news\tbbc.1", "news\tbbc.1", "social\tpost 7", "news\tcnn.2"])
    assert two_systems(docs=docs).columns == {
        "domain": ["news", "news", "social", "news"],
        "document": ["bbc.1", "bbc.1", "post 7", "cnn.2"],
    }


def test_an_mqm_table_gives_weighted_scores_spans_and_references():
    rows = [
        ("sys", 1, "r1", "Ein <v>alter</v> Hund.", 'A "dog".', "Accuracy/Omission", "Major"),
        ("sys", 1, "r1", "Ein alter Hund.", 'A "dog"<v>.</v>', "Fluency/Punctuation", "Minor"),
        ("sys", 1, "r2", "Ein alter Hund.", 'A "dog".', "No-error", "No-error"),
        ("sys", 2, "r1", "Ja.", "<v>Moo.</v>", "Non-translation!", "Major"),
        ("sys", 2, "r1", "<v>Ja.</v>", "Moo.", "Source error", "Major"),
        ("refA", 1, "r1", "Ein alter Hund.", "An <v>old</v> dog.", "Style/Awkward", "Minor"),
    ]
    lines = ["system\tseg_id\trater\tsource\ttarget\tcategory\tseverity\tdoc"]
    read = read_outputs(saved("mqm.tsv", lines + ["\t".join(map(str, [*row, "d"])) for row in rows]))
    assert (read.systems, read.references) == ({"sys": ['A "dog".', "Moo."]}, [["An old dog.", None]])
    assert read.scores["mqm"].values == {"sys": pytest.approx([-5.1 / 2, -25])}
    assert not read.scores["mqm"].lower_is_better
    partly = read_outputs(
        saved("mqm.tsv", [Path("mqm.tsv").read_text(), "new\t2\tr1\tJa.\tYes.\t\tNo-error\td"])
    )
    assert (partly.sources, partly.notes[0]) == (["Ja."], "Left out 1 segment with no rating for new.")
    places = [(span.row, span.side, span.start, span.end, span.severity) for span in read.spans["sys"]]
    assert places == [
        (0, "source", 4, 9, "major"),
        (0, "output", 7, 8, "minor"),
        (1, "output", 0, 4, "critical"),
    ]


@pytest.mark.public_data
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("mqm-ted-zh-en", (529, 2, 13)),
        ("mqm-wmt21-en-de", (527, 3, 8)),
        ("mqm-wmt21-zh-en", (650, 1, 8)),
    ],
)
def test_the_rated_sets_are_whole(name, sizes):
    read = read_outputs(name)
    assert (len(read), len(read.references), len(read.systems)) == sizes
    assert all(all(texts) for texts in read.references)
    ratings = read.scores["mqm"].values
    assert ratings.keys() == read.systems.keys()
    assert all(score <= 0 for scores in ratings.values() for score in scores)


@pytest.mark.public_data
def test_our_weights_give_the_scores_that_wmt23_published(mirror):
    (path,) = (mirror / "mqm").glob("sxs_*.tar.gz")
    published = {}
    with tarfile.open(path) as archive:
        for line in archive.extractfile(archive.next()):
            if b'"MQM":' in line and line.startswith(b"ONLINE-B\t"):
                cells = line.split(b"\t")
                published[cells[3]] = -json.loads(cells[9])["segment"]["metrics"]["MQM"]
    read = read_outputs("mqm-wmt23-zh-en")
    assert (len(read), len(read.systems), all(read.references[0])) == (377, 10, True)
    assert sorted(read.scores["mqm"].values["ONLINE-B"]) == pytest.approx(sorted(published.values()))
