"""Units that a translation may convert, as when 85 miles become 137 km."""

import re

# A unit, and what it is multiplied by in units that a translation may use for it.
_UNITS = {
    r"miles?\b|mi\b|mph|Meilen|英里": (1.609, 1609),
    r"f(?:ee|oo)?t\b|Fuß|英尺": (0.3048, 30.48),
    r"inch|in\b\.|Zoll|英寸|[\"”″]": (2.54, 25.4),
    r"yards?|yds?\b": (0.9144,),
    r"pounds?|lbs?\b|Pfund|磅": (0.4536, 453.6),
    r"ounce|oz\b|盎司": (28.35, 29.57),
    r"stone|st\b": (6.35,),
    r"gallon|加仑": (3.785, 4.546),
    r"acre|英亩": (0.4047, 4047),
    r"sq(?:uare|\.)?[ -]f": (0.0929,),
    r"sq(?:uare|\.)?[ -]mi": (2.59,),
    r"km|kilomet|公里|千米": (0.6214, 1000),
    r"kg|kilo|公斤|千克": (2.205, 1000),
    r"cm|centimet|厘米": (0.3937, 0.01),
    r"m\b|met(?:er|re)|米": (3.281,),
    r"hours?|Stunden?|个?小时": (60, 1 / 24),
    r"min|分钟": (1 / 60,),
    r"months|Monate|个月": (1 / 12,),
    r"decades": (10,),
    r"dozen": (12,),
    r"斤": (0.5, 500, 1.102),
    r"亩": (1 / 15, 0.1647, 666.7),
    r"成": (10,),
}
_UNIT = re.compile(rf"[\s-]?(?:{'|'.join(f'({unit})' for unit in _UNITS)})", re.IGNORECASE)
_DEGREES = re.compile(r" ?(?:[°º℃℉]|deg|Grad|F\b|C\b|[摄华]氏|度)")
_DECADE = ("s", "'s", "’s", "er")


def unit_at(text: str, at: int) -> str | None:
    """The same for each way of writing one unit."""
    found = _UNIT.match(text, at)
    return list(_UNITS)[found.lastindex - 1] if found and found.lastindex else None


def conversions(value: float, text: str, at: int) -> list[float]:
    """What a number may become, given the text that follows it."""
    if unit := unit_at(text, at):
        return [value * factor for factor in _UNITS[unit]]
    if _DEGREES.match(text, at):
        return [abs(each) for signed in (value, -value) for each in ((signed - 32) / 1.8, signed * 1.8 + 32)]
    if value > 1_000 and text.startswith(_DECADE, at):  # the 1800s are the 19th century
        return [value // 100 + 1]
    if text.startswith("折", at):  # the share that is paid, not the share that is taken off
        return [100 - (10 * value if value < 10 else value)]
    return []
