"""The verdict on a filter that was added for a group, as pages and job cards show it."""

import streamlit as st

from lems_app.ui.text import literal

_LEADING = 4  # lines: the outcome, and the change inside, outside and overall


def show_verdict(lines: list[str], whole: bool = False) -> None:
    """Unless it is shown `whole`, what follows the figures is folded away."""
    outcome, *rest = map(literal, lines)
    shown, folded = (rest, []) if whole else (rest[: _LEADING - 1], rest[_LEADING - 1 :])
    st.markdown("\n- ".join([f":material/balance: **{outcome}**", *shown]))
    if folded:
        with st.expander("More on this verdict", type="compact"):
            st.markdown("\n".join(f"- {line}" for line in folded))
