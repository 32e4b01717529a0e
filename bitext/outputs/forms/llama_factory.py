"""LLaMA-Factory's generated_predictions.jsonl."""

from bitext.outputs.forms.file import File
from bitext.outputs.forms.log import Log, Sample
from bitext.outputs.forms.prompts import without_template
from bitext.readers.records import cell_of

FORM = "LLaMA-Factory predictions"


def read(file: File) -> Log | None:
    # With further fields it is an ordinary table, whose columns are kept.
    if file.first.keys() not in ({"prompt", "predict", "label"}, {"predict", "label"}):
        return None
    samples = (
        Sample(
            id=str(position),
            line=file.line,
            system="predict",
            output=cell_of(record["predict"]),
            cells={"prompt": cell_of(record["prompt"])} if file.has("prompt") else {},
            references=[cell_of(record["label"])],
        )
        for position, record in enumerate(file.records())
    )
    log = Log(form=FORM, unit=file.unit, id_kind="position").gather(samples, file.path, "label")
    if file.has("prompt"):
        log.source, log.columns["prompt"] = "prompt", without_template(log.columns["prompt"])
    return log
