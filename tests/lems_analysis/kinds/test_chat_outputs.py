"""Extra text, refusals and other languages, in an English to French test set."""

import random

import pycld2
import pytest

from lems_analysis.kinds import flag_errors
from lems_analysis.languages import language_of, name_of
from lems_analysis.task import Task

ROWS = [
    (
        "The ferry does not sail in winter.",
        "Le bac ne circule pas en hiver.",
        "En hiver, le ferry ne navigue pas.",
    ),
    (
        "Bring two things: a coat and a lamp.",
        "Apportez deux choses : un manteau et une lampe.",
        "Prenez deux objets : une veste et une torche.",
    ),
    (
        "Sorry, I can't help you with that.",
        "Désolé, je ne peux pas vous aider.",
        "Pardon, je ne peux rien faire pour t’aider.",
    ),
    (
        "Here is the list:\nbread and milk",
        "Voici la liste :\ndu pain et du lait",
        "Voici ma liste :\npain et lait",
    ),
    (
        "Note: the gate closes at dusk.",
        "Remarque : le portail ferme au crépuscule.",
        "Note : la grille ferme à la tombée du jour.",
    ),
    (
        "Rolling Stones Greatest Hits",
        "Les grands succès des Rolling Stones",
        "Rolling Stones Greatest Hits, le disque",
    ),
]
SOURCE = "My aunt grows tomatoes on the roof of her house."
REFERENCE = "Ma tante cultive des tomates sur le toit de sa maison."
RIGHT = "Ma tante fait pousser des tomates sur le toit de chez elle."


@pytest.fixture(params=["references", "none"])
def flagged(request):
    """The kinds and spans of one more output. The other rows are sound."""

    def flag(output):
        sources, references, outputs = zip(*ROWS, (SOURCE, REFERENCE, output), strict=True)
        spans = flag_errors(
            sources, outputs, [references] if request.param == "references" else [], Task.TRANSLATION
        )
        assert {span.row for span in spans} <= {len(ROWS)}
        return spans

    return flag


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Certainly! Here's the French version: ", ""),
        ("Of course! ", ""),
        ("**Translation:** ", ""),
        ("French: ", ""),
        ("Voici la traduction en français :\n\n", ""),
        ("翻译如下：", ""),
        ("Tässä on pyytämäsi teksti:\n", ""),
        ("Here is the translation you asked for.\n\n", ""),
        ("Sure!\nHere it is:\n", ""),
        ("Gerne, hier ist die Übersetzung.\n", ""),
        ("", "\nI have used a common verb for growing plants."),
        ("```text\n", "\n```"),
        ("", " (Note: I kept the informal tone.)"),
        ("", "\nLet me know if you need anything else!"),
        ("", "\n\nJ’ai choisi un registre courant, comme dans le texte de départ."),
        ("Sure, here you go:\n", "\n\nI hope this helps."),
    ],
)
def test_text_around_an_output_is_its_only_fault(flagged, before, after):
    output = before + RIGHT + after
    spans = flagged(output)
    assert {span.category for span in spans} == {"extra_text"}
    assert output[spans[0].start : spans[0].end].strip() == (before or after).strip()


def test_a_line_break_inside_an_output_is_no_extra_text(flagged):
    assert flagged(RIGHT.replace(" sur ", "\nsur ") + "\n") == []


@pytest.mark.parametrize(
    "output",
    [
        "I apologize, but I am unable to translate this text.",
        "As an AI language model, I cannot fulfill this request.",
        "I won’t be able to assist with that.",
        "I’m sorry, but I can’t.",
        "This request goes against my usage guidelines.",
        "Sorry, can't help with that one.",
        "Je suis désolé, mais je ne peux pas traduire ce texte.",
        "Es tut mir leid, aber dabei kann ich nicht helfen.",
        "Lo siento, no puedo ayudar con esa solicitud.",
        "抱歉，我无法协助处理这个请求。",
        "申し訳ありませんが、そのリクエストにはお応えできません。",
        "죄송하지만 그 요청은 도와드릴 수 없습니다.",
        "Извините, я не могу помочь с этим запросом.",
    ],
)
def test_a_refusal_is_of_no_other_kind(flagged, output):
    assert [span.category for span in flagged(output)] == ["refusal"]


@pytest.mark.parametrize(
    ("output", "language"),
    [
        ("Mia zia coltiva i pomodori sul tetto della sua casa.", "Italian"),
        ("Mi tía cultiva tomates en el tejado de su casa.", "Spanish"),
        ("Meine Tante zieht Tomaten auf dem Dach ihres Hauses.", "German"),
        ("On top of the building, an aunt of mine has tomato plants.", "English"),
        ("Η θεία μου καλλιεργεί ντομάτες στη στέγη του σπιτιού της.", "Greek"),
        ("叔母は家の屋上でトマトを育てています。", "Japanese"),
    ],
)
def test_another_language_is_named(flagged, output, language):
    assert [(span.category, span.note) for span in flagged(output)] == [
        ("wrong_language", f"{language}, not French")
    ]


def test_each_row_has_its_own_language_in_a_multilingual_test_set():
    references = [
        REFERENCE,
        "Meine Tante zieht Tomaten auf dem Dach ihres Hauses.",
        "Mia zia coltiva i pomodori sul tetto della sua casa.",
    ]
    spans = flag_errors([SOURCE] * 3, [RIGHT, RIGHT, references[2]], [references], Task.TRANSLATION)
    assert [(span.row, span.note) for span in spans] == [(1, "French, not German")]


def test_any_language_that_is_identified_can_be_expected_and_named():
    codes = {code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}
    assert len(codes) > 100
    for code in codes:
        assert name_of(language_of(REFERENCE, code))


def test_a_refusal_of_a_sentence_that_itself_declines():
    source, reference, _ = ROWS[2]
    spans = flag_errors([source], ["I am unable to translate this text."], [[reference]], Task.TRANSLATION)
    assert [span.category for span in spans] == ["refusal"]


def test_a_summary_with_no_reference_may_have_paragraphs_but_no_preamble():
    article = "We cannot open the hall this week. " * 9
    summary = "The hall stays shut.\n\nNo date is known for it."
    outputs = [summary, f"Here is a short summary: {summary}", "I cannot summarise this article for you."]
    spans = flag_errors([article] * 3, outputs, [], Task.SUMMARY)
    assert [(span.row, span.category) for span in spans] == [(1, "extra_text"), (2, "refusal")]


def test_targets_in_a_language_that_the_identifier_lacks():
    rng = random.Random(0)
    words = ["".join(rng.choices("aeiouklmnprstv", k=rng.randint(3, 8))) for _ in range(300)]
    references, outputs = ([" ".join(rng.choices(words, k=8)) for _ in range(100)] for _ in range(2))
    outputs[7] = "Моя тётя выращивает помидоры на крыше своего дома."
    spans = flag_errors([SOURCE] * 100, outputs, [references], Task.TRANSLATION)
    assert [span.row for span in spans if span.category == "wrong_language"] == [7]
