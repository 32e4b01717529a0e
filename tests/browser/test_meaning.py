import pytest
from playwright.sync_api import expect

from tests.tiny_judge import tiny_judge
from tests.word_for_word import made_up_test_set

pytestmark = pytest.mark.browser


def test_train_says_what_an_encoder_and_a_judge_will_take(app, finish, tmp_path):
    data, page = made_up_test_set(), app.page
    rows = [
        f"{source}\twrong {text}" for source, text in zip(data.sources, data.systems["good"], strict=True)
    ]
    (path := tmp_path / "judged.tsv").write_text("\n".join(["source\tprediction", *rows]))
    app.open("Train")
    page.get_by_role("radio", name="A system's outputs").click()
    app.upload("outputs-source", [path])
    estimate, start = page.get_by_text("on the CPU"), app.keyed("start").get_by_role("button")
    without_encoder = estimate.inner_text()
    app.keyed("outputs-encoder").locator("label").first.click()
    expect(estimate).not_to_have_text(without_encoder)
    app.keyed("outputs-encoder").locator("label").first.click()
    app.keyed("outputs-judge").locator("label").first.click()
    expect(start).to_be_disabled()
    with tiny_judge() as judge:
        app.type("judge-url", judge.url)
        app.type("judge-model", "tiny")
        expect(page.get_by_text("sends 40 requests to http")).to_be_visible()
        app.settle()
        assert not judge.requests
        start.click()
        [scores] = finish("evaluation").details["systems"].values()
    assert scores["judge"] == -5 and len(judge.requests) == 40
