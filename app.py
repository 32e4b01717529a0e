"""Home: type a sentence, and see what comes out, which filter handled it, and where it lands."""

from lems_app.ui.shell import choose, page

with page("Home", "Type a sentence to see its output, its filter and its place on the map.") as store:
    choose(store)
