"""Users' names where there is little room: how wide they are, and short forms that stay distinct."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from os.path import commonprefix

from study.results.phrases import printable


def em_width(text: str) -> float:
    """About how wide a book face sets it, erring on the wide side."""
    return sum(map(_em_width, text))


def _em_width(character: str) -> float:
    if unicodedata.combining(character):
        return 0
    if _columns(character) == 2 or character in "MW…":
        return 1.05
    if character.isupper() or character in "mw%&#@+−<>=_":
        return 0.8
    return 0.36 if character in " .,:;'()-fijlt" else 0.53 if character.isascii() else 0.65


def _columns(character: str) -> int:
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _start(text: str, room: int) -> str:
    return text[: sum(used <= room for used in accumulate(map(_columns, text)))]


def short(name: object, most: int = 28) -> str:
    """Without its middle, if it is longer than `most` letters. A Chinese character counts as two."""
    text = printable(str(name))
    if _start(text, most) == text:
        return text
    return f"{_start(text, most // 2)}…{_start(text[::-1], most // 2 - 1)[::-1]}"


def short_names(names: Iterable[object], most: int = 28) -> list[str]:
    """Like `short`, but different names stay different: each keeps the part that tells it from the others."""
    texts = [str(name) for name in names]
    forms = {text: short(text, most) for text in texts}
    alike: dict[str, list[str]] = {}
    for text, form in forms.items():
        if form != text:  # a cut can also fall within the number that tells them apart
            alike.setdefault(short(re.sub(r"\d+", "0", text), most), []).append(text)
    for group in alike.values():
        if len(group) > 1:
            forms |= {text: _telling_part(text, group, most) for text in group}
    counts, seen = Counter(forms.values()), Counter[str]()
    for text, form in forms.items():
        seen[form] += 1
        forms[text] += f" ({seen[form]})" if counts[form] > 1 else ""
    return [forms[text] for text in texts]


def _telling_part(text: str, group: list[str], most: int) -> str:
    """From shortly before the group's names first differ, to shortly after they last do."""
    before, after = (len(commonprefix([name[::way] for name in group])) for way in (1, -1))  # noqa: RUF071
    first, last = max(before - most // 4, 0), max(len(text) - after, before) + most // 4
    return "…" * (first > 0) + short(text[first:last], most - 2) + "…" * (last < len(text))
