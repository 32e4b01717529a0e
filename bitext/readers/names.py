"""What a column's name says about the column."""

from dataclasses import dataclass

import regex

# One language a comma: its English name, ISO 639 codes, and what else it is often called.
_LANGUAGES = """
afrikaans af afr, albanian sq sqi shqip, amharic am amh, arabic ar ara arb العربية arabe arabisch árabe,
armenian hy hye, assamese as asm, azerbaijani az aze, basque eu eus euskara, belarusian be bel,
bengali bn ben bangla বাংলা, bosnian bs bos, breton br bre, bulgarian bg bul български, burmese my mya,
cantonese yue, catalan ca cat català, cebuano ceb, croatian hr hrv hrvatski, czech cs ces cze cz čeština,
chinese zh zho chi cmn cn mandarin 中文 汉语 chinois chinesisch chino, danish da dan dansk,
dutch nl nld dut nederlands, esperanto eo epo, estonian et est eesti, faroese fo fao,
english en eng anglais englisch inglés ingles inglês inglese engels английский 英文 英语 英語 영어,
filipino fil tl tgl tagalog, finnish fi fin suomi, galician gl glg galego, georgian ka,
french fr fra fre français francais französisch francés francês francese frans французский,
german de deu ger deutsch allemand alemán alemão tedesco duits немецкий, greek el ell ελληνικά,
gujarati gu guj, haitian ht, hausa ha hau, hebrew he heb עברית, hindi hi hin हिन्दी हिंदी,
hungarian hu hun magyar, icelandic is isl íslenska, igbo ig ibo, indonesian id ind indonesia,
irish ga gle gaeilge, italian it ita italiano italien italienisch, japanese ja jpn jp 日本語 japonais,
javanese jv jav, kannada kn kan ಕನ್ನಡ, kazakh kk kaz, khmer km khm, kinyarwanda rw, korean ko kor 한국어,
kurdish ku kur ckb kmr, kyrgyz ky kir, lao lo, latin la lat, latvian lv lav, lithuanian lt lit,
luganda lg, luxembourgish lb ltz, macedonian mk mkd, malagasy mg mlg, malay ms msa zsm,
malayalam ml mal മലയാളം, maltese mt mlt, maori mi mri, marathi mr mar मराठी, mongolian mn mon,
nepali ne nep npi, norwegian no nb nn nor nob nno norsk, odia or ori ory oriya, oromo om orm,
pashto ps pus, persian fa fas pes farsi فارسی, polish pl pol polski, punjabi pa pan,
portuguese pt por português portugues portugais, quechua qu, romanian ro ron rum română,
russian ru rus русский russe russisch ruso, sanskrit sa, serbian sr srp, shona sn sna, sindhi sd snd,
sinhala si, slovak sk slk, slovenian sl slv slovene, somali so som, swahili sw swa swh kiswahili,
spanish es spa español espanol espagnol spanisch espanhol spagnolo, swedish sv swe svenska,
tajik tg tgk, tamil ta tam தமிழ், tatar tt, telugu te tel తెలుగు, thai th tha ไทย, tibetan bo bod,
tigrinya ti, turkish tr tur türkçe, turkmen tk tuk, twi tw, ukrainian uk ukr українська,
urdu ur urd اردو, uyghur ug uig, uzbek uz uzb, vietnamese vi vie, welsh cy cym cymraeg, wolof wo wol,
xhosa xh xho, yiddish yi yid, yoruba yo yor, zulu zu zul
"""
LANGUAGE_OF = {word: entry.split()[0] for entry in _LANGUAGES.split(",") for word in entry.split()}

