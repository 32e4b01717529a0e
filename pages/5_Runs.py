"""Runs: name, export, import and delete."""

from lems_app.ui.runs.listing import run_list
from lems_app.ui.shell import page

with page(
    "Runs", "Name, export, import and delete what you have made. The Errors page compares two."
) as store:
    run_list(store)
