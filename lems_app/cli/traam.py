"""`lems traam`: word links, biparse trees, and training the network."""

import sys
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bitext import Corpus, Dataset, InputError
from bitext.wording import counted, places
from fitting.settings import checked_values, setting_names
from lems_app.cli import options as shared
from lems_app.cli.jobs import JobRunner
from lems_app.cli.output import Json, print_json, print_settings, print_table, say, show
from traam_core import BiparserConfig, TRAAMConfig
from traam_core.config import PRESETS

if TYPE_CHECKING:
    from bitext.datasets import Links
    from bitext.readers import Reading, ReadOptions
    from traam_core import BracketingITG

app = typer.Typer(
    help="Align and biparse sentence pairs, and learn vectors for their phrases.", no_args_is_help=True
)

Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting. `lems traam settings` lists them."),
]
WordList = Annotated[
    list[str] | None,
    typer.Option(
        "--word-list", metavar="FILE", help="Known translations. Give it twice for two line-aligned files."
    ),
]
MaxWords = Annotated[
    int | None,
    typer.Option(help="Longest sentence that is parsed.", show_default=str(BiparserConfig.max_words)),
]
_EMPTY_LINES = "The line is empty for a row that was skipped or is too long."


@app.command(help=f"Print each pair's word links as i-j: 0-based, source first. {_EMPTY_LINES}")
@shared.reads_files
def align(
    data: shared.Data,
    gold: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Print scores against these links: i-j is sure, i?j possible."),
    ] = None,
    word_list: WordList = None,
    max_words: MaxWords = None,
    settings: Settings = None,
    as_json: Json = False,
    *,
    options: "ReadOptions",
) -> None:
    from bitext.datasets import load_pairs
    from traam_core.gold_links import alignment_scores

    config, read = _biparser(settings, max_words), load_pairs(data, options, say)
    reference = None if gold is None else _gold(gold, read, config)
    grammar, pairs = _learn(read, config, _word_list(data, word_list, options))
    if reference:
        pairs = {row: pair for row, pair in pairs.items() if row < len(reference)}
    found = dict(zip(pairs, grammar.align(pairs.values()), strict=True))
    links = [found.get(row) or [] for row in range(read.row_count)]
    if not reference and as_json:
        print_json({"links": links})
    elif not reference:
        _print_lines(" ".join(f"{i}-{j}" for i, j in row) for row in links)
    elif as_json:
        print_json(alignment_scores(links, reference) | {"pairs": len(reference)})
    else:
        scores = alignment_scores(links, reference).items()
        rows = [(name.replace("_", " "), f"{value:.1f}") for name, value in scores]
        print_table([f"On {counted(len(reference), 'gold pair')}", "Score"], rows)


@app.command(help=f"Print each pair's biparse tree, as `lems traam train` reads it. {_EMPTY_LINES}")
@shared.reads_files
def parse(
    data: shared.Data,
    word_list: WordList = None,
    max_words: MaxWords = None,
    settings: Settings = None,
    *,
    options: "ReadOptions",
) -> None:
    from bitext.datasets import load_pairs

    config, read = _biparser(settings, max_words), load_pairs(data, options, say)
    grammar, pairs = _learn(read, config, _word_list(data, word_list, options))
    trees = dict(zip(pairs, grammar.parse(pairs.values()), strict=True))
    _print_lines(str(trees.get(row, "")) for row in range(read.row_count))


@app.command()
@shared.reads_files
def train(
    data: shared.Data,
    preset: Annotated[str, typer.Option(help=f"One of {', '.join(PRESETS)}.")] = "default",
    seed: Annotated[
        int | None, typer.Option(help="Decides every random choice.", show_default=str(TRAAMConfig.seed))
    ] = None,
    word_list: WordList = None,
    max_words: MaxWords = None,
    settings: Settings = None,
    test: shared.Test = None,
    limit: shared.Limit = None,
    name: shared.Name = None,
    device: shared.Device = "auto",
    detach: shared.Detach = False,
    as_json: Json = False,
    *,
    options: "ReadOptions",
) -> None:
    """Biparse a corpus and train TRAAM on the trees. DATA may also be your own trees, one a line."""
    from lems_app.experiments.traam.request import TraamRequest
    from lems_app.store import Store

    chosen = shared.parse_settings(settings, seed=seed, max_words=max_words)
    biparser = BiparserConfig(
        **{key: chosen.pop(key) for key in setting_names(BiparserConfig) if key in chosen}
    )
    config = TRAAMConfig.preset(preset, **chosen)
    dataset, store = _dataset(data, test or (), options, limit), Store()
    words = _word_list(data, word_list, options)
    request = TraamRequest.of(
        store, dataset, config, biparser=biparser, word_list=words, device=device, name=name
    )
    manifest = JobRunner(detach, as_json).carry_out(store, request)
    details = manifest.details
    _note_units(details.get("tokens", ()))
    if details["too_long"]:
        say(_left_out(details["too_long"], biparser))
    if as_json:
        shown = ("metrics", "scored_on", "pairs", "too_long", "biconstituents", "inversion_rate")
        print_json({"run": manifest.id, "name": manifest.name} | {key: details[key] for key in shown})
        return
    scores = details["metrics"]
    print_table(
        ["On {pairs:,} {split} pairs".format(**details["scored_on"]), "Trained", "Untrained"],
        [
            (key.replace("_", " "), f"{value:.1f}", f"{scores[f'{key}_untrained']:.1f}")
            for key, value in scores.items()
            if not key.endswith("_untrained")
        ],
    )
    show(f"Stored as {manifest.name} ({manifest.id}). Explore it with `lems app`.")


