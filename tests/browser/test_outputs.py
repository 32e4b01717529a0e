import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_train_shows_each_columns_role_and_analyses_what_was_chosen(app, finish, tmp_path):
    rows = [
        f"Go {n} km.\tGeh {n} km.\t<think>Hm.</think>Geh {n} km.\tGeh {n}.\t0.9\t{n}" for n in range(1, 6)
    ]
    (table := tmp_path / "two.tsv").write_text("\n".join(["source\tref\tmt_a\tmt_b\tcomet_a\tfaults", *rows]))
    app.open("Train")
    app.page.get_by_role("radio", name="A system's outputs").click()
    app.upload("outputs-source", [table])
    expect(app.page.get_by_text("Took reasoning out of 5 outputs of mt_a")).to_be_visible()
    expect(app.page.get_by_role("combobox", name="comet")).to_have_value("Score of mt_a")

    app.options(app.page.get_by_role("combobox", name="faults")).get_by_text("Score of mt_b").click()
    app.page.get_by_role("button", name="faults").click()
    expect(app.page.get_by_text("Lower is better for faults.")).to_be_visible()
    app.page.get_by_text("Score the text as it is").click()
    expect(app.page.get_by_text("Took reasoning out")).to_have_count(0)
    app.settle()
    app.keyed("start").get_by_role("button").click()

    scores = finish("evaluation").details["systems"]
    assert (scores["mt_a"]["exact"], scores["mt_b"]["faults"]) == (0, 3)
    assert "comet" in scores["mt_a"] and "comet" not in scores["mt_b"]
