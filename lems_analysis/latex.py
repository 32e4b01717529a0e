"""A table for a paper, in which any text stays text."""

import re
from collections.abc import Iterable

_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "≤": r"$\leq$"}
    | dict.fromkeys(map(chr, [*range(32), *range(127, 160)]), " ")
)


def latex_table(
    head: Iterable[object], rows: Iterable[Iterable[object]], alignment: str, caption: str
) -> str:
    """`alignment` has an l or an r for each column."""
    lines = [
        r"% Needs \usepackage{booktabs}; other scripts than Latin need XeLaTeX or LuaLaTeX.",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_cell(caption)}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _line(head),
        r"\midrule",
        *map(_line, rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _line(cells: Iterable[object]) -> str:
    line = " & ".join(map(_cell, cells)) + r" \\"
    # A first [ or * would be read as part of the line break before it.
    return "{}" * line.lstrip().startswith(("[", "*")) + line


def _cell(value: object) -> str:
    return re.sub(r"(?<![^\s(\[])-(?=\d)", "$-$", str(value).translate(_ESCAPES))
