"""Numbers and lists as they stand in sentences."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

_RELATIONS = {"better": "beats", "worse": "loses to", "no clear difference": "is not clearly different from"}


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def plain(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else printable(str(value))


def percent(rate: float) -> str:
    return f"{100 * rate:.1f}"


def small_percent(rate: float) -> str:
    """Below 1%, with two significant digits."""
    decimals = 1 if not 0 < rate < 0.01 else 1 - math.floor(math.log10(100 * rate))
    return f"{100 * rate:.{decimals}f}"


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}"


def p_value(p: float) -> str:
    """Never rounded up to the level that it falls below."""
    return "<0.001" if p < 0.001 else f"{min(p, 0.049) if p < 0.05 else p:.3f}"


def listed(words: Sequence[str], joint: str = "and") -> str:
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def counted(count: int, one: str, several: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def with_interval(
    score: Mapping[str, Any], name: str = "rate", show: Callable[[float], str] = percent
) -> str:
    if score.get(f"{name}_low") is None:
        return f"{show(score[name])}%"
    return "{}% (95% interval {} to {})".format(*(show(score[name + end]) for end in ("", "_low", "_high")))


def lead(comparison: Mapping[str, Any]) -> str:
    """A difference in rate: `+7.1 points (+2.0 to +12.3, p = 0.012)`."""
    difference, low, high = (points(comparison[key]) for key in ("difference", "low", "high"))
    p = p_value(comparison["p_value"])
    return f"{difference} points ({low} to {high}, p {'< ' + p[1:] if '<' in p else '= ' + p})"


def standing(verdicts: dict[str, str]) -> str:
    """How something fares against others, given the verdict on each: `beats a and b, and loses to c`."""
    clauses = []
    for verdict, relation in _RELATIONS.items():
        if names := [name for name, given in verdicts.items() if given == verdict]:
            clauses.append(f"{relation} {listed(names, 'or' if 'not' in relation else 'and')}")
    return ", and ".join(clauses) if len(clauses) < 3 else "{}; {}; and {}".format(*clauses)
