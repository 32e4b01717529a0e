"""Widgets and session state that the pages share. Each folder holds one page's own parts."""
