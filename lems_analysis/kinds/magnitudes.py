"""Words that multiply the number before them, such as million, Mrd., lakh and 万."""

import re
from functools import cache, lru_cache

# What a word matches in lower case, and the powers of ten that it may stand for. The first match counts.
_WORDS = {
    "billion": (9,),
    "billions|billionen|billones|billón|bilion[ůuyeo].*|bilionów|bilión.*|biljo.*|billió.*|bili(?:ão|ões)": (
        12,
    ),
    "billion.*|bil[ij]+[ou]+n.*|билион.*|биллион.*": (9, 12),
    "trillionen": (18,),
    "tril+[ijyh]*[oóuãõ].*|трил+[иьі]?й?он.*|трлн|tn|trn|تر[يی]ل[يی]ون.*|ट्रिलियन|τρισ.*|טריליון|bio": (12,),
    "m[ií]l+[ijy]+[aá]+r(?:d.*|t|ti)?|м[иі]л+[иіьяј]+а?рд.*|млрд|mrd|mld|mdr|mds?|bn|bilh.*|bilyon.*|t[ỷỉ]|مليار.*"
    "|میلیارد|अरब|बिलियन|δισ.*|מיליארד": (9,),
    "m[ií]l+[ijyh]+[oóuú]+n(?!air|är|ar[iy]).*|mill[oó]n.*|milh(?:ão|ões)|milli[oó].{0,5}|milioane|м[иі]л+[иіь]й?он.*"
    "|млн|mio|mln|miljoen.*|mill|milj|mn|juta|triệu|مليون.*|ملايين|میلیون|मिलियन|మిలియన.*|εκατομμ.*|מיליון": (
        6,
    ),
    "crores?|cr|करोड़|కోట్ల.*|కోటి|কোটি": (7,),
    "lakhs?|lacs?|लाख|లక్ష.*|লাখ": (5,),
    "thousand|tausend|tsd|mille|mila|duizend|tus[ei]nd?e?|tuhat.*|tuhan.*|tisíc.*|tisuć.*|tisoč.*|tūkst.*|milers?|tis|tys|tysi[ąę]c.*|ezer.*|mii"
    "|тыс|тысяч.*|тис|тисяч.*|хиляди|ribu|ngh?[ìà]n|[أا]لفا?|آلاف|هزار|हज़?ार|χιλιάδ.*|אלף|వేల.*": (3,),
    "hundred": (2,),
    # These may also be units, or other words.
    "mil": (0, 3, 6),
    "k|bin": (0, 3),
    "m|mm|mi": (0, 6),
    "b|bil|bln": (0, 9, 12),
    "t": (0, 12),
}
# Those whose words are all here.
LANGUAGES = frozenset({
    "ar", "bg", "ca", "cs", "da", "de", "el", "en", "es", "et", "fa", "fi", "fr", "he", "hi", "hr", "hu",
    "id", "it", "ja", "ko", "lt", "lv", "nl", "no", "pl", "pt", "ro", "ru", "sk", "sl", "sv", "tr", "uk",
    "vi", "zh",
})  # fmt: skip
_SIGNS = {"十십": 1, "百백": 2, "千천": 3, "万萬만": 4, "亿億억": 8, "兆조": 12}
SIGN_POWERS = {sign: power for signs, power in _SIGNS.items() for sign in signs}


@lru_cache(maxsize=4_096)
def powers_of(word: str, language: str | None = None) -> tuple[int, ...]:
    """Empty if it is no such word. With a language, its abbreviations are known too."""
    found = re.fullmatch("|".join(f"({pattern})" for pattern in _WORDS), word.lower())
    powers = set(list(_WORDS.values())[found.lastindex - 1] if found and found.lastindex else ())
    if word == "Billion":  # German, or English in a heading
        powers.add(12)
    if language and (power := _compact_words(language).get(word)):
        powers |= {power} if powers or len(word) > 2 else {0, power}
    return tuple(sorted(powers))


@cache
def _compact_words(language: str) -> dict[str, int]:
    """From CLDR's patterns, such as `00 Mrd'.'` for 10,000,000,000."""
    from babel import Locale, localedata

    if not localedata.exists(language):
        return {}
    words = {}
    for by_plural in Locale(language).compact_decimal_formats.values():
        for patterns in by_plural.values():
            for number, pattern in patterns.items():
                if found := re.fullmatch(r"(0+)\s?([^\s'.\u200f]+)\W*", pattern.pattern):
                    words[found[2]] = len(number) - len(found[1])
    return words
