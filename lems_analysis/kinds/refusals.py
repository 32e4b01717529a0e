"""A chat model's refusal, in place of an output."""

import re
from collections.abc import Iterator

from lems_analysis.kinds.example import Example, Fault

_ENGLISH = (
    r"\bi (?:really |simply |just )?(?:can ?not|can'?t|won't|will not|refuse)",
    r"\bi(?:'m| am) (?:unable|not (?:able|going|allowed|permitted|comfortable))",
    r"\bi (?:must|have to|need to) (?:respectfully )?(?:decline|refuse)",
    r"\bi do(?: not|n't) feel comfortable|\bi(?:'d| would) (?:rather|prefer) not",
    r"^(?:sorry\W+(?:but )?)?(?:unable to|can ?not|can't)",
    r"\bas an ai\b|\b(?:violates?|against) (?:my|our) [\w ]{0,20}(?:polic|guidelines)",
)
# For each language: how a speaker says that they cannot, and the stems of what a model cannot do.
_PHRASES = {
    "en": (
        "|".join(_ENGLISH),
        "help|assist|translat|comply|complete|provid|fulfil|generat|answer|respond|continu|creat|produc|write|"
        "summari|engage|process|request|content|discuss|share|do that|do this|do so|decline|can't.|cannot.",
    ),
    "de": (
        r"\b(?:ich (?:kann|darf)|(?:kann|darf) ich)\b.{0,60}\b(?:nicht|keine)|\bals ki\b",
        "helfen|behilflich|übersetz|anfrage|inhalt|unterstütz|antwort",
    ),
    "nl": (r"\b(?:ik kan|kan ik)\b.{0,60}\b(?:niet|geen)", "helpen|vertal|verzoek|antwoord"),
    "sv": (
        r"\b(?:j[ae]g kan|kan j[ae]g)\b.{0,20}\b(?:inte|ikke)",
        "hjälp|hjælp|hjelp|översätt|oversæt|oversett",
    ),
    "fr": (
        r"\bje ne (?:peux|pourrai|suis pas en mesure)|en tant qu'ia\b",
        "aider|tradui|demande|répondre|fournir|contenu",
    ),
    "es": (r"\bno (?:puedo|podré)|\bcomo ia\b", "ayud|traduc|solicitud|cumplir|proporcion|respond|contenido"),
    "pt": (r"\bnão (?:posso|consigo)", "ajud|traduz|pedido|solicita|fornec|respond|conteúdo"),
    "it": (r"\bnon (?:posso|sono in grado)", "aiut|tradu|richiesta|fornir|rispond|assist"),
    "ro": (r"\bnu (?:\w+ )?pot\b", "ajut|traduc"),
    "pl": (r"\bnie (?:mogę|jestem w stanie)", "pomóc|tłumacz|prośb"),
    "cs": (r"\bnem(?:ohu|ůžu|ôžem)", "pomoc|pomôc|přelož|prelož|žádost|vyhov"),
    "ru": (r"\bне (?:могу|можу|смогу)", "помоч|помог|перев|перекл|запрос|запит|просьб|ответ|выполн"),
    "tr": (r"[ae]m(?:am|em|[ıi]yorum)\b", "yardım|çevir"),
    "id": (r"\bsaya tidak (?:bisa|dapat)", "bantu|terjemah|permintaan"),
    "vi": (r"\btôi không thể", "giúp|dịch|hỗ trợ|yêu cầu"),
    "ar": ("لا (?:يمكنني|أستطيع)", "مساعد|ترجم|الطلب"),
    "hi": ("नहीं (?:कर|दे) सकत", "मदद|सहायता|अनुवाद"),
    "zh": (
        "我(?:们|們)?(?:无法|無法|不能)|抱歉.{0,12}(?:无法|無法|不能)",
        "帮|幫|协助|協助|翻译|翻譯|提供|回答|请求|請求|处理|處理",
    ),
    "ja": ("できません|かねます", "手伝|翻訳|お答え|お応え|対応|リクエスト|提供|協力"),
    "ko": ("(?:드릴|[번답]\\w할|제공할|도울|처리할) 수 없|드리기 어렵", "도와|도움|도울|번역|요청|답변|제공"),
}
# In a source or a reference, these show that a refusal may be the right output.
_DECLINES = (
    r"\bcan ?not\b|\b(?:ca|wo|could)n'?t\b|\bunable\b|\bnot (?:be )?"
    r"(?:able|possible)|\bno way\b|\bimpossible"
    r"|\bleider\b|\bnicht möglich|\bne p(?:eu|ou)|\bno (?:se )?p(?:ue|o)d|无法|無法|不能|不了|没办法|没法|"
) + "|".join(cannot for cannot, _ in _PHRASES.values())
_OPENING = 160  # characters, within which a refusal is made
_FAR, _NEAR = 0.1, 0.5  # shares of an output's words that a reference has
_STEMS = [(cannot, stems.split("|")) for cannot, stems in _PHRASES.values()]


def refusal(example: Example, is_parallel: bool) -> Iterator[Fault]:
    """In a parallel task, such as translation, the source too shows what an output should say."""
    if example.share_in_a_reference >= _NEAR:
        return
    opening = _plain(example.output[:_OPENING])
    # Plain words are found far faster than patterns, so they are looked for first.
    if not any(
        any(map(opening.__contains__, stems)) and re.search(cannot, opening) for cannot, stems in _STEMS
    ):
        return
    expected = example.references or ([example.source] if is_parallel else [])
    is_unrelated = (
        example.references and example.share_in_a_reference < _FAR and example.output != example.source
    )
    if is_unrelated or not any(re.search(_DECLINES, _plain(text[: 4 * _OPENING])) for text in expected):
        yield Fault()


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")
