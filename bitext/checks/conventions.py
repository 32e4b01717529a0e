"""Ways of typing the same thing. A score counts each mismatch between them as an error."""

import regex

from bitext.splits import evenly

# For each convention, its styles: how a message names each, and what shows it.
CONVENTIONS = {
    convention: {style: regex.compile(pattern) for style, pattern in styles.items()}
    for convention, styles in {
        "apostrophes": {"straight ones (')": r"\p{L}'\p{L}", "curly ones (’)": r"\p{L}’ ?\p{L}"},
        "quotes": {
            'straight ones (")': '"',
            "curly ones (“ ”)": r"^[^„]*”",
            "low ones („ “)": "„",
            "angled ones (« »)": "[«»]",
        },
        "dashes": {
            "a hyphen (-)": r"\p{L} - \p{L}",
            "two hyphens (--)": r"\p{L} ?-- ?\p{L}",
            "an en dash (–)": r"\p{L} – \p{L}",
            "an em dash (—)": r"\p{L} ?—+ ?\p{L}",
        },
        "spacing after apostrophes": {
            "no space (l'eau)": r"\b\p{L}['’]\p{L}{3}",
            "a space (l' eau)": r"(?<!['’‘])\b\p{L}['’] \p{L}{3}",
        },
        "spacing before , and .": {"no space": r"\p{L}\p{M}*(?:, |\.$)", "a space": r"\S\s(?:, |\.$)"},
        "spacing before ? ! : and ;": {
            "no space": r"\p{L}\p{M}*[?!:;](?<!&\w+;)(?!\S)",
            "a space": r"\S\s[?!:;](?!\S)",
        },
        "widths of marks": {"wide ones (，)": r"\p{Han}[，？！：；]", "narrow ones (,)": r"\p{Han}[,?!:;]"},
        "case": {
            "a capital at the start": r"^\p{Lu}\S*+ \P{Ll}*+\p{Ll}",
            "only small letters": r"^\p{Ll}(?=\S*+ )\P{Lu}*+$",
            "only capitals": r"^\p{Lu}(?=\S*+ )[^\p{Ll}\p{Lo}]*+$",
        },
    }.items()
}
_SAMPLE = 2_000
_FEWEST, _LEAST_SHARE = 5, 0.1


def usual_style(convention: str, sentences: list[str]) -> str | None:
    """None where the sentences hardly show this convention."""
    counts = _counts(convention, sentences)
    return max(counts, key=counts.__getitem__) if sum(counts.values()) >= _FEWEST else None


def other_styles(convention: str, usual: str, sentences: list[str]) -> tuple[list[str], list[int]]:
    """The styles that are common beside the usual one, and the rows that have them."""
    counts = _counts(convention, sentences)
    least = max(_FEWEST, _LEAST_SHARE * sum(counts.values()))
    styles = [style for style, count in counts.items() if style != usual and count >= least]
    searches = [CONVENTIONS[convention][style].search for style in styles]
    return styles, sorted({row for search in searches for row, text in enumerate(sentences) if search(text)})


def _counts(convention: str, sentences: list[str]) -> dict[str, int]:
    sample = evenly(sentences, _SAMPLE)
    return {
        style: sum(bool(pattern.search(text)) for text in sample)
        for style, pattern in CONVENTIONS[convention].items()
    }
