"""Corpora as they are published: translation formats, test sets, archives, chats, several references."""

import io
import json
import zipfile

import pandas as pd
import pytest

from bitext import InputError
from bitext.readers import ReadOptions, limits, read_corpus

PAIRS = [
    ("Fish & chips, please.", "Fisch & Pommes, bitte."),
    ("The ferry is late.", "Die Fähre kommt spät."),
    ("Close the red gate.", "Schließ das rote Tor."),
]
ESCAPED = [[side.replace("&", "&amp;") for side in pair] for pair in PAIRS]
ENGLISH, GERMAN = ("".join(line + "\n" for line in side) for side in zip(*PAIRS, strict=True))


def each(template, pairs=ESCAPED):
    return "".join(template.format(s=s, t=t, n=n) + "\n" for n, (s, t) in enumerate(pairs, 1))


def records(make):
    return "".join(json.dumps(make(*pair)) + "\n" for pair in PAIRS)


def turns(*texts, speakers=("user", "assistant"), keys=("role", "content")):
    return [dict(zip(keys, [speakers[at % 2], text], strict=True)) for at, text in enumerate(texts)]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", method) as file:
        for name, content in files.items():
            file.writestr(name, content)
    return archive.getvalue()


def tmx(units, doctype=""):
    return f'<?xml version="1.0"?>\n{doctype}<tmx><header srclang="EN-us"/><body>\n{units}</body></tmx>'


def xliff(units, version="1.2"):
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:{version}"><file>\n{units}</file></xliff>'


