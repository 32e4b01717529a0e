"""Widgets and session state that the pages share. Each folder holds one page's own parts."""

import os

# The app, its jobs and the browser share the cores. If torch's threads spin while they wait for each other,
# one busy core makes a sentence ten times as slow. It is read once, when torch is loaded.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
