"""The logs of Inspect: a .eval file, which is a zip of JSON files, or one .json file."""

import io
import json
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from bitext.errors import InputError
from bitext.outputs.forms.file import File
from bitext.outputs.forms.log import OUT_OF_TOKENS, Log, Sample, cells_of, numbers_of
from bitext.outputs.forms.prompts import content_text, last_user_turn, without_template
from bitext.outputs.spans import CUT_OFF
from bitext.readers import limits
from bitext.readers.records import cell_of
from bitext.readers.text import suffix_of

FORM = "Inspect log"
_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0, "yes": 1, "no": 0, "true": 1, "false": 0}
_HEADERS = ("header.json", "_journal/start.json")  # a run that did not end has only the second
_ZSTANDARD = 93


def read(file: File) -> Log | None:
    if file.content.startswith(b"PK\x03\x04") and (
        suffix_of(file.path) == ".eval" or b"_journal/" in file.content[:99]
    ):
        records = _members(file)
        header = next(records).get("eval", {})
    elif file.has("eval", "version") and isinstance(file.first["eval"], dict):
        header, records = file.first["eval"], iter(file.first.get("samples") or ())
    else:
        return None
    file.unit = "sample"
    by_epoch: dict[int, dict[str, Sample]] = {}
    for file.line, record in enumerate(records, start=1):
        # A sample that was tried again is written again.
        by_epoch.setdefault(record.get("epoch", 1), {})[cell_of(record["id"])] = _sample(record, file.line)
    if not by_epoch:
        raise InputError(f"{file.path.name} is a log of Inspect with no samples. Run it with --log-samples.")
    # Samples are written as they finish.
    samples = by_epoch[min(by_epoch)]
    order = [*map(cell_of, header.get("dataset", {}).get("sample_ids") or ()), *samples]
    log = Log(form=FORM, unit="sample", source="input", model=str(header.get("model", "")))
    log.gather((samples[id] for id in dict.fromkeys(order) if id in samples), file.path, "target")
    log.columns["input"] = without_template(log.columns["input"])
    if len(by_epoch) > 1:
        log.notes["input"] = f"{file.path.name} has {len(by_epoch)} epochs. Only the first is scored."
    return log


def _sample(record: dict[str, Any], line: int) -> Sample:
    def resolved(text: str) -> str:
        """A long text is kept once, among the attachments."""
        key = text.removeprefix("attachment://")
        return text if key == text else record.get("attachments", {}).get(key, text)

    output, target = record.get("output") or {}, record.get("target", "")
    choice = (output.get("choices") or [{}])[0]
    text = output.get("completion") or content_text(choice.get("message", {}).get("content"))
    scores: dict[str, Any] = {}
    for scorer, score in (record.get("scores") or {}).items():
        values = score["value"] if isinstance(score["value"], dict) else {"": score["value"]}
        scores |= {
            f"{scorer} {name}".strip(): _GRADES.get(str(value), value) for name, value in values.items()
        }
    return Sample(
        id=cell_of(record["id"]),
        line=line,
        output=resolved(cell_of(text)),
        cells={"input": resolved(last_user_turn(record["input"]))}
        | cells_of(record.get("metadata") or {}, "metadata"),
        references=[*filter(None, map(cell_of, target if isinstance(target, list) else [target]))],
        scores=numbers_of(scores),
        spans=[CUT_OFF] if choice.get("stop_reason") in OUT_OF_TOKENS else [],
        failed=not text and bool(record.get("error") or output.get("error")),
    )


def _members(file: File) -> Iterator[Any]:
    """The header, and then each sample."""
    try:
        with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
            members = {member.filename: member for member in archive.infolist()}
            if sum(member.file_size for member in members.values()) > limits.MAX_BYTES:
                raise limits.too_large(file.path)
            header = next(filter(None, map(members.get, _HEADERS)), None)
            yield json.loads(_unpacked(archive, header, file.content)) if header else {}
            for name, member in members.items():
                if name.startswith("samples/") and not member.is_dir():
                    yield json.loads(_unpacked(archive, member, file.content))
    except (
        zipfile.BadZipFile,
        zlib.error,
        struct.error,
        json.JSONDecodeError,
        EOFError,
        OSError,
        RuntimeError,
    ) as error:
        raise InputError(
            f"{file.path.name} is a damaged or incomplete log of Inspect. Copy it again."
        ) from error


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo, content: bytes) -> bytes:
    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(member) as stream:
            return stream.read(member.file_size)
    if member.compress_type != _ZSTANDARD:
        raise zipfile.BadZipFile
    import pyarrow as pa  # zipfile reads Zstandard only from Python 3.14

    # The data follows a local header of 30 bytes, which ends with the sizes of a name and an extra field.
    start = member.header_offset + 30 + sum(struct.unpack_from("<HH", content, member.header_offset + 26))
    packed = pa.BufferReader(content[start : start + member.compress_size])
    return bytes(pa.CompressedInputStream(packed, "zstd").read(member.file_size))
