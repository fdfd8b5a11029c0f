"""Numbers that are written in digits, and the ways in which people say them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import regex

_SCALES = "thousand|million|billion|trillion"
NUMBER_PATTERN = rf"""
    (?P<minus>(?<![^\s(])-)?
    (?P<before>[$£€¥₹])?
    (?P<whole>[0-9]{{1,3}}(?:,[0-9]{{3}}){{1,4}}(?![0-9])|[0-9]+|(?<![\w.])(?=\.[0-9]))
    (?:\.(?P<fraction>[0-9]+)|:(?P<minutes>[0-5][0-9])(?![0-9]))?
    (?:(?P<ending>st|nd|rd|th|'?s)(?!\p{{L}})|\ (?P<scale>{_SCALES})\b)?
    (?P<after>\ ?[%$£€¥₹](?![0-9]))?
"""
"""One number in folded text, in verbose syntax. The functions below take its matches."""

_UNITS = {
    "$": ("dollar", "dollars"),
    "£": ("pound", "pounds"),
    "€": ("euro", "euros"),
    "¥": ("yen", "yen"),
    "₹": ("rupee", "rupees"),
    "%": ("percent", "percent"),
}
_HUNDREDTHS = {"$": ("cent", "cents"), "€": ("cent", "cents"), "£": ("penny", "pence")}
_FOREIGN_UNITS = {
    "$": "dollar,dollars,dólares,dollari",
    "€": "euro,euros,евро",
    "%": "prozent,pour cent,por ciento,por cento,per cento,procent,процента,процентов",
}
_LANGUAGES = "ar ca cs da de es fa fi fr he hu id it ja ko nl no pl pt ro ru sv th tr uk vi"
_CHINESE_DIGITS = "零一二三四五六七八九"
_MAX_DIGITS = 15  # anything longer is a code, read digit by digit
_ZEROS = ("zero", "oh")


def usual_reading(number: regex.Match[str]) -> str:
    """The likeliest English words for a number."""
    return next(english_readings(number))


def english_readings(number: regex.Match[str]) -> Iterator[str]:
    """Every English way to say a number, the likeliest first."""
    for reading in _with_unit(number):
        if number["minus"]:
            yield from (f"minus {reading}", f"negative {reading}")
        else:
            yield reading


def foreign_readings(number: regex.Match[str]) -> Iterator[str]:
    """The number in other languages, where a full stop may group and a comma may divide."""
    written = number["whole"] + (f".{number['fraction']}" if number["fraction"] else "")
    if not 0 < len(written) <= _MAX_DIGITS or number["minutes"] or number["minus"]:
        return
    swapped = written.translate(str.maketrans(",.", ".,"))
    values = {written.replace(",", "")}
    if regex.fullmatch(r"[0-9]{1,3}(,[0-9]{3})+", swapped):
        values.add(swapped.replace(",", ""))
    units = _FOREIGN_UNITS.get(_symbol(number), "").split(",")
    for value in sorted(values):
        for spoken, unit in product(_in_other_languages(value), units):
            yield f"{spoken} {unit}"


def _in_other_languages(value: str) -> Iterator[str]:
    for language, kind in product(_LANGUAGES.split(), ("cardinal", "year", "ordinal")):
        # Each language's converter has its own gaps, and its own exception for them.
        with suppress(Exception):
            yield _spell(float(value) if "." in value else int(value), kind, language)
    if value.isdigit():
        yield "".join(_CHINESE_DIGITS[int(digit)] for digit in value)
        if 10 < int(value) < 10_000:
            yield _chinese(value)


def _chinese(digits: str) -> str:
    places = zip(digits, ("千", "百", "十", "")[-len(digits) :], strict=False)
    spoken = "".join(_CHINESE_DIGITS[int(digit)] + place for digit, place in places)
    return regex.sub("(零[百十]?)+", "零", spoken).rstrip("零")


def _symbol(number: regex.Match[str]) -> str:
    return (number["before"] or number["after"] or "").strip()


def _with_unit(number: regex.Match[str]) -> Iterator[str]:
    symbol = _symbol(number)
    if not symbol:
        yield from _with_ending(number)
        return
    whole, fraction = number["whole"], number["fraction"]
    if symbol in _HUNDREDTHS and len(fraction or "") == 2 and not number["scale"]:
        yield from _money(whole.replace(",", "") or "0", int(fraction), symbol)
    one, many = _UNITS[symbol]
    is_one = whole == "1" and not fraction and not number["scale"]
    # "A five dollar bill" takes the singular.
    units = (one,) if is_one else (many, "per cent" if symbol == "%" else one)
    for amount, unit in product(_with_ending(number), units):
        yield f"{amount} {unit}"
    if is_one and symbol != "%":
        yield f"a {one}"


def _money(whole: str, hundredths: int, symbol: str) -> Iterator[str]:
    unit = _UNITS[symbol][whole != "1"]
    small = f"{_cardinal(hundredths)} {_HUNDREDTHS[symbol][hundredths != 1]}"
    if whole == "0":
        yield small
    for amount in _wholes(whole, may_be_year=False):
        if hundredths:
            yield from (f"{amount} {unit} and {small}", f"{amount} {unit} {small}")
            yield from (f"{amount} {unit} {_pair(hundredths)}", f"{amount} {_pair(hundredths)}")
        else:
            yield f"{amount} {unit}"
    if whole == "1" and hundredths:
        yield from (f"a {unit} {_pair(hundredths)}", f"a {unit} and {small}")


def _with_ending(number: regex.Match[str]) -> Iterator[str]:
    ending, scale = number["ending"], number["scale"]
    for amount in _amounts(number):
        if scale:
            yield f"{amount} {scale}"
            if amount == "one":
                yield f"a {scale}"
        elif not ending:
            yield amount
        elif ending in ("s", "'s"):
            yield regex.sub("y$", "ie", regex.sub("x$", "xe", amount)) + "s"
        else:
            last = _spell(int(number["whole"].replace(",", "")[-_MAX_DIGITS:] or 0), "ordinal")
            yield f"{amount.rpartition(' ')[0]} {last.split()[-1]}"


def _amounts(number: regex.Match[str]) -> Iterator[str]:
    whole, fraction, minutes = (
        number["whole"].replace(",", ""),
        number["fraction"],
        number["minutes"],
    )
    if minutes:
        hour = next(_wholes(whole.lstrip("0") or "0", may_be_year=False))
        yield from (
            (hour, f"{hour} o'clock") if minutes == "00" else (f"{hour} {_pair(int(minutes))}",)
        )
    elif fraction:
        starts = [*_wholes(whole or "0", may_be_year=False)]
        if whole in ("", "0"):
            starts.insert(1 if whole else 0, "")
        ends = [_digits(part, zero) for part in (fraction, fraction.rstrip("0")) for zero in _ZEROS]
        if len(fraction) == 2:
            ends.append(_pair(int(fraction)))
        yield from (f"{start} point {end}" for start, end in product(starts, filter(None, ends)))
        if fraction == "5":
            yield f"{starts[0]} and a half"
    else:
        yield from _wholes(whole, may_be_year=number[0] in (whole, f"{whole}s", f"{whole}'s"))


def _wholes(digits: str, *, may_be_year: bool) -> Iterator[str]:
    if len(digits) <= _MAX_DIGITS and (digits == "0" or digits[0] != "0"):
        value = int(digits)
        if may_be_year and (1100 <= value < 2000 or 2010 <= value < 2100):
            yield _in_pairs(value)
        british = _spell(value)
        for spoken in (_cardinal(value), british):
            yield spoken
            if spoken.startswith("one "):
                yield from (f"a {spoken[4:]}", spoken[4:])
        if 100 < value < 10_000 and value % 1000:
            yield _in_pairs(value)
            if value > 1000 and value % 100:
                hundreds, rest = _cardinal(value // 100), _cardinal(value % 100)
                yield from (f"{hundreds} hundred {rest}", f"{hundreds} hundred and {rest}")
    yield from (_digits(digits, zero) for zero in _ZEROS)


def _in_pairs(value: int) -> str:
    return f"{_cardinal(value // 100)} {_pair(value % 100) if value % 100 else 'hundred'}"


def _pair(value: int) -> str:
    return _cardinal(value) if value > 9 else f"oh {_cardinal(value)}"


def _digits(digits: str, zero: str) -> str:
    names = (zero, "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
    return " ".join(names[int(digit)] for digit in digits)


def _cardinal(value: int) -> str:
    return _spell(value).replace(" and ", " ")


def _spell(value: float, kind: str = "cardinal", language: str = "en") -> str:
    from num2words import num2words  # slow to import, and many recognisers write no digits

    spoken: str = num2words(value, lang=language, to=kind)
    return spoken.replace("-", " ").replace(",", "")
