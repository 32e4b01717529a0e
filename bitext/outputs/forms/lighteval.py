"""The details that lighteval writes with --save-details."""

from collections.abc import Iterator

from bitext.outputs.forms.file import File
from bitext.outputs.forms.log import Log, Sample, cells_of, not_generated, numbers_of
from bitext.outputs.forms.prompts import without_template
from bitext.readers.records import cell_of

FORM = "lighteval details"


def read(file: File) -> Log | None:
    if not file.has("doc", "model_response", "metric"):
        return None
    has_ids = cell_of(file.first["doc"].get("id")) != ""
    log = Log(form=FORM, unit=file.unit, source="doc.query", id_kind="name" if has_ids else "position")
    log.gather(_samples(file, has_ids), file.path, "gold")
    if not log.systems:
        raise not_generated(file.path)
    log.columns[log.source] = without_template(log.columns[log.source])
    return log


def _samples(file: File, has_ids: bool) -> Iterator[Sample]:
    for position, record in enumerate(file.records()):
        doc, response = record["doc"], record["model_response"]
        indices = doc["gold_index"] if isinstance(doc["gold_index"], list) else [doc["gold_index"]]
        golds = [doc["choices"][index] for index in indices] if doc["choices"] else []
        texts = response.get("text_post_processed") or response.get("text")
        yield Sample(
            id=cell_of(doc["id"] if has_ids else position),
            line=file.line,
            system="model_response",
            output=cell_of(texts[0]) if texts else None,
            cells={"doc.query": cell_of(doc["query"])} | cells_of(doc.get("specific") or {}, "doc.specific"),
            references=[
                cell_of(text) for gold in golds for text in (gold if isinstance(gold, list) else [gold])
            ],
            scores=numbers_of(record["metric"] or {}),
        )
