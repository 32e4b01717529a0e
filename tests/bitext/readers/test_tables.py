"""Headers, columns, delimiters and quotes in text tables."""

import pytest

from bitext import InputError
from bitext.readers.reading import Skipped

PAIRS = [
    ("The gate is shut.", "Das Tor ist zu."),
    ("Yes, please, and soon.", "Ja, bitte."),
    ("We missed the last train.", "Wir haben den Zug verpasst."),
]


def table(header, row="{s}\t{t}"):
    rows = [row.format(s=source, t=target, n=number) for number, (source, target) in enumerate(PAIRS, 1)]
    return "\n".join([*filter(None, [header]), *rows]) + "\n"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{s}\t{t}"),
        ("", "{s}\t{t}\tCC-BY, by someone"),
        ("", "{n}\t{s}\t{t}"),
        ("", "{n}\t{s}\t9{n}\t{t}"),
        ("", "{s} ||| {t}"),
        (" TARGET \t Source ", "{t}\t{s}"),
        ("tgt_text\tid\tsrcText", "{t}\t{n}\t{s}"),
        ("outputs\tinputs\tsource", "{t}\t{s}\tweb"),
        ("source\ttarget\tsource_text\ttarget_text", "en\tde\t{s}\t{t}"),
        ("Target (German)\tSource (English)", "{t}\t{s}"),
        ("logical_form\tutterance", "{t}\t{s}"),
        ("translation\tnotes\ttext", "{t}\tnone\t{s}"),
        ("id\ten\tde", "a{n}\t{s}\t{t}"),
        ("No.\tEnglish\tDeutsch\tsource", "{n}\t{s}\t{t}\tweb"),
        ("domain\ten\tid", "news\t{s}\t{t}"),
        ("En\tDe", "{s}\t{t}"),
        ("x\ty", "{s}\t{t}"),
        ("en-GB\ten-US", "{s}\t{t}"),
        ("eng_Latn\tdeu_Latn", "{s}\t{t}"),
        ("English\tTok Pisin", "{s}\t{t}"),
        ("sentence1\tsentence2", "{s}\t{t}"),
        ("pair\tleft\tright", "{n}\t{s}\t{t}"),
        ("\t0\t1", "{n}\t{s}\t{t}"),
        ('"source"\t"target"', '"{n}"\t"{s}"\t"{t}"'),
        ("source\ttarget", "{s}\t{t}\tunnamed"),
        ("source\ttarget\t", "{s}\t{t}\t"),
        ("My phrases\n\nsource\ttarget", "{s}\t{t}"),
        ("Exported by\tsomeone\nSource language\tEnglish\nEnglish\tGerman", "{s}\t{t}"),
        ("English\tGerman\nsource\ttarget", "{s}\t{t}"),
    ],
)
def test_the_sides_are_found(read, header, row):
    assert list(read("pairs.txt", table(header, row)).corpus) == PAIRS


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{s};{t}"),
        ("", '"{s}","{t}"'),
        ("", "{s}\t{t}"),
        ("source, target", '"{s}", "{t}"'),
        ("sep=;\nsource;target", "{s};{t}"),
        ("Phrases, English to German\nsource;target", "{s};{t}"),
        ("Phrases; first draft,\n,\nen,de", '"{s}","{t}"'),
    ],
)
def test_a_csv_delimiter_is_found(read, header, row):
    assert list(read("pairs.CSV", table(header, row)).corpus) == PAIRS


def test_a_rare_semicolon_does_not_outweigh_commas_that_divide_every_row(read):
    reading = read("a.csv", '"One, two, three",eins\n' * 8 + "a;b,c\n")
    assert len(reading.corpus) == 9


def test_semicolons_that_end_queries_do_not_divide_them(read):
    pairs = [("how many", "SELECT count(*) FROM t;"), ("all", "SELECT * FROM t;")]
    assert list(read("a.csv", "".join(f"{a},{b}\n" for a, b in pairs)).corpus) == pairs


@pytest.mark.parametrize(
    "first", ["No\tNein", "No.\tNein.", "Hi\tHallo", "English\tEnglisch", "Source?\tZiel?", "Word\tWort"]
)
def test_a_word_list_keeps_its_first_row_and_those_that_look_like_headers(read, first):
    reading = read("words.tsv", f"{first}\ndog\tHund\nit\tes\ninput\toutput\ncat\tKatze\n")
    assert len(reading.corpus) == 5 and not reading.skipped


@pytest.mark.parametrize(
    "first",
    ["i lost my key\tich verlor ihn", "say no\tsag nein", "he is out\ter ist weg", "Note\tNotiz", "It\tEs"],
)
def test_a_short_first_pair_above_sentences_is_not_a_header(read, first):
    assert len(read("a.tsv", table(first)).corpus) == 4


@pytest.mark.parametrize("text", ["a\tb\nc\td\n", "sentence 1\tphrase 1\nsentence 2\tphrase 2\n"])
def test_placeholder_pairs_are_not_a_header(read, text):
    assert len(read("a.tsv", text).corpus) == 2


def test_flags_choose_columns_by_name_or_number_and_the_rest_are_kept(read):
    text = table("en\tde\tfoo\tfoo", "{s}\t{t}\tx{n}\ty")
    swapped = [(target, source) for source, target in PAIRS]
    for options in ({"source": "DE"}, {"target": "en"}, {"source": "2", "target": 1}):
        assert list(read("a.tsv", text, **options).corpus) == swapped
    reading = read("a.tsv", text, target="foo")
    assert reading.corpus.targets == ["x1", "x2", "x3"] and list(reading.corpus.columns) == ["de", "foo (4)"]
    assert "Source: en. Target: foo. Also kept: de, foo (4)." in reading.notes()


