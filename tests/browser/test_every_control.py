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
# What the page says, which shows what it acts on. The words of charts, grids and text boxes depend on
# when they were drawn.
_TEXT = """app => {
    const copy = app.cloneNode(true);
    const changing = '.lems-chart, .lems-chart-tools, .stDataFrame, .stTextInput, style';
    copy.querySelectorAll(changing).forEach(each => each.remove());
    return copy.textContent;
}"""


class Walk:
    """Goes through every option of each switch and row of tabs, and so meets all of a page's controls."""

    def __init__(self, app, folder):
        self.app, self.page = app, app.page
        self.changed = {}  # each control as it was last seen
        self.typed = {"own-model": str(folder)}  # any other name would be looked for on the hub
        self.file = folder / "pairs.tsv"
        self.file.write_text("\n".join(map("\t".join, [("left", "right"), *list(PAIRS)[::5]])))

    def scenes(self):
        """Yields whenever other controls may be in view, with whether they are a menu's."""
        tried, opened = set(), set()
        while True:
            yield False
            for menu in self.page.locator(_MENUS).filter(visible=True).all():
                # Each box of files has its own menu, under one label.
                files = [
                    key for key, each in self.page.evaluate(_CONTROLS).items() if each["kind"] == "files"
                ]
                if (label := (menu.locator("p").inner_text(), *files[:1])) not in opened:
                    opened.add(label)
                    menu.click()
                    expect(self.page.get_by_test_id("stPopoverBody").locator("label").first).to_be_visible()
                    self.app.settle()
                    yield True
                    assert menu.get_attribute("aria-expanded") == "true"
                    menu.click()
                    self.app.settle()
            if not self.try_another_option(tried):
                return

    def controls(self):
        while (folded := self.page.locator(_FOLDED)).count():
            folded.first.evaluate("summary => summary.click()")
            self.app.settle()
        return self.page.evaluate(_CONTROLS)

    def change_new_controls(self, in_menu):
        """A switch is left to `scenes`, unless it is in a menu."""
        while new := [
            (key, control)
            for key, control in self.controls().items()
            if key not in self.changed and (control["kind"] != "switch" or (in_menu and self.in_menu(key)))
        ]:
            # Text boxes are filled in without waiting for the page, as a quick typist would.
            batch = (
                [each for each in new if each[1]["kind"] == "text"]
                if new[0][1]["kind"] == "text"
                else new[:1]
            )
            self.changed |= batch
            batch = [(key, control) for key, control in batch if self.change(key, **control)]
            self.app.settle()
            now = self.page.evaluate(_CONTROLS)
            assert [key for key, control in batch if now.get(key) == control] == []
            self.changed |= {key: now[key] for key in now.keys() & self.changed.keys()}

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

    def try_another_option(self, tried):
        """Of the last switch that has one left, since that may go when an earlier one changes."""
        switches = {key: each["state"] for key, each in self.controls().items() if each["kind"] == "switch"}
        tried |= {(key, state.index(True)) for key, state in switches.items()}
        for key, state in reversed(switches.items()):
            for at in range(len(state)):
                if (key, at) not in tried:
                    self.app.keyed(key).locator("[role=radio], [role=tab]").nth(at).click()
                    self.app.settle()
                    assert self.page.evaluate(_CONTROLS)[key]["state"][at]
                    return True
        return False

    def snapshot(self):
        return self.controls(), self.page.get_by_test_id("stAppViewContainer").evaluate(_TEXT)


@pytest.mark.parametrize("title", PAGES)
def test_a_choice_outlasts_its_menu_another_page_and_a_reload(app, title, tmp_path):
    app.open(Path(PAGES[title][0]).stem.partition("_")[2])
    walk = Walk(app, tmp_path)
    for in_menu in walk.scenes():
        walk.change_new_controls(in_menu)
    before, unseen = walk.snapshot(), dict(walk.changed)
    assert unseen

    app.visit(title)  # one more action, with the menus closed
    app.visit("Train" if title == "Runs" else "Runs")
    app.reload()
    app.visit(title)
    assert walk.snapshot() == before
    app.reload()
    assert walk.snapshot() == before

    for _ in walk.scenes():
        for key, control in walk.controls().items():
            assert unseen.pop(key, control) == control, key
        if not unseen:
            break
    assert not unseen
