import pytest

from bitext import Corpus, Dataset
from fitting import Monitor
from tests.tiny import PAIRS, WORDS, tiny_request

pytestmark = pytest.mark.browser

HEBREW = dict(zip(WORDS, ["אדום", "ירוק", "כחול", "כדור", "קובייה", "חרוט"], strict=True))
# Where the first and the last character of an element's text are drawn.
ENDS = """element => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), nodes = [];
    while (walker.nextNode()) if (walker.currentNode.length) nodes.push(walker.currentNode);
    return [[nodes[0], 0], [nodes.at(-1), nodes.at(-1).length - 1]].map(([node, at]) => {
        const range = new Range();
        range.setStart(node, at), range.setEnd(node, at + 1);
        return range.getBoundingClientRect().x;
    });
}"""


def test_a_final_stop_stands_at_the_left_of_right_to_left_text(app, app_store):
    def hebrew(text):
        return " ".join(HEBREW[word] for word in text.lower().split()) + "."

    pairs = Corpus.of((hebrew(source), hebrew(target)) for source, target in PAIRS)
    dataset = Dataset(name="hebrew", train=pairs.take(range(100)), test=pairs.take(range(100, 120)))
    run = tiny_request(app_store, "hebrew", dataset, epochs=12).run(app_store, Monitor())
    try:
        app.open(run=run.id, sentence=pairs.sources[0])
        app.page.locator(".lems-output").wait_for()
        shown = app.page.locator(".lems-text:visible, .st-key-examples p:visible").filter(has_text="ו").all()
        assert len(shown) > 1
        for element in shown:
            first, last = element.evaluate(ENDS)
            assert last < first
        typed = app.keyed("sentence").locator("input")
        assert typed.evaluate("box => getComputedStyle(box).unicodeBidi") == "plaintext"
    finally:
        app_store.delete(run.id)
