"""The files that other tools write. Each form's `read` knows its own files, and gives None for others."""

from bitext.errors import InputError
from bitext.outputs.forms import (
    batch,
    comet,
    fairseq,
    harness,
    inspect_ai,
    lighteval,
    llama_factory,
    metricx,
    mqm,
    nbest,
    squad,
)
from bitext.outputs.forms.file import File
from bitext.outputs.forms.log import Log

__all__ = ["File", "Log", "read_log"]

FORMS = (harness, inspect_ai, lighteval, batch, llama_factory, metricx, comet, squad, mqm, nbest, fairseq)


def read_log(file: File) -> Log | None:
    for form in FORMS:
        try:
            log: Log | None = form.read(file)
        except InputError:
            raise
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
            place = f", {file.unit} {file.line}" if file.line else ""
            raise InputError(
                f"{file.path.name}{place}: a field is missing or has another type than in other files of "
                f"this form ({form.FORM}). Mend or remove the record."
            ) from error
        if log:
            return log
    return None
