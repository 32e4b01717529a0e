from bitext import pud

ROWS = """She PRON 2 nsubj|saw VERB 0 root|the DET 4 det|cat NOUN 2 obj|, PUNCT 8 punct|which PRON 8 nsubj|\
is AUX 8 cop|black ADJ 4 acl:relcl|, PUNCT 8 punct|at ADP 11 case|10_000 NUM 2 obl|. PUNCT 2 punct"""


def test_a_phrase_is_a_word_with_its_dependants(tmp_path):
    lines = ["# text = any", "1-2\tdu\t_\t_\t_\t_\t_\t_\t_\t_"]
    for number, (form, tag, head, relation) in enumerate(map(str.split, ROWS.split("|")), start=1):
        lines.append(f"{number}\t{form.replace('_', ' ')}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_")
    (path := tmp_path / "one.conllu").write_text("\n".join(lines) + "\n\n")
    corpus = pud.corpus_of([path, path])
    assert corpus.sources == ["she saw the cat , which is black , at 10000 ."]
    found = pud.read_phrases(corpus.columns["source phrases"][0])
    assert found == {(2, 8): "nominal", (5, 8): "clause", (9, 11): "prepositional"}
