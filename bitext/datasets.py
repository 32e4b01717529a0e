"""From DATA as a user gives it (a name, one file or two files) to pairs and splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from bitext.checks import Finding, findings, require_aligned, require_usable
from bitext.corpus import Corpus, Dataset
from bitext.downloads import Report, public_files, silent
from bitext.errors import InputError
from bitext.marks import corpus_without_marks, segmenter_of
from bitext.named import NAMED_SETS, NamedSet, named_set
from bitext.readers import Reading, ReadOptions, read_corpus
from bitext.readers.text import read_text
from bitext.splits import hold_out, sample, sentence_key
from bitext.wording import counted, series

__all__ = ["NAMED_SETS", "gold_links", "load_dataset", "load_facts", "load_pairs", "word_list"]

Links = set[tuple[int, int]]


@dataclass(frozen=True)
class Loaded:
    """A data set, and how each file was read. The training file may have given pairs to every split."""

    dataset: Dataset
    readings: dict[str, Reading]
    published: frozenset[str]  # the readings that are a named data set's, and not the user's files

    def findings(self) -> list[Finding]:
        return findings(self.dataset, self.readings, self.published)


def load_dataset(
    data: Sequence[str],
    *,
    dev: Sequence[str] = (),
    test: Sequence[str] = (),
    options: ReadOptions = ReadOptions(),
    limit: int | None = None,
    report: Report = silent,
) -> Dataset:
    """DATA in splits. `report` hears how it was read, and the warnings about a user's own files.

    Files whose sides look shifted are refused, unless `options` allows them.
    """
    loaded = load(data, dev=dev, test=test, options=options, limit=limit, report=report)
    if loaded.readings.keys() - loaded.published:
        require_usable(found := loaded.findings(), options.allow_shifted)
        for finding in found:
            if finding.serious:
                report(f"Warning: {finding.message}")
    return loaded.dataset


def load(
    data: Sequence[str],
    *,
    dev: Sequence[str] = (),
    test: Sequence[str] = (),
    options: ReadOptions = ReadOptions(),
    limit: int | None = None,
    report: Report = silent,
) -> Loaded:
    """A split that is neither given nor published is held out from the training pairs."""
    if limit is not None and limit < 1:
        raise InputError(f"The limit on training pairs must be 1 or more, not {limit}.")
    if named := _named(data, options):
        dataset = named.load(report)
        readings = {
            split: Reading.whole(corpus, f"{named.name} {split}" if named.published_split else named.name)
            for split, corpus in dataset.splits.items()
        }
    else:
        readings = {"train": _without_marks(_read(data, options, report), report)}
        dataset = Dataset(name=" + ".join(readings["train"].files), train=readings["train"].corpus)
    given = {split: files for split, files in {"dev": dev, "test": test}.items() if files}
    readings |= {
        split: _without_marks(_read_like(readings["train"], files, options, report), report)
        for split, files in given.items()
    }
    splits = {split: reading.corpus for split, reading in readings.items()}
    if given:
        splits["train"] = _without_overlap(splits["train"], [readings[split] for split in given], report)
    missing = [split for split in ("dev", "test") if split not in given]
    if missing and not (named and named.published_split):
        pairs = len(splits["train"])
        splits |= hold_out(splits["train"], missing)
        sizes = " and ".join(f"{len(splits[split]):,} for {split}" for split in missing)
        report(f"Of {counted(pairs, 'pair')}, held out {sizes}.")
    if limit is not None and limit < len(splits["train"]):
        report(f"Kept a sample of {limit:,} of the {len(splits['train']):,} training pairs.")
        splits["train"] = sample(splits["train"], limit)
    published = frozenset(readings.keys() - given.keys() if named else ())
    return Loaded(Dataset(name=dataset.name, facts=dataset.facts, **splits), readings, published)


def load_pairs(data: Sequence[str], options: ReadOptions = ReadOptions(), report: Report = silent) -> Reading:
    """All of DATA's pairs, unsplit and in order; a published split gives train, dev, then test."""
    named = _named(data, options)
    if not named:
        reading = _read(data, options, report)
        require_aligned(reading, options.allow_shifted)
        return reading
    corpus = Corpus.joined([*named.load(report).splits.values()])
    return Reading.whole(corpus, named.name)


