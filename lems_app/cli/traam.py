"""`lems traam`: word links, biparse trees, and training the network."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bitext import Corpus, Dataset, InputError
from bitext.wording import counted, places
from fitting.settings import from_preset, setting_names
from lems_app.cli import options as shared
from lems_app.cli.jobs import carry_out
from lems_app.cli.output import (
    Json,
    print_json,
    print_settings,
    print_table,
    say,
    show,
)
from traam_core import BiparserConfig, TRAAMConfig
from traam_core.config import PRESETS

if TYPE_CHECKING:
    from bitext.readers import ReadOptions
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
Lines = Callable[["BracketingITG", list[tuple[str, str]]], list[str]]


def _line_command(name: str, about: str, lines_of: Lines) -> None:
    """Register a command that prints one line for each row of its input."""

    @app.command(name, help=f"{about} The line is empty for a row that was skipped or is too long.")
    @shared.reads_files
    def command(
        data: shared.Data,
        word_list: WordList = None,
        max_words: MaxWords = None,
        settings: Settings = None,
        *,
        options: "ReadOptions",
    ) -> None:
        from bitext.datasets import load_pairs
        from traam_core import BracketingITG

        config = from_preset(
            BiparserConfig, {"default": {}}, "default", shared.parse_settings(settings, max_words=max_words)
        )
        read = load_pairs(data, options, say)
        usable = {row: pair for row, pair in zip(read.rows, read.corpus, strict=True) if config.fits(*pair)}
        if too_long := [row + 1 for row in read.rows if row not in usable]:
            say(f"{_left_out(len(too_long), config)} Their lines are empty: {places('row', too_long)}.")
        _note_unspaced(read.corpus)
        grammar = BracketingITG(config).fit(usable.values(), _word_list(data, word_list))
        say(f"Learnt from {len(usable):,} pairs that {grammar.inversion_rate:.0%} of joins invert the order.")
        lines = dict(zip(usable, lines_of(grammar, list(usable.values())), strict=True))
        sys.stdout.buffer.write("".join(f"{lines.get(row, '')}\n" for row in range(read.row_count)).encode())


_line_command(
    "align",
    "Print each pair's word links as i-j: 0-based, source first, over space-separated words.",
    lambda grammar, pairs: [" ".join(f"{i}-{j}" for i, j in links or ()) for links in grammar.align(pairs)],
)
_line_command(
    "parse",
    "Print each pair's biparse tree, in the notation that `lems traam train` reads.",
    lambda grammar, pairs: list(map(str, grammar.parse(pairs))),
)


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
    from lems_app.store.manifest import checked_name

    chosen = shared.parse_settings(settings, seed=seed, max_words=max_words)
    biparser = BiparserConfig(
        **{key: chosen.pop(key) for key in setting_names(BiparserConfig) if key in chosen}
    )
    config, name = TRAAMConfig.preset(preset, **chosen), name if name is None else checked_name(name)
    dataset, store = _dataset(data, test or (), options, limit), Store()
    _note_unspaced(dataset.train)
    words = _word_list(data, word_list)
    request = TraamRequest.of(
        store, dataset, config, biparser=biparser, word_list=words, device=device, name=name
    )
    manifest = carry_out(store, request, detach, as_json)
    if manifest is None:
        return
    details = manifest.details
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
    print_settings(BiparserConfig)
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


def _word_list(data: list[str], files: list[str] | None) -> Corpus:
    from bitext.datasets import load_pairs, word_list

    return load_pairs(files, report=say).corpus if files else word_list(data[0], say)


def _left_out(count: int, config: BiparserConfig) -> str:
    return f"Left out {counted(count, 'pair')} with over {config.max_words} words on a side (--max-words)."


def _note_unspaced(corpus: Corpus) -> None:
    from bitext.tokenisers import UNSPACED_SCRIPT

    for side, texts in {"sources": corpus.sources[:200], "targets": corpus.targets[:200]}.items():
        if sum(" " not in text and len(UNSPACED_SCRIPT.findall(text)) > 4 for text in texts) > len(texts) / 2:
            say(f"The {side} have no spaces, so each counts as one word. Segment them into words first.")
