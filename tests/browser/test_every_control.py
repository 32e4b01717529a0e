"""Every control of every page keeps its value. The test finds the controls itself, so it covers new ones."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from lems_app.ui.shell import PAGES
from tests.tiny import PAIRS

pytestmark = pytest.mark.browser

# The key, the kind and the state of each control that can be used now, in the page's order.
_CONTROLS = r"""() => {
    const kinds = {
        text: '.stTextInput input, .stTextArea textarea',
        toggle: '.stCheckbox input',
        slider: '.stSlider input',
        select: '.stSelectbox input',
        multiselect: '.stMultiSelect input',
        switch: '[role=radio], [role=tab]',
        pills: '.stButtonGroup [aria-pressed]',
        files: 'input[type=file]',
    };
    const found = {};
    for (const input of document.querySelectorAll(Object.values(kinds).join())) {
        const box = input.closest('[class*=st-key-]');
        const kind = Object.keys(kinds).find(name => input.matches(kinds[name]));
        const owner = kind === 'files' ? box.parentElement.closest('[class*=st-key-]') : box;
        if (input.disabled || !box.checkVisibility()) continue;
        const control = found[owner.className.match(/st-key-(\S+)/)[1]] ??= {kind, state: []};
        const chosen = (input.ariaChecked ?? input.ariaSelected ?? input.ariaPressed) === 'true';
        const listed = owner.textContent;
        const states = {switch: chosen, pills: chosen, files: listed, multiselect: listed};
        states.toggle = input.checked;
        control.state.push(states[kind] ?? input.value);
    }
    return found;
}"""
_MENUS = "[class*=st-key-] > [data-testid=stPopover] button"  # a menu of downloads has no key
_FOLDED = "details:not([open]) > summary:visible"
# What the page says, which shows what it acts on. A chart's words depend on when it was drawn.
_TEXT = """app => {
    const copy = app.cloneNode(true);
    copy.querySelectorAll('.lems-chart, .lems-chart-tools, style').forEach(each => each.remove());
    return copy.textContent;
}"""


class Walk:
    """Sets every control that it meets, and tries every option of a switch or a row of tabs."""

    def __init__(self, app, title, folder):
        self.app, self.page, self.title = app, app.page, title
        self.changed, self.tried = set(), set()
        self.typed = {"own-model": str(folder)}  # any other name would be looked for on the hub
        self.file = folder / "pairs.tsv"
        self.file.write_text("\n".join(map("\t".join, [("left", "right"), *list(PAIRS)[::5]])))

    def run(self):
        self.app.open(Path(PAGES[self.title][0]).stem.partition("_")[2])
        while True:
            if self.change_new_controls():
                self.check(self.go_away_and_come_back)
            if not self.try_another_option():
                break
        self.check(self.go_away_and_come_back, self.app.reload)

    def controls(self):
        while (folded := self.page.locator(_FOLDED)).count():
            folded.first.evaluate("summary => summary.click()")
            self.app.settle()
        return self.page.evaluate(_CONTROLS)

    def each_menu(self):
        """Yields with each menu open in turn."""
        for button in self.page.locator(_MENUS).filter(visible=True).all():
            button.click()
            expect(self.page.get_by_test_id("stPopoverBody").locator("label").first).to_be_visible()
            self.app.settle()
            yield
            expect(button).to_have_attribute("aria-expanded", "true", timeout=1)
            button.click()
            self.app.settle()

    def change_new_controls(self):
        before = len(self.changed)
        self.change_those_in_view()
        for _ in self.each_menu():
            self.change_those_in_view(switches=True)
        return len(self.changed) > before

    def change_those_in_view(self, switches=False):
        while new := [
            (key, control)
            for key, control in self.controls().items()
            if key not in self.changed and (control["kind"] != "switch" or (switches and self.in_menu(key)))
        ]:
            # Text boxes are filled in without waiting for the page, as a quick typist would.
            batch = (
                [each for each in new if each[1]["kind"] == "text"]
                if new[0][1]["kind"] == "text"
                else new[:1]
            )
            self.changed |= {key for key, _ in batch}
            batch = [(key, control) for key, control in batch if self.change(key, **control)]
            self.app.settle()
            now = self.page.evaluate(_CONTROLS)
            assert [key for key, control in batch if now.get(key) == control] == []

    def in_menu(self, key):
        return self.page.get_by_test_id("stPopoverBody").locator(f".st-key-{key}").count()

    def change(self, key, kind, state):
        """Whether it had another value to take."""
        box = self.app.keyed(key)
        if kind == "text":
            box.locator("input, textarea").fill(self.typed.get(key, "2"))
            box.locator("input, textarea").blur()
        elif kind == "toggle":
            box.locator("label").first.click(position={"x": 5, "y": 10})
        elif kind == "slider":
            box.locator("input").first.press("ArrowRight")
        elif kind in ("pills", "switch"):
            box.locator("[aria-pressed], [aria-checked=false]").last.click()
        elif kind == "files":
            self.app.upload(key, self.file)
        else:
            options = self.app.options(box.locator("input"))
            others = [at for at, text in enumerate(options.all_inner_texts()) if text != state[0]]
            if options.count() and others and options.nth(others[-1]).get_attribute("data-key"):
                options.nth(others[-1]).click()
            elif kind == "multiselect":
                box.locator("input").fill("left")
                box.locator("input").press("Enter")
            self.page.keyboard.press("Tab")
            return bool(others)
        return True

    def try_another_option(self):
        """Of the last switch that has one left, since that may go when an earlier one changes."""
        switches = {key: each["state"] for key, each in self.controls().items() if each["kind"] == "switch"}
        self.tried |= {(key, state.index(True)) for key, state in switches.items()}
        for key, state in reversed(switches.items()):
            for at in range(len(state)):
                if (key, at) not in self.tried:
                    self.app.keyed(key).locator("[role=radio], [role=tab]").nth(at).click()
                    self.app.settle()
                    assert self.page.evaluate(_CONTROLS)[key]["state"][at]
                    return True
        return False

    def go_away_and_come_back(self):
        self.app.visit(self.title)  # one more action, with the menus closed
        self.app.visit("Train" if self.title == "Runs" else "Runs")
        self.app.reload()
        self.app.visit(self.title)

    def check(self, *actions):
        before = self.snapshot()
        for action in actions:
            action()
            assert self.snapshot() == before

    def snapshot(self):
        controls = self.controls()
        text = self.page.get_by_test_id("stAppViewContainer").evaluate(_TEXT)
        return controls, text, [self.page.evaluate(_CONTROLS) for _ in self.each_menu()]


@pytest.mark.parametrize("title", PAGES)
def test_a_choice_outlasts_its_menu_another_page_and_a_reload(app, title, tmp_path):
    walk = Walk(app, title, tmp_path)
    walk.run()
    assert walk.changed
