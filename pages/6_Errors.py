"""Errors: where does a system fail, in what way, and where does it differ from another?"""

from lems_app.ui.errors.controls import choose_comparison
from lems_app.ui.errors.sections import sections_of
from lems_app.ui.groups import show_groups
from lems_app.ui.inputs import Tabs
from lems_app.ui.shell import guarded, page

with page("Errors", "Where does a system fail, in what way, and is that more than chance?") as store:
    view = choose_comparison(store)
    show_groups(view.run)
    sections = sections_of(view)
    with Tabs(list(sections), key="errors-tab").opened() as tab, guarded():
        sections[tab](view)
