import ast

import pytest
from streamlit.testing.v1 import AppTest

from lems_app.bundled import BUNDLED

WIDGETS = """audio_input camera_input chat_input checkbox color_picker data_editor date_input datetime_input
feedback file_uploader form menu_button multiselect number_input pagination pills radio segmented_control
select_slider selectbox slider tabs text_area text_input time_input toggle""".split()  # noqa: SIM905
# Each of Streamlit's ways of holding a choice, and the modules that may use it.
ALLOWED = {widget: {"inputs"} for widget in WIDGETS} | {
    "popover": {"inputs", "downloads"},
    "session_state": {"inputs", "memory", "chart"},
}


def test_only_the_inputs_module_holds_a_choice_in_streamlit():
    """By any attribute of that name, since `column.slider` and `st.sidebar.slider` are widgets too."""
    scripts = [BUNDLED / "app.py", *BUNDLED.glob("pages/*.py"), *BUNDLED.glob("lems_app/ui/**/*.py")]
    used = [
        (node.attr, script.stem)
        for script in scripts
        for node in ast.walk(ast.parse(script.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in ALLOWED
    ]
    assert ("selectbox", "inputs") in used
    assert [(name, module) for name, module in used if module not in ALLOWED[name]] == []


def fruit_page():
    import streamlit as st

    from lems_app.ui.inputs import Select

    fruit = Select("Fruit", st.session_state["offered"], key="fruit", in_address=st.session_state["linked"])
    before = fruit.value
    assert not st.session_state["drawn"] or fruit.show() == before
    st.text(before)


@pytest.mark.parametrize("linked", [False, True])
def test_a_choice_outlasts_its_widget_and_gives_way_while_it_is_not_offered(linked):
    app = AppTest.from_function(fruit_page, default_timeout=60)

    def acted_on(drawn, offered):
        app.session_state["drawn"], app.session_state["offered"] = drawn, offered.split()
        app.session_state["linked"] = linked
        app.run()
        assert not app.exception
        assert [box.value for box in app.selectbox] == ([app.text[0].value] if drawn else [])
        return app.text[0].value

    assert acted_on(True, "fig pear") == "fig"
    app.selectbox(key="fruit").set_value("pear")
    assert acted_on(True, "fig pear") == "pear"
    assert ("fruit" in app.query_params) == linked
    assert [acted_on(False, "fig pear"), acted_on(False, "fig pear")] == ["pear", "pear"]
    assert [acted_on(False, "lime fig"), acted_on(True, "lime fig")] == ["lime", "lime"]
    assert acted_on(True, "fig pear") == "pear"


def test_an_address_that_is_out_of_date_undoes_no_choice_but_a_link_does():
    def page():
        from lems_app.ui.inputs import Text
        from lems_app.ui.memory import remember_tab

        remember_tab()
        Text("Fruit", key="fruit", in_address=True).show()

    app = AppTest.from_function(page, default_timeout=60)
    app.query_params["fruit"] = "fig"
    assert app.run().text_input[0].value == "fig"
    earlier = dict(app.query_params)
    app.text_input[0].set_value("pear").run()
    app.query_params = earlier
    assert app.run().text_input[0].value == "pear"
    app.query_params = {"fruit": "lime"}
    assert app.run().text_input[0].value == "lime"
