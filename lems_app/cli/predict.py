"""`lems predict` and `lems evaluate`."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from io import BufferedReader
from itertools import count
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from bitext import InputError
from lems_app.cli import data_options as reading
from lems_app.cli.model_options import Device
from lems_app.cli.output import Json, json_line, print_json, say
from lems_app.cli.scores import print_scores

if TYPE_CHECKING:
    from lems_core import LEMS

RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, name or folder.")]
_BYTES_AT_ONCE = 2**18


def predict(
    run: RunName,
    filter: Annotated[int | None, typer.Option(help="Force this filter, counting from 0.")] = None,
    beam: Annotated[int | None, typer.Option(help="Outputs kept while decoding; 1 is greedy.")] = None,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Give an output for each line of standard input."""
    model = _open_model(run, device)
    for sentences in _input_batches():
        for found in model.predictions(sentences, filter=filter, beam=beam):
            record: dict[str, Any] = asdict(found)
            if model.geobase:
                record["answer"] = model.geobase.execute(found.output).answer
            typer.echo(json_line(record) if as_json else found.output)


def evaluate(
    run: RunName,
    data: reading.Data,
    split: Annotated[
        str | None, typer.Option(help="Of a named data set: train, dev or test.", show_default="test")
    ] = None,
    device: Device = "auto",
    as_json: Json = False,
    source: reading.Source = None,
    target: reading.Target = None,
    header: reading.Header = None,
    delimiter: reading.Delimiter = None,
    sheet: reading.Sheet = None,
) -> None:
    """Score a run on all the pairs of a file, or on a data set's test split."""
    from bitext.datasets import NAMED_SETS, load_dataset, load_pairs
    from bitext.readers import ReadOptions

    options = ReadOptions(source=source, target=target, header=header, delimiter=delimiter, sheet=sheet)
    if len(data) == 1 and data[0] in NAMED_SETS:
        splits = load_dataset(data, options=options, report=say).splits
        if (split := split or "test") not in splits:
            raise InputError(f"{data[0]} has no {split} split. Choose from: {', '.join(splits)}.")
        pairs = splits[split]
    elif split:
        raise InputError("--split is for a named data set. A file is scored whole.")
    else:
        pairs = load_pairs(data, options, say).corpus
    model = _open_model(run, device)
    if model.fitted.backbone.codec.spelt_otherwise(pairs.targets):
        say("The references are cased or tokenised unlike the training targets, and are respelt to match.")
    scores = model.evaluate(pairs)
    if as_json:
        print_json(scores | {"pairs": len(pairs), "signatures": model.fitted.scorer.signatures})
    else:
        print_scores({split or "all": scores})


def _open_model(run: str, device: str) -> "LEMS":
    from pathlib import Path

    from lems_app.experiments.runs import Run
    from lems_app.store import Store

    if len(run) < 255 and (Path(run) / "model.json").is_file():
        from lems_core import LEMS

        return LEMS.load(run, device)
    store = Store()
    return Run(store, store.find(run, "run"), device).model


def _input_batches() -> Iterator[list[str]]:
    """The whole lines that have arrived, so that a file is batched and a waiting sender gets its answer."""
    numbers, pending = count(1), b""
    while arrived := cast(BufferedReader, sys.stdin.buffer).read1(_BYTES_AT_ONCE):
        *lines, pending = (pending + arrived).split(b"\n")
        if lines:
            yield [_decoded(line, next(numbers)) for line in lines]
    if pending:
        yield [_decoded(pending, next(numbers))]


def _decoded(line: bytes, number: int) -> str:
    try:
        return line.decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise InputError(f"Line {number} of the input is not UTF-8. Save it again as UTF-8.") from None
