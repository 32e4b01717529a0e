"""TMX translation memories: a column for each language."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bitext.readers.markup import check_count, elements, name_of, words_of
from bitext.readers.table import Table

LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def read_tmx(text: str, path: Path) -> Table:
    check_count(text, path, "tu")
    declared: list[str] = []
    languages: Counter[str] = Counter()

    def units() -> Iterator[tuple[int, dict[str, str]]]:
        for unit in elements(text, path, "tu", "header"):
            if name_of(unit) == "header":
                declared.append(language_code(unit.get("srclang", "")))
                continue
            cells: dict[str, str] = {}
            seen: Counter[str] = Counter()
            for variant in unit.iterchildren("{*}tuv"):
                code = language_code(variant.get(LANGUAGE) or variant.get("lang") or "unnamed")
                seen[code] += 1
                sentence = "".join(map(words_of, variant.iterchildren("{*}seg")))
                cells[code if seen[code] == 1 else f"{code} {seen[code]}"] = sentence
            languages.update(seen.keys())
            for about in unit.iterchildren("{*}prop"):
                cells.setdefault(about.get("type", "prop").removeprefix("x-"), about.text or "")
            yield unit.sourceline, cells

    table = Table(form="TMX").fill(units(), path)
    # A header may say `en-US` of units in `en`, or `*all*`.
    wanted = declared[0] if declared else ""
    ranked = [code for code, _ in languages.most_common()]
    ranked.sort(key=lambda code: (code != wanted, code.partition("-")[0] != wanted.partition("-")[0]))
    if ranked:
        table.source, *others = ranked
        others.sort(key=languages.__getitem__, reverse=True)
        table.references = [name for name in table.columns if name.split()[:1] == others[:1] != []]
        table.columns = {code: table.columns[code] for code in [table.source, *others]} | table.columns
        if others[1:]:
            table.remarks.append("It has more than two languages. Choose others with --source and --target.")
    return table


def language_code(language: str) -> str:
    """Tools write `EN-GB`, `en_gb` and `en-GB` for one language."""
    code, dash, region = language.strip().replace("_", "-").partition("-")
    return code.lower() + dash + region.upper()
