"""The samples that lm-evaluation-harness writes with --log_samples: a record for each document and filter."""

from collections import Counter
from typing import Any

from bitext.errors import InputError
from bitext.outputs.forms.file import File
from bitext.outputs.forms.log import Log, Sample, cells_of, not_generated, numbers_of
from bitext.outputs.forms.prompts import without_template
from bitext.readers.lists import items_of
from bitext.readers.names import understand, with_role
from bitext.readers.records import cell_of

FORM = "lm-evaluation-harness log"
_OUTPUT, _PROMPT = "filtered_resps", "prompt"


def read(file: File) -> Log | None:
    if file.has("results", "configs", "n-shot"):
        raise InputError(
            f"{file.path.name} holds only the harness's totals. Run it with --log_samples, and give the file "
            "whose name starts with samples_."
        )
    if not file.has("doc_id", "doc", _OUTPUT):
        return None
    samples: list[Sample] = []
    seen: Counter[str] = Counter()
    for record in file.records():
        id = str(int(record["doc_id"]))
        seen[id] += 1
        samples.append(
            Sample(
                id=id,
                line=file.line,
                system=str(record.get("filter", f"filter {seen[id]}")),  # older versions name no filter
                output=_output(record[_OUTPUT], file),
                cells=cells_of(record["doc"], "doc") | {_PROMPT: _prompt(record.get("arguments"))},
                references=_targets(record.get("target")),
                scores=numbers_of({name: record[name] for name in record if name != "doc_id"}),
            )
        )
    if len({sample.system for sample in samples}) == 1:
        for sample in samples:
            sample.system = _OUTPUT
    log = Log(form=FORM, unit=file.unit, id_kind="row").gather(samples, file.path, "target")
    _find_source(log)
    return log


def _output(responses: Any, file: File) -> str:
    while isinstance(responses, list) and responses:
        first = responses[0]
        if isinstance(first, list) and len(first) == 2 and str(first[1]) in ("True", "False"):
            raise not_generated(file.path)
        responses = first
    return cell_of(responses or "")


def _prompt(arguments: Any) -> str:
    while isinstance(arguments, list | dict) and arguments:
        arguments = next(iter(arguments.values() if isinstance(arguments, dict) else arguments))
    return cell_of(arguments or "")


def _targets(target: Any) -> list[str]:
    """Several targets are written as Python prints a list."""
    if isinstance(target, str) and (items := items_of(target)) and str(items) == target:
        target = items if all(isinstance(item, str) for item in items) else target
    return [*map(cell_of, target if isinstance(target, list) else [target])]


def _find_source(log: Log) -> None:
    """The source is the field of `doc` that the prompt quotes. The prompt itself holds other examples too."""
    prompts = log.columns.pop(_PROMPT)
    fields = [name for name in log.columns if name not in log.texts]

    def in_most_rows(name: str, texts: list[str], whole: bool = False) -> bool:
        pairs = zip(map(str.strip, log.columns[name]), map(str.strip, texts), strict=True)
        matches = sum(cell == text if whole else cell in text for cell, text in pairs if cell)
        return 2 * matches > len(texts)

    for name in list(fields):
        if any(in_most_rows(name, log.columns[target], whole=True) for target in log.references):
            fields.remove(name)
            del log.columns[name]
    quoted = [name for name in fields if in_most_rows(name, prompts) or not any(prompts)]
    quoted.sort(key=lambda name: -sum(map(len, set(log.columns[name]))))
    named = with_role([understand(name.rpartition(".")[2]) for name in quoted], 0)
    if quoted:
        log.source = quoted[named[0] if named else 0]
    else:
        log.source, log.columns[_PROMPT] = _PROMPT, without_template(prompts)
