"""SQuAD's two files: the questions inside their articles, and predictions as {id: answer}."""

from collections.abc import Iterator
from typing import Any

from bitext.outputs.forms.file import File, is_list_with
from bitext.outputs.forms.log import Log, Sample
from bitext.readers.names import understand
from bitext.readers.records import JSON_SUFFIXES, cell_of
from bitext.readers.text import suffix_of

FORM = "SQuAD"
_FIELDS = 20  # a record with more keys than this is no row of a table


def read(file: File) -> Log | None:
    if is_list_with(file.first.get("data"), "paragraphs"):
        file.line = 0
        log = Log(form="SQuAD questions", unit="question", source="question")
        return log.gather(_questions(file.first["data"]), file.path, "answer")
    if suffix_of(file.path) in JSON_SUFFIXES and _are_answers(file.first) and file.is_one_record():
        samples = (
            Sample(
                id=id, line=line, output=cell_of(answer[0]["text"] if isinstance(answer, list) else answer)
            )
            for line, (id, answer) in enumerate(file.first.items(), start=1)
        )
        return Log(form="SQuAD predictions", unit="answer").gather(samples, file.path)
    return None


def _are_answers(record: dict[str, Any]) -> bool:
    """Each is a text, or an n-best list. The keys are ids, and not the names of a table's columns."""
    return all(
        answer is None or isinstance(answer, str | int | float) or is_list_with(answer, "probability")
        for answer in record.values()
    ) and (len(record) > _FIELDS or not any(key == "id" or understand(key).role for key in record))


def _questions(articles: list[dict[str, Any]]) -> Iterator[Sample]:
    questions = (
        (article, paragraph, question)
        for article in articles
        for paragraph in article["paragraphs"]
        for question in paragraph["qas"]
    )
    for line, (article, paragraph, question) in enumerate(questions, start=1):
        cells = {
            "question": question["question"],
            "context": paragraph["context"],
            "document": article.get("title"),
        }
        yield Sample(
            id=cell_of(question["id"]),
            line=line,
            cells={name: cell_of(value) for name, value in cells.items()},
            references=[*dict.fromkeys(cell_of(answer["text"]) for answer in question["answers"])],
        )
