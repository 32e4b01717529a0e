"""A table for a paper, in which any text stays text, and which compiles with any text."""

import re
import unicodedata
from collections.abc import Iterable

from bitext.marks import without_control_codes

_MATHS = {"≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty", "∈": "in", "⇒": "Rightarrow"}
_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$"}
    | {'"': r"\textquotedbl{}", "`": r"\textasciigrave{}"}
    | {sign: f"$\\{name}$" for sign, name in _MATHS.items()}
    | {"\t": " ", "\n": " ", "\r": " ", "\ufffd": "{[U+FFFD]}"}  # LuaLaTeX takes the last for a fault
)
_LIGATURE = re.compile(r"([-',])(?=\1)")  # TeX would join two of these into another sign
# What pdfLaTeX cannot set in a document that loads no packages.
_UNCOMMON = re.compile(r"[^ -~–—‘’“”…±×°·€À-ÏÑ-Ýß-ïñ-ýÿ]")
_PDFLATEX = r"""\ifdefined\Umathchar\else % Only for pdfLaTeX, which shows a sign that it lacks by its number.
\ifnum\pdfstrcmp{\encodingdefault}{OT1}=0 \renewcommand{\encodingdefault}{T1}\normalfont\fi
\def\lemsfallback#1#2{\ifcsname u8:\detokenize{#1}\endcsname\else
  \expandafter\def\csname u8:\detokenize{#1}\endcsname{{[U+#2]}}\fi}"""


def latex_table(
    head: Iterable[object], rows: Iterable[Iterable[object]], alignment: str, caption: str
) -> str:
    """`alignment` has an l or an r for each column."""
    body = [
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_cell(caption)}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        _line(head),
        r"\midrule",
        *map(_line, rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    lines = [
        r"% Needs \usepackage{booktabs}; other scripts than Latin need XeLaTeX or LuaLaTeX.",
        r"\begin{table}",
        *_font_setup("".join(body)),
        *body,
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _font_setup(body: str) -> list[str]:
    """It holds only inside the table, so the paper's preamble needs no change."""
    signs = sorted(set(_UNCOMMON.findall(body)))
    if not signs and r"\textquotedbl" not in body:
        return []
    return [_PDFLATEX, *(rf"\lemsfallback{{{sign}}}{{{ord(sign):04X}}}" for sign in signs), r"\fi"]


def _line(cells: Iterable[object]) -> str:
    line = " & ".join(map(_cell, cells)) + r" \\"
    # A first [ or * would be read as part of the line break before it.
    return "{}" + line if line.lstrip().startswith(("[", "*")) else line


def _cell(value: object) -> str:
    text = unicodedata.normalize("NFC", without_control_codes(str(value))).translate(_ESCAPES)
    return re.sub(r"(?<![^\s(\[])-(?=\d)", "$-$", _LIGATURE.sub(r"\1{}", text))
