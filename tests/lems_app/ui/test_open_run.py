from pathlib import Path

from streamlit.testing.v1 import AppTest

from lems_app.experiments.runs import Run


def test_home_asks_before_it_downloads_a_model(monkeypatch):
    opened = []
    monkeypatch.setattr(Run, "download", "maker/tiny (5 MB) from the Hugging Face hub")
    monkeypatch.setattr(Run, "model", property(opened.append))
    home = AppTest.from_file(str(Path(__file__).parents[3] / "app.py"), default_timeout=300).run()
    assert "5 MB" in home.info[0].value.replace("\\", "") and not opened and not home.text_input
    home.button(key="get-model").click().run()
    assert len(opened) == 1
