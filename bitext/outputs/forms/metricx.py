"""What MetricX writes: its input records, each with a `prediction`, which is a score of errors."""

from bitext.outputs.forms.file import File
from bitext.outputs.forms.log import Log, Sample
from bitext.readers.records import cell_of

FORM = "MetricX scores"
_OWN = ("hypothesis", "reference", "prediction")


def read(file: File) -> Log | None:
    if not (file.has("hypothesis") and isinstance(file.first.get("prediction"), int | float)):
        return None
    samples = (
        Sample(
            id=str(position),
            line=file.line,
            system="hypothesis",
            output=cell_of(record["hypothesis"]),
            cells={name: cell_of(value) for name, value in record.items() if name not in _OWN},
            references=[cell_of(record["reference"])] if record.get("reference") else [],
            scores={"metricx": record["prediction"]},
        )
        for position, record in enumerate(file.records())
    )
    source = "source" if file.has("source") else ""
    log = Log(form=FORM, unit=file.unit, source=source, id_kind="position", lower_is_better=True)
    return log.gather(samples, file.path)