UNIT = '<tu><tuv xml:lang="de"><seg>{t}</seg></tuv><tuv lang="en-US"><seg>{s}</seg></tuv></tu>'
PO_HEADER = '# A comment\nmsgid ""\nmsgstr "Content-Type: text/plain; charset=ISO-8859-1\\n"\n\n'
FORMS = {
    "a.tmx": tmx(each(UNIT), '<!DOCTYPE tmx SYSTEM "tmx14.dtd">'),
    "1.xlf": xliff(
        each(
            "<trans-unit><source>{s}</source><alt-trans><target>x</target></alt-trans><target>{t}</target></trans-unit>"
        )
    ),
    "2.xlf": xliff(
        f"<unit>{each('<segment><source>{s}</source><target>{t}</target></segment>')}</unit>", "2.0"
    ),
    "a.po": PO_HEADER + each('#: a.c:{n}\nmsgid ""\n"{s}"\nmsgstr "{t}"\n', PAIRS),
    "wmt.xml": "<dataset>"
    + each('<doc id="{n}"><src><seg id="1">{s}</seg></src><ref><seg id="1">{t}</seg></ref></doc>')
    + "</dataset>",
    "scores.tsv": each("1.0{n}\t{s}\t{t}", PAIRS),
    "margins.tsv": "margin\tleft\tright\n" + each("1.0{n}\t{s}\t{t}", PAIRS),
    "addresses.tsv": each("http://a.example/{n}\twww.b.example/{n}\t{s}\t{t}\t0.{n}", PAIRS),
    "ids.tsv": each("{n}7\t{s}\tde_{n}\t{t}", PAIRS).replace("27", "9"),
    "codes.tsv": each("eng\tdeu\t{s}\t{t}", PAIRS),
    "messages.jsonl": records(
        lambda s, t: {"messages": [{"role": "system", "content": "Go."}, *turns(s, t)]}
    ),
    "parts.jsonl": records(lambda *pair: {"messages": turns(*([{"type": "text", "text": x}] for x in pair))}),
    "share.jsonl": records(
        lambda *pair: {
            "id": "x",
            "conversations": turns(*pair, speakers=("human", "gpt"), keys=("from", "value")),
        }
    ),
    "bare.jsonl": records(turns),
    "long.json": json.dumps({"messages": turns(*(side for pair in PAIRS for side in pair))}),
    "chats.csv": pd.DataFrame({"id": range(3), "messages": [turns(*pair) for pair in PAIRS]}).to_csv(
        index=False
    ),
    "chosen.jsonl": records(lambda s, t: {"prompt": turns(s), "completion": turns(s, t)}),
    "alpaca.jsonl": records(lambda s, t: {"output": t, "input": "", "instruction": s}),
    "task.jsonl": records(lambda s, t: {"instruction": "Translate.", "input": s, "output": t}),
    "nested.jsonl": records(lambda s, t: {"phase": 2, "question": s, "sql": {"conds": [[1]], "written": t}}),
    "tokens.jsonl": records(lambda s, t: {"source": s.split(), "target": t.split()}),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("windows", [False, True])
def test_each_form_gives_its_pairs(read, name, windows):
    text = "\ufeff" + FORMS[name].replace("\n", "\r\n") if windows else FORMS[name]
    corpus = read(name, text).corpus
    assert list(corpus) == PAIRS and len(corpus.references) == 1


def test_formatting_codes_go_but_their_words_and_placeholders_stay(read):
    marked = "<bpt>&lt;b></bpt>Hi<ept>&lt;/b></ept> <ph>%s</ph>,<ph>&lt;br></ph>come <hi>in</hi> <ph/>."
    assert read("a.tmx", tmx(UNIT.format(s=marked, t="x"))).corpus.sources == ["Hi %s, come in."]


def test_any_two_languages_of_a_memory_can_be_chosen(read):
    text = tmx(each(UNIT.replace("</tu>", '<tuv xml:lang="fr"><seg>{n}</seg></tuv></tu>')))
    assert list(read("a.tmx", text).corpus) == PAIRS
    assert list(read("a.tmx", text, source="fr", target="de").corpus)[1] == ("2", PAIRS[1][1])


def test_xliff_pairs_marked_sentences_and_skips_what_is_still_to_do(read):
    one, two = (each(f'<mrk mtype="seg" mid="{{n}}">{{{side}}}</mrk>') for side in "st")
    units = (
        f"<trans-unit><source>All.</source><seg-source>{one}</seg-source><target>{two}</target></trans-unit>"
    )
    units += '\n<trans-unit><source>Undo</source><target state="new">Undo</target></trans-unit>'
    reading = read("a.sdlxliff", xliff(units))
    assert list(reading.corpus) == PAIRS and [skipped.line for skipped in reading.skipped] == [9]


@pytest.mark.parametrize(
    ("unit", "states"),
    [
        ('<trans-unit><source>{}</source><target state="{}">{}</target></trans-unit>', ["new", "final"]),
        (
            '<trans-unit><source>{}</source><target state="{}">{}</target></trans-unit>',
            ["needs-translation", ""],
        ),
        (
            '<unit><segment state="{1}"><source>{0}</source><target>{2}</target></segment></unit>',
            ["initial", ""],
        ),
    ],
)
def test_xliff_skips_a_target_that_is_still_to_do_whatever_it_says(read, unit, states):
    units = unit.format("Save all", states[0], "Speichern") + unit.format("Open", states[1], "Öffnen")
    reading = read("a.xlf", xliff(units.replace(' state=""', "")))
    assert list(reading.corpus) == [("Open", "Öffnen")]
    assert reading.remarks == ["Left out 1 target marked as not translated."]


def test_xliff_never_mixes_target_languages(read):
    def file(language, pairs):
        units = each("<trans-unit><source>{s}</source><target>{t}</target></trans-unit>", pairs)
        return f'<file source-language="en" target-language="{language}"><body>{units}</body></file>'

    german, french = (
        [("Open", "Öffnen"), ("Open", "Offen"), ("No", "Nein")],
        [("Open", "Ouvrir"), ("Yes", "Oui")],
    )
    text = f"<xliff>{file('fr', french)}{file('de-DE', german[:2])}{file('de_de', german[2:])}</xliff>"
    reading = read("a.xlf", text)
    assert list(reading.corpus) == german and "--target" in reading.remarks[0]
    assert list(read("a.xlf", text, target="fr").corpus) == french


ARABIC = "nplurals=6; plural=n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5;"


@pytest.mark.parametrize(
    ("header", "forms", "taken"),
    [
        (f"Plural-Forms: {ARABIC}", 6, [1, 3]),
        ("Language: ar", 6, [1, 3]),
        ("Language: ru-RU\\nPlural-Forms: nplurals=INTEGER; plural=EXPRESSION;", 3, [0, 2]),
        ("Language: de\\nPlural-Forms: nplurals=2; plural=(n == 1);", 2, [1, 0]),
        ("Language: ja", 1, [0, 0]),
        ("Language: unknown", 3, []),
        ("Plural-Forms: nplurals=3; plural=n/0;", 3, []),
    ],
)
def test_po_takes_the_singular_and_the_plural_by_its_rule(read, header, forms, taken):
    message = 'msgid "A file"\nmsgid_plural "Files"\n' + "".join(f'msgstr[{n}] "{n}"\n' for n in range(forms))
    reading = read("a.po", f'msgid ""\nmsgstr "{header}\\n"\n\nmsgid "a"\nmsgstr "b"\n\n{message}')
    assert list(reading.corpus)[1:] == list(zip(["A file", "Files"], map(str, taken), strict=False))
    assert ["Plural-Forms" in skipped.reason for skipped in reading.skipped] == ([] if taken else [True])


def test_po_gives_plurals_and_skips_fuzzy_untranslated_and_obsolete_entries(read):
    entries = [
        'msgctxt "disk"\nmsgid "A \\"file\\""\nmsgid_plural "Files"\nmsgstr[0] "Datei"\nmsgstr[1] "Dateien"',
        '#~ msgid "Old"\n#~ msgstr "Alt"',
        '#, fuzzy\nmsgid "Open"\nmsgstr "Offen"',
        'msgid "Later"\nmsgstr ""',
    ]
    reading = read("a.po", PO_HEADER + "\r\n\n".join(entries))
    assert list(reading.corpus) == [('A "file"', "Datei"), ("Files", "Dateien")]
    assert reading.corpus.columns == {"context": ["disk"] * 2}
    assert [(skipped.line, skipped.reason[:5]) for skipped in reading.skipped] == [
        (15, "fuzzy"),
        (18, "no ta"),
    ]


@pytest.mark.parametrize("wrap", ["{}", '<?xml version="1.0"?>\n<mteval>\n{}\n</mteval>'])
def test_test_sets_meet_by_segment(write, wrap):
    def document(side):
        return (
            f'<DOC docid="d">\n<talkid>4</talkid>\n{each(f"<seg id={{n}}> {{{side}}} </seg>", PAIRS)}</DOC>'
        )

    other = '<doc docid="d"><seg id="2">Spät.</seg></doc>'
    source = write("a.sgm", wrap.format(f"<srcset>{document('s')}</srcset>"))
    corpus = read_corpus(
        [source, write("b.sgm", wrap.format(f"<refset>{document('t')}{other}</refset>"))]
    ).corpus
    assert list(corpus) == PAIRS and corpus.references[1] == ["", "Spät.", ""]
    assert list(read_corpus([source, write("b.txt", GERMAN)]).corpus) == PAIRS
    with pytest.raises(InputError, match="only one side"):
        read_corpus([source])


def test_lines_about_a_talk_and_ids_before_each_sentence_are_no_part_of_a_pair(write):
    talk = '<doc docid="1">\n<url>http://a.example</url>\n<talkid>1</talkid>\n<title>A talk</title>\n'
    assert list(read_corpus([write("a", talk + ENGLISH), write("b", talk + GERMAN)]).corpus) == PAIRS
    numbered = [write(side, each(f"SNT.{{n}}\t{{{side}}}", PAIRS)) for side in "st"]
    assert list(read_corpus(numbered).corpus) == PAIRS


def test_a_zip_gives_its_two_sides_or_its_one_table(read):
    beside = {"README": "x", "LICENSE": "x", "B.en-de.ids": "x", "B.en-de.xml": "x", "__MACOSX/._B": "x"}
    content = zipped({"B.en-de.de": GERMAN, "B.en-de.en": ENGLISH} | beside)
    assert list(read("en-de.txt.zip", content).corpus) == PAIRS
    assert read("en-de.txt.zip", content, source="de").corpus.targets == ENGLISH.splitlines()
    assert list(read("a.zip", zipped({"_about.txt": "x", "in/a.tmx": FORMS["a.tmx"]})).corpus) == PAIRS


def test_a_word_list_is_divided_at_its_first_space(read):
    assert list(read("a.txt", "in en\nit es\n1,5 1.5\n").corpus) == [
        ("in", "en"),
        ("it", "es"),
        ("1,5", "1.5"),
    ]
    assert read("a.txt", "cat  K AE T\nox AA K S\n", delimiter="space").corpus.targets == ["K AE T", "AA K S"]


def test_an_instruction_takes_its_input_where_only_some_have_one(read):
    text = records(lambda s, t: {"instruction": s, "input": "now" * ("red" in s), "output": t})
    assert read("a.jsonl", text).corpus.sources == [PAIRS[0][0], PAIRS[1][0], PAIRS[2][0] + "\nnow"]


def test_a_list_that_is_a_structure_is_not_taken_for_sentences(read):
    text = records(lambda s, t: {"question": s, "conditions": [[0, 2, "x"]]})
    assert read("a.jsonl", text).corpus.targets == ['[[0, 2, "x"]]'] * 3


SEVERAL = [["Ganz gut.", "Recht gut.", "Gut so."], ["", "Nie mehr.", ""], ["Bis bald.", "", "Bis dann."]]


@pytest.mark.parametrize(
    "names",
    [
        "ref1 ref2 ref3",
        "target target_2 target_3",
        "de.0 de.1 de.2",
        "refA refB refC",
        "target ref2 ref3",
        "refs",
    ],
)
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_several_references_come_from_columns_or_a_list(read, names, form):
    frame = (
        pd.DataFrame({"refs": SEVERAL}) if names == "refs" else pd.DataFrame(SEVERAL, columns=names.split())
    )
    frame = frame.assign(source=["Quite good.", "Never again.", "See you."], ref_id=["a", "b", "c"]).iloc[
        :, ::-1
    ]
    text = frame.to_csv(index=False) if form == "csv" else frame.to_json(orient="records", lines=True)
    assert read(f"a.{form}", text).corpus.references == [
        ["Ganz gut.", "Nie mehr.", "Bis bald."],
        ["Recht gut.", "", "Bis dann."],
        ["Gut so.", "", ""],
    ]


def test_a_chosen_target_and_other_systems_outputs_bring_no_references(read):
    rows = each("{s}\t{t}\tOr so.", PAIRS)
    assert read("a.tsv", "src\tref1\tref2\n" + rows, target="ref2").corpus.references == [["Or so."] * 3]
    assert len(read("a.tsv", "input\toutput1\toutput2\n" + rows).corpus.references) == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.tmx",
            tmx(UNIT.format(s="&a;", t="x"), '<!DOCTYPE tmx [<!ENTITY a "b">]>'),
            "line 2: declares an XML",
        ),
        ("a.tmx", tmx(each(UNIT, PAIRS)), "line 3: not valid XML"),
        ("a.tmx", tmx(each(UNIT)).encode("utf-16"), "not UTF-8"),
        ("a.tmx", tmx(""), "no rows"),
        ("a.po", PO_HEADER + 'msgid "a"\nmsgstr "b"\nstray\n', "not a valid PO file .* line 7"),
        ("a.xml", "<?xml version='1.0'?>\n<corpus>\n<s>a, b</s>\n</corpus>", r"unknown kind \(<corpus>\)"),
        ("a.ts", '<?xml version="1.0"?>\n<!DOCTYPE TS>\n<TS version="2.1">\n', "Qt Linguist"),
        ("a.tsv", "<!DOCTYPE html>\n<html>\n<p>a\tb</p>", "a web page"),
        ("a.srt", "1\r\n00:00:01,000 --> 00:00:02,000\r\nHello.\r\n", "subtitles"),
        ("a.conllu", "# text = Go\n1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\n", "CoNLL-U"),
        ("a.m2", "S He go .\nA 1 2|||R:VERB|||goes|||REQUIRED|||-NONE-|||0\n", "M2"),
        ("a.yml", "en:\n  hello: Hello\n", "is YAML"),
        ("a.tar", b"a.tsv".ljust(257, b"\0") + b"ustar\0", "tar archive"),
        ("a.ods", zipped({"content.xml": "x", "META-INF/manifest.xml": "x"}), "OpenDocument"),
        ("a.zip", zipped(dict.fromkeys(["a.en", "a.de", "b.en"], "x")), "3 files of data .a.en, a.de, b.en"),
        ("a.zip", zipped({"a.tsv": "a\tb"})[:-9], "incomplete zip"),
        ("a.zip", zipped({"a.tsv": "a\tb"}, zipfile.ZIP_BZIP2), "Unpack it"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "…",
)
def test_a_refusal_names_the_form_or_the_line(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_a_document_type_is_never_opened(read, write):
    definitions = write("own.dtd", '<!ENTITY word "opened">')
    text = tmx(UNIT.format(s="A &word;", t="x"), f'<!DOCTYPE tmx SYSTEM "{definitions.as_uri()}">')
    with pytest.raises(InputError, match="not valid XML"):
        read("a.tmx", text)


def test_archives_and_markup_have_the_usual_limits(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 5_000)
    with pytest.raises(InputError, match="once unpacked"):
        read("a.zip", zipped({"a.en": "x" * 3_000, "a.de": "x" * 3_000}))
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    for name in ("a.tmx", "1.xlf", "2.xlf", "a.po", "wmt.xml"):
        with pytest.raises(InputError, match="limit of 2 rows"):
            read(name, FORMS[name])


def test_either_of_two_files_may_be_the_source(write):
    paths = [write("a.en", ENGLISH), write("a.de", GERMAN)]
    assert read_corpus(paths, ReadOptions(source="de")).corpus.sources == GERMAN.splitlines()