# Names that go together, the surest first.
ROLES = [
    (sources.split(), targets.split())
    for sources, targets in [
        ("source src", "target tgt trg targ tar dst dest destination"),
        ("input inp", "output out"),
        ("question utterance nl intent", "sql lf logicalform mr parse program query code snippet funql"),
        ("question prompt instruction query", "answer completion response reply"),
        ("original orig", "translation translated reference ref simplified corrected paraphrase"),
        ("article document", "summary highlights"),
        ("command", "action"),
        ("quelle quelltext ausgangstext origen fuente", "ziel zieltext übersetzung cible traduction destino"),
        ("from", "to"),
    ]
]
_ROLE_WORDS = {word for sources, targets in ROLES for word in (*sources, *targets)}
REFERENCE_WORDS = {"reference", "ref", "target", "tgt", "trg", "gold"}
_FILLERS = {"text", "txt", "sentence", "sent", "phrase", "segment", "string", "seq", "sequence", "word"}
_BOOKKEEPING = regex.compile(
    r"(\S+ )?(id|idx|uid|uuid|index|key|no|nr|num|number|row|#|split|domain|category|topic|genre|lang"
    r"|language|locale|score|date|url|author|attribution|licen[cs]e|note|comment)s?"
    r"|unnamed \d+|index level \d+"
)
_NUMBERED = regex.compile(r"(col|column|field|lang|language|l|v)? ?[\dabxy]?")
_LOCALE = regex.compile(r"([a-z]{2,3})[-_]([a-z]{2}|[a-z]{4}|\d{3})")
_WORD = regex.compile(r"[\p{L}\p{M}]+|\d+|#")
_CAMEL = regex.compile(r"(?<=\p{Ll})(?=\p{Lu}\p{Ll})")
_NUMBERED_BY_CAPITAL = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")
_LONGEST = 40


@dataclass(frozen=True, kw_only=True)
class Name:
    role: str = ""  # a word of ROLES
    language: str = ""
    bookkeeping: bool = False  # an id, a domain and the like
    generic: bool = False  # "text", "col2": a column's name, but no clue to its side


def understand(name: str) -> Name:
    """Reads `Source (English)`, `src_text`, `targetSentence`, `en-GB`, `translation.fr` and their like."""
    if len(name) > _LONGEST or (name.endswith((".", "?", "!")) and name.casefold() not in ("no.", "nr.")):
        return Name()
    words = _WORD.findall(_CAMEL.sub(" ", name).casefold())
    singular = [word.removesuffix("s") if word[:-1] in _ROLE_WORDS | _FILLERS else word for word in words]
    telling = [word for word in singular if word not in _FILLERS]
    if (locale := _LOCALE.fullmatch(name.casefold())) and locale[1] in LANGUAGE_OF and telling == words:
        return Name(language=f"{LANGUAGE_OF[locale[1]]} {locale[2]}")
    languages = {LANGUAGE_OF[word] for word in telling if word in LANGUAGE_OF}
    rest = "".join(word for word in telling if word not in LANGUAGE_OF)
    role = rest if rest in _ROLE_WORDS and len(languages) < 2 else "".join(telling)
    bookkeeping = bool(_BOOKKEEPING.fullmatch(" ".join(words)))
    return Name(
        role=role if role in _ROLE_WORDS and not bookkeeping else "",
        language=languages.pop() if len(languages) == 1 and (not rest or rest in _ROLE_WORDS) else "",
        bookkeeping=bookkeeping,
        generic=any(map(str.isalpha, words)) and bool(_NUMBERED.fullmatch(" ".join(telling))),
    )


def numbered(name: str) -> tuple[str, str]:
    """The stem and the number or letter of `ref2`, `target.1`, `refB`, `Reference (B)` and their like."""
    words = _WORD.findall(_NUMBERED_BY_CAPITAL.sub(" ", name[: _LONGEST + 1]).casefold())
    words = [word for word in words if word != "#" and word not in _FILLERS]
    if len(words) == 1 and (joined := regex.fullmatch("(ref)([a-e])", words[0])):
        words = list(joined.groups())
    if len(words) > 1 and (words[-1].isdecimal() or len(words[-1]) == 1):
        return " ".join(words[:-1]), words[-1]
    return " ".join(words), ""


def with_role(names: list[Name], side: int) -> list[int]:
    """The columns that are named as a source (side 0) or a target (side 1), the surest first."""
    ranked = [word for pair in ROLES for word in pair[side]]
    found = [column for column, name in enumerate(names) if name.role in ranked]
    return sorted(found, key=lambda column: ranked.index(names[column].role))