@app.command()
def settings() -> None:
    """List the settings that --set can change."""
    print_settings(BiparserConfig, lambda name: name != "version")
    print_settings(TRAAMConfig)


def _dataset(data: list[str], test: Sequence[str], options: "ReadOptions", limit: int | None) -> Dataset:
    from bitext.datasets import load_dataset
    from bitext.readers.text import read_text
    from bitext.splits import sample
    from lems_app.experiments.traam.corpora import biparse_dataset, is_biparse_file

    if not is_biparse_file(data):
        return load_dataset(data, test=test, options=options, limit=limit, report=say)
    if test:
        raise InputError("--test goes with sentence pairs. From a file of biparses, a tenth is held out.")
    dataset = biparse_dataset(read_text(Path(data[0])), Path(data[0]).name)
    say(f"Read {len(dataset.train) + len(dataset.test):,} biparses, and held out {len(dataset.test):,}.")
    return replace(dataset, train=sample(dataset.train, limit)) if limit else dataset


def _word_list(data: list[str], files: list[str] | None, options: "ReadOptions") -> Corpus:
    from bitext.datasets import load_pairs, word_list
    from bitext.readers import ReadOptions

    if not files:
        return word_list(data[0], say)
    return load_pairs(files, ReadOptions(allow_shifted=options.allow_shifted), say).corpus


def _left_out(count: int, config: BiparserConfig) -> str:
    return f"Left out {counted(count, 'pair')} with over {config.max_words} words on a side (--max-words)."


def _note_units(units: Sequence[str]) -> None:
    for side, unit in zip(("sources", "targets"), units, strict=False):
        if unit != "words":
            say(f"The {side} are read as {unit}, which links count. --set tokens=words splits at spaces.")


def _biparser(settings: list[str] | None, max_words: int | None) -> BiparserConfig:
    chosen = shared.parse_settings(settings, max_words=max_words)
    return BiparserConfig(**checked_values(BiparserConfig, chosen))


def _learn(
    read: "Reading", config: BiparserConfig, words: Corpus
) -> tuple["BracketingITG", dict[int, tuple[str, str]]]:
    """The grammar, and by their rows the pairs that it can parse."""
    from traam_core.biparser.grammar import BracketingITG, LeftOut

    with warnings.catch_warnings(action="ignore", category=LeftOut):
        grammar = BracketingITG(config).fit(read.corpus, words)
    _note_units(grammar.units)
    pairs = {row: pair for row, pair in zip(read.rows, read.corpus, strict=True) if grammar.fits(*pair)}
    if too_long := [row + 1 for row in read.rows if row not in pairs]:
        say(f"{_left_out(len(too_long), config)} Their lines are empty: {places('row', too_long)}.")
    say(f"Learnt from {len(pairs):,} pairs that {grammar.inversion_rate:.0%} of joins invert the order.")
    return grammar, pairs


def _gold(name: str, read: "Reading", config: BiparserConfig) -> "Sequence[tuple[Links, Links]]":
    """A file's links, or a data set's, once it is sure that they are of these pairs."""
    from bitext.datasets import NAMED_SETS, gold_links
    from bitext.readers.text import read_lines
    from traam_core.forms import choose_units, tokenise
    from traam_core.gold_links import read_gold

    named = name in NAMED_SETS and NAMED_SETS[name].links
    gold = gold_links(name, say) if named else read_gold(read_lines(Path(name)), name)
    if len(gold) > read.row_count:
        raise InputError(
            f"{name} has links for {len(gold):,} pairs, but the data has {read.row_count:,} rows."
        )
    units = choose_units(list(dict.fromkeys(read.corpus)), config.tokens)
    for row, pair in zip(read.rows, read.corpus, strict=True):
        if row < len(gold):
            height, width = map(len, map(tokenise, pair, units))
            if outside := sorted((i, j) for i, j in gold[row][1] if i >= height or j >= width):
                raise InputError(
                    f"{name}:{row + 1}: the link {outside[0][0]}-{outside[0][1]} is outside its pair of "
                    f"{height} and {width} tokens. Links count from 0, source first, a line for each row."
                )
    return gold


def _print_lines(lines: Iterable[str]) -> None:
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
