"""The two files of OpenAI's batch API, which vLLM also uses: requests, and results in any order."""

from typing import Any

from bitext.outputs.forms.file import File
from bitext.outputs.forms.log import OUT_OF_TOKENS, Log, Sample
from bitext.outputs.forms.prompts import content_text, last_user_turn, without_template
from bitext.outputs.spans import CUT_OFF
from bitext.readers.records import cell_of

FORM = "OpenAI batch"


def read(file: File) -> Log | None:
    if file.has("custom_id", "body", "url"):
        log = Log(form=FORM, unit=file.unit, source="prompt")
        log.gather((_request(record, file.line) for record in file.records()), file.path)
        log.columns["prompt"] = without_template(log.columns["prompt"])
        return log
    is_result = file.has("custom_id", "response") or file.first.keys() in (
        {"custom_id", "error"},
        {"id", "custom_id", "error"},
    )
    if is_result and not isinstance(file.first.get("response"), str):
        return Log(form=FORM, unit=file.unit).gather(
            (_result(record, file.line) for record in file.records()), file.path
        )
    return None


def _request(record: dict[str, Any], line: int) -> Sample:
    body = record["body"]
    prompt = last_user_turn(body.get("messages") or body.get("input") or body["prompt"])
    return Sample(id=cell_of(record["custom_id"]), line=line, cells={"prompt": prompt})


def _result(record: dict[str, Any], line: int) -> Sample:
    response = record.get("response") or {}
    body = response.get("body") or response
    text, stop = None, None
    if choices := body.get("choices"):  # chat completions, or plain ones
        message, stop = choices[0].get("message") or {}, choices[0].get("finish_reason")
        text = content_text(message.get("content") or message.get("refusal") or choices[0].get("text"))
    elif items := body.get("output"):  # the Responses API
        text = "".join(content_text(item["content"]) for item in items if item["type"] == "message")
        stop = (body.get("incomplete_details") or {}).get("reason")
    return Sample(
        id=cell_of(record["custom_id"]),
        line=line,
        output=text or "",
        spans=[CUT_OFF] if stop in OUT_OF_TOKENS else [],
        failed=text is None,
    )