def test_an_unknown_header_is_a_pair_until_a_flag_says_otherwise(read):
    text = table("links\trechts")
    assert len(read("a.tsv", text).corpus) == 4 and "--header" in read("a.tsv", text).notes()[-1]
    assert list(read("a.tsv", text, header=True).corpus) == PAIRS
    assert list(read("a.tsv", text, source="links", target="rechts").corpus) == PAIRS
    assert len(read("a.tsv", table("source\ttarget"), header=False).corpus) == 4
    assert list(read("a.txt", table("", "{s}|{t}"), delimiter="|").corpus) == PAIRS


def test_every_row_is_a_pair_or_is_reported_with_its_line(read):
    text = 'Title\nsource,target\n"a\nb",NA\n\nnull,\n,007\nWell, then,Na\nsource,target\n None , nan \n'
    reading = read("a.csv", text)
    assert list(reading.corpus) == [("a\nb", "NA"), ("None", "nan")]
    assert (reading.lines, reading.rows, reading.row_count) == ([3, 10], [0, 6], 7)
    assert [skipped.line for skipped in reading.skipped] == [1, 5, 6, 7, 8, 9]
    assert reading.skipped[2:4] == [Skipped(6, "no target"), Skipped(7, "no source")]
    assert "more than 2 cells" in reading.skipped[4].reason
    assert "Skipped 1 line (no target): line 6." in reading.notes()


def test_a_stray_tab_shifts_no_side_but_an_optional_column_is_kept(read):
    assert read("a.tsv", table("") * 4 + "one\ttwo\teins\n").skipped[0].line == 13
    reading = read("a.tsv", table("") + table("", "{s}\t{t}\tnote"))
    assert reading.corpus.columns == {"column 3": [""] * 3 + ["note"] * 3}


@pytest.mark.parametrize(
    ("lines", "sources"),
    [
        (['"Go on, he said', "Nobody moved.", 'We wait."'], None),
        (['"Stop!"', "She stopped.", "Yes, really."], None),
        (['"Yes, sir."', '"Fine," she said.'], None),
        (['"Press ""Save""."', '"Yes, sir."', "Plain."], ['Press "Save".', "Yes, sir.", "Plain."]),
        (['"Yes, sir."', "Plain."], ["Yes, sir.", "Plain."]),
        (['"""Stop!"""', 'A 13" screen', '"Go!"'], ['"Stop!"', 'A 13" screen', '"Go!"']),
        (['"one\ttwo"', "Plain.", "Plain."], ["one\ttwo", "Plain.", "Plain."]),
    ],
)
def test_tsv_quotes_are_text_unless_a_spreadsheet_added_them(read, lines, sources):
    reading = read("a.tsv", "".join(f"{line}\tTarget {n}.\n" for n, line in enumerate(lines)))
    assert reading.corpus.sources == (sources or lines)


def test_a_quoted_tsv_cell_may_span_lines_but_never_swallows_a_pair(read):
    reading = read("a.tsv", 'Dear guests\t"Liebe ""Gäste"",\n\nwillkommen."\nThanks\tDanke\n')
    assert reading.corpus.targets == ['Liebe "Gäste",\n\nwillkommen.', "Danke"] and reading.lines == [1, 4]
    for text in ('One\t"Eins\nTwo"\tZwei\n', '"One\tEins\n\nTwo"\tZwei\n', 'One\t"Eins\nTwo\tZwei"\n'):
        assert list(read("a.tsv", text).corpus) == [tuple(row.split("\t")) for row in text.split("\n") if row]


@pytest.mark.parametrize("sign", ["\t", ";"])
@pytest.mark.parametrize("header", ["", "en{0}de"])
def test_empty_last_columns_do_not_count_toward_the_limit(read, sign, header):
    text = table(header.format(sign), "{s}" + sign + "{t}").replace("\n", sign * 16_000 + "\n")
    assert list(read("a.csv", text).corpus) == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", 'source,target\na,b\n"Fine," she said.,Gut\n', {}, "line 3: a cell opens with a quote"),
        ("a.csv", 'source,target\na,b\n"Never closed,x\nc,d\n', {}, "line 3"),
        ("a.csv", "source,target\n", {}, "no rows of data"),
        ("a.csv", "source,target\na,\nb,\n", {}, "No line of a.csv has both"),
        ("a.csv", "source,domain\nA sentence.,news\n", {}, "--source and --target"),
        ("a.csv", "target\nA sentence.\n", {}, "two line-aligned files"),
        ("a.csv", "Target\nJa, bitte.\nDanke.\nGut.\n", {}, "no two columns"),
        ("a.en", "Yes, please.\nThe gate is shut.\nWell, then.\n", {}, "give both files"),
        ("a.tsv", " \n\n", {}, "is empty"),
        ("a.tsv", "a\tb\rc\td\re\tf\r", {}, "CR alone"),
        ("a.tsv", "en\tde\na\tb\n", {"source": "fr"}, "no column 'fr'. It has en, de"),
        ("a.tsv", "en\tde\na\tb\n", {"source": "en", "target": "1"}, "both en"),
        ("a.tsv", "a\tb\n", {"delimiter": "blank"}, "must be tab, comma"),
    ],
)
def test_a_refusal_names_its_cause(read, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read(name, content, **options)
