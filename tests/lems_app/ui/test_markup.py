import html
import re

import lxml.html
from hypothesis import given
from hypothesis import strategies as st

from lems_app.figures.markup import differences, table
from lems_app.figures.theme import plain
from lems_app.ui.markup import bold, field, percent

texts = st.text("ab <>&/\"'猫పైన", max_size=60)


@given(texts, texts)
def test_marking_differences_changes_no_character(text, other):
    marked = differences(text, other)
    assert html.unescape(re.sub(r"</?(span|mark)[^>]*>", "", marked)) == text.rstrip()


def test_marks_fall_on_changed_words_and_where_one_is_missing():
    assert re.findall("<mark>(.*?)</mark>", differences("a red dog runs", "a blue dog often runs")) == [
        "red",
        "",
    ]
    assert re.findall("<mark>(.*?)</mark>", differences("我爱猫", "我爱狗")) == ["猫"]


@given(texts)
def test_a_hover_is_wrapped_without_loss(text):
    lines = [html.unescape(line) for line in plain(text, 20).split("<br>")]
    assert max(map(len, lines)) <= 20
    assert "".join("".join(lines).split()) == "".join(text.split())


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]


@given(texts)
def test_text_in_a_table_stays_text(text):
    page = lxml.html.fromstring(field(text, table([text], [[text, bold(text)]])))
    assert page.text_content().replace(" ", "") == text.replace(" ", "") * 4
    assert [each.tag for each in page.iter()] == [
        "div",
        "div",
        "div",
        "table",
        "tr",
        "th",
        "tr",
        "td",
        "td",
        "b",
    ]
