"""Commands that apply a trained model or a fact base: `lems predict`, `lems evaluate` and `lems geo`."""

import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from dataclasses import asdict
from io import BufferedReader
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

import lems_app as lems
from bitext import InputError
from bitext.wording import counted
from lems_app.cli import options as shared
from lems_app.cli.jobs import JobRunner
from lems_app.cli.output import (
    Json,
    json_line,
    print_frame,
    print_json,
    print_scores,
    print_unseen,
    printable,
    say,
    show,
    unseen_record,
    write_table,
)

if TYPE_CHECKING:
    from bitext.readers import ReadOptions

_LONGEST_LINE = 2**18  # bytes


def predict(
    run: shared.Run,
    filter: Annotated[int | None, typer.Option(help="Force this filter, counting from 0.")] = None,
    beam: Annotated[int | None, typer.Option(help="Outputs kept while decoding; 1 is greedy.")] = None,
    device: shared.Device = "auto",
    as_json: Json = False,
) -> None:
    """Give an output for each line of standard input. A refused line gets an empty one, and a message."""
    from lems_app.api import open_model
    from lems_app.store import Store

    model, numbers, refused = open_model(run, device, Store(), JobRunner()), count(1), 0
    for lines in _input_batches():
        sentences = [line for line in lines if isinstance(line, str)]
        outputs = iter(model.fitted.predictions_or_errors(sentences, filter, beam))
        for line, number in zip(lines, numbers, strict=False):
            found = next(outputs) if isinstance(line, str) else line
            record: dict[str, Any]
            if isinstance(found, InputError):
                refused += 1
                say(f"Line {number}: {found}")
                record = {"line": number, "output": "", "error": str(found)}
            else:
                record = asdict(found)
                if executor := model.fitted.backbone.executor:
                    record["answer"] = executor.execute(found.output).answer
            output = printable(record["output"]) if sys.stdout.isatty() else record["output"]
            print(json_line(record) if as_json else output, flush=True)
    if refused:
        raise InputError(f"{counted(refused, 'line')} got no output, for the reasons above.")


@shared.reads_files
def evaluate(
    run: shared.Run,
    data: shared.Data,
    split: Annotated[
        str | None, typer.Option(help="Of a named data set: train, dev or test.", show_default="test")
    ] = None,
    keep: Annotated[
        str | None, typer.Option(metavar="NAME", help="Store the outputs, to explore them under this name.")
    ] = None,
    by: shared.By = None,
    table: shared.TableFile = None,
    device: shared.Device = "auto",
    as_json: Json = False,
    *,
    options: "ReadOptions",
) -> None:
    """Score a run on all the pairs of a file, or on a data set's test split."""
    found = lems.evaluate(
        run, data, split=split, keep=keep, by=by, device=device, options=options, runner=JobRunner()
    )
    if as_json:
        record = found.metrics | {"pairs": found.pairs, "signatures": found.signatures} | unseen_record(found)
        record |= found.by.to_json() if found.by else {}
        print_json(record | {"run": found.kept.manifest.id} if found.kept else record)
    else:
        print_scores({split or "all": found.metrics})
        print_unseen(found)
        if found.by:
            show()
            print_frame(found.table())
    if table:
        write_table(found.table(), f"Scores of {run} on {Path(data[0]).name}.", table)
    if found.kept:
        say(f"Kept as {found.kept.name}. See it on the Errors page of `lems app`.")


def geo(
    dataset: Annotated[
        str, typer.Argument(metavar="DATASET", help="geoquery, demo-geography or a fact file.")
    ],
    as_json: Json = False,
) -> None:
    """Answer each line of standard input, a logical form, from a data set's facts."""
    from bitext.datasets import load_facts
    from lems_core.geo import Geobase

    geobase = Geobase.from_text(load_facts(dataset, say))
    if sys.stdin.isatty():
        say("Type a form on each line, such as answer(A,largest(A,state(A))). Ctrl-D ends.")
    for line in sys.stdin.buffer:
        try:
            result = geobase.execute(line.decode("utf-8-sig"))
            answer, error = result.answer, result.error
        except UnicodeDecodeError:
            answer, error = None, "the line is not UTF-8"
        if as_json:
            print_json({"error": error} if answer is None else {"answer": answer})
        else:
            show(f"error: {error}" if answer is None else ", ".join(map(str, answer)) or "(none)")


def _input_batches() -> Iterator[list[str | InputError]]:
    """The whole lines that have arrived, so that a file is batched and a waiting sender gets its answer."""
    pending, stream = b"", cast(BufferedReader, sys.stdin.buffer)
    arrived = stream.read1(_LONGEST_LINE)
    if arrived.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise InputError("The input is UTF-16. Save it again as UTF-8.")
    while arrived:
        *lines, pending = (pending + arrived).split(b"\n")
        pending = pending[: _LONGEST_LINE + 1]  # enough to refuse it by
        if lines:
            yield [*map(_decoded, lines)]
        arrived = stream.read1(_LONGEST_LINE)
    if pending:
        yield [_decoded(pending)]


def _decoded(line: bytes) -> str | InputError:
    if len(line) > _LONGEST_LINE:
        return InputError(f"It is longer than {_LONGEST_LINE:,} bytes. Cut it into sentences.")
    try:
        return line.decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        return InputError("It is not UTF-8. Save the input again as UTF-8.")