def load_facts(name_or_path: str | Path, report: Report = silent) -> str:
    """The text of a data set's fact file, or of the user's own."""
    if named := NAMED_SETS.get(str(name_or_path)):
        facts = named.load_facts(report)
        if facts is None:
            raise InputError(f"{named.name} has no facts. Use geoquery, demo-geography or a fact file.")
        return facts
    return read_text(_path(str(name_or_path)))


def word_list(name: str, report: Report = silent) -> Corpus:
    """The bilingual dictionary that comes with a data set; empty where there is none."""
    return NAMED_SETS[name].load_words(report) if name in NAMED_SETS else Corpus()


def gold_links(name: str, report: Report = silent) -> list[tuple[Links, Links]]:
    """For each of the first pairs, its sure links and its sure or possible ones: 0-based, source first."""
    path = named_set(name).links
    gold: list[tuple[Links, Links]] = []
    for line in read_text(public_files()[path].fetch(report)).splitlines() if path else []:
        pair, source, target, mark = line.split()
        gold += [(set(), set()) for _ in range(int(pair) - len(gold))]
        sure, possible = gold[int(pair) - 1]
        link = int(source) - 1, int(target) - 1
        possible.add(link)
        if mark == "S":
            sure.add(link)
    return gold


def _named(data: Sequence[str], options: ReadOptions) -> NamedSet | None:
    named = NAMED_SETS.get(str(data[0])) if len(data) == 1 else None
    if named and (options.source is not None or options.target is not None):
        raise InputError(f"--source and --target choose a file's columns, but {named.name} is a data set.")
    return named


def _path(argument: str) -> Path:
    path = Path(argument)
    if not path.exists():
        close = get_close_matches(argument.lower(), NAMED_SETS, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"The data sets are {', '.join(NAMED_SETS)}."
        raise InputError(f"There is no file or data set named {argument}. {hint}")
    return path


def _read(data: Sequence[str], options: ReadOptions, report: Report) -> Reading:
    paths = [Path(file) for file in data] if len(data) != 1 else [_path(str(data[0]))]
    reading = read_corpus(paths, options)
    for note in reading.notes():
        report(note)
    return reading


def _without_marks(reading: Reading, report: Report) -> Reading:
    """Models learn, and scores count, the words themselves."""
    read, corpus, files = reading.corpus, corpus_without_marks(reading.corpus), " and ".join(reading.files)
    if mark := segmenter_of(read.targets) or segmenter_of(read.sources):
        report(f"The words of {files} are cut into pieces with {mark}. Joined them.")
    elif corpus != read:
        report(f"Removed invisible direction marks from {files}.")
    return replace(reading, corpus=corpus)


def _without_overlap(train: Corpus, held_out: list[Reading], report: Report) -> Corpus:
    """A model that has trained on a dev or test source scores too well on it."""
    unseen = {sentence_key(source) for reading in held_out for source in reading.corpus.sources}
    rows = [row for row, source in enumerate(train.sources) if sentence_key(source) not in unseen]
    if len(rows) in (0, len(train)):  # the checks refuse the first case
        return train
    files = series(dict.fromkeys(file for reading in held_out for file in reading.files), "or")
    report(f"Left {counted(len(train) - len(rows), 'pair')} out of training: the source is also in {files}.")
    return train.take(rows)


def _read_like(train: Reading, data: Sequence[str], options: ReadOptions, report: Report) -> Reading:
    """Dev or test pairs, with the same side as the source, whatever the order of their columns or files."""
    sides = (train.source_column, train.target_column)
    if len(data) == 2:
        options = ReadOptions(
            source=_source_file(train, data), header=len(train.files) == 2 and options.header
        )
    elif len(train.files) == 2:
        options = replace(options, source=None, target=None, header=None, prefer=tuple(map(_ending, sides)))
    elif train.source_column:
        options = replace(options, prefer=sides)
    return _read(data, options, report)


def _source_file(train: Reading, data: Sequence[str]) -> int:
    """From 1: the file that ends as the training source does (`.en`), or else the one in its position."""
    wanted = [_ending(train.source_column), _ending(train.target_column)]
    endings = [_ending(str(file)) for file in data]
    if wanted[0] != wanted[1] and sorted(endings) == sorted(wanted):
        return endings.index(wanted[0]) + 1
    return 2 if train.files[1:] == [train.source_column] != train.files[:1] else 1


def _ending(name: str) -> str:
    return name.lower().removesuffix(".gz").rpartition(".")[2]
