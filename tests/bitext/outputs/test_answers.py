import pytest

from bitext.outputs import Span, SystemOutputs


@pytest.mark.parametrize(
    "written",
    [
        "<think>\nHm.\n</think>\n\nEin Hund.",
        r"<think>Hm.\n</think>\n\nEin Hund.",
        "The user wants German.</think> Ein Hund.",
        "<thinking>a <thinking> b</thinking><answer> Ein Hund. </answer><|im_end|>",
        "[THINK]Hm.[/THINK]Ein Hund.</s>",
        "<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>Ein Hund.<|return|>",
        "<pad> Ein Hund.</s> <pad><pad>",
        "</s><s>Ein Hund.</s>",
        "</s>deu_Latn Ein Hund.</s>",
        "<|im_start|>assistant\nEin Hund.<|im_end|>\n<|endoftext|>",
        "[CLS] Ein Hund. [SEP] [PAD]",
        "<bos>Ein Hund.<end_of_turn><eos>",
    ],
)
def test_only_the_answer_is_scored_unless_verbatim(written):
    lists = ["A dog.", "Yes."], {"x": [written, "Ja."]}, [["Ein Hund.", "Ja."]]
    outputs = SystemOutputs.of(*lists)
    assert (outputs.systems, outputs.raw) == ({"x": ["Ein Hund.", "Ja."]}, {"x": {0: written}})
    assert outputs.notes and all("out of 1 output of x" in note for note in outputs.notes)
    kept = SystemOutputs.of(*lists, verbatim=True)
    assert (kept.systems, kept.raw, kept.notes) == (lists[1], {}, [])


@pytest.mark.parametrize(
    ("text", "reference"),
    [
        ("Jetzt <s>10 Euro</s>", "Nun 10 Euro"),
        ("<s>Alt</s>", "<s>Früher</s>"),
        ("Schreibe <think> davor.", "Setze <think> davor."),
        ("Ein <unk>", "Ein Hund"),
        ("Das Zeichen </s> beendet ihn.", "Es beendet ihn."),
        ("<b>Hund</b>", "Hund"),
    ],
)
def test_markup_and_tags_that_belong_to_the_text_stay(text, reference):
    outputs = SystemOutputs.of(["a", "b", "c"], {"x": [text, "Ja.", "Nein."]}, [[reference, "Ja.", "Nein."]])
    assert (outputs.systems["x"][0], outputs.references[0][0], outputs.notes) == (text, reference, [])


def test_reasoning_that_never_ends_leaves_no_answer_and_counts_as_cut_off():
    outputs = SystemOutputs.of(["A dog."], {"x": ["<think>" + "Hm. " * 50_000]})
    assert outputs.systems == {"x": [""]}
    assert outputs.spans == {"x": [Span(row=0, origin="log", category="cut_off")]}
