"""Refuse a layout in which the people may be something other than what the usual rules take them for.

Cameras, roles or dates that are read as people give a plausible rate, and no error. So each refusal lists the
possible readings, with the `data.pattern` for each.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import PurePosixPath

from study.data.listing import natural_key, some
from study.data.pictures import words
from study.errors import InputError

_FEW_FOLDERS = 12


@dataclass(frozen=True)
class Part:
    """One part of the paths that could be the person."""

    pattern: str
    values: dict[str, str]
    """By file."""

    @cached_property
    def names(self) -> set[str]:
        return set(self.values.values())

    def __str__(self) -> str:
        names = sorted(self.names, key=natural_key)
        return f"\n  data.pattern='{self.pattern}'  gives {len(names):,} people: {some(names, 4)}"


def check_folders(folders: dict[str, str], depth: int, root: object) -> None:
    """`folders` has, by file, the folder `depth` levels down that is about to be taken for its person."""
    names = set(folders.values())
    if words.mostly(words.PERSON, names) and not _subfolders_are_numbered_people(folders, depth):
        return
    above = "^" + "[^/]+/" * depth
    own = Part(f"{above}(?P<person>[^/]+)/", folders)
    is_group = words.mostly(words.GROUP, names) or (len(names) > 1 and words.is_circumstance(names))
    subfolders = _part(f"{above}(?P<condition>[^/]+)/(?P<person>[^/]+)/", list(folders))
    parts = chain([subfolders], name_fields(list(folders), "(?P<condition>[^/]+)/"))
    inner = list(islice((p for p in parts if len(p.names) > 1 and not words.is_circumstance(p.names)), 2))
    if is_group:
        problem = "look like splits or groups, not people"
        rivals = [part for part in inner if _recurs(part, folders)] or inner
    elif len(names) > 1 and (rivals := [p for p in inner if _rivals_folders(p, folders, p is inner[0])]):
        problem = f"may not be people: {some(sorted(rivals[0].names, key=natural_key), 3)} lie within them"
    else:
        return
    raise InputError(
        f"The folders in {root} ({some(sorted(names, key=natural_key))}) {problem}. Choose a reading, or "
        f"write a manifest, whose split column keeps gallery and probes apart:{_listed([*rivals, own])}"
    )


def check_names(people: dict[str, str], rule: str, root: object) -> None:
    """`people` has, by file, the start of its name that `rule` is about to take for its person."""
    own = Part(rule, people)
    if words.mostly(words.PERSON, own.names):
        return
    fields = list(name_fields(list(people)))
    rivals = [
        part for part in fields if not _same_groups(part, own) and not words.is_circumstance(part.names)
    ]
    used = [part for part in fields if all(value in people[name] for name, value in part.values.items())]
    if rivals and (
        any(words.is_circumstance(part.names) for part in used) or any(_rivals_name(r, own) for r in rivals)
    ):
        rivals.sort(key=lambda part: not _looks_like_people(part))
        raise InputError(
            f"The file names in {root}, such as {next(iter(people))}, can be read in more than one way. "
            f"Choose a reading:{_listed([*rivals[:3], own])}"
        )


def name_fields(files: list[str], before: str = "") -> Iterator[Part]:
    """The fields of the file names, such as `001`, `cam1` and `3` of `001_cam1_3.png`, that vary."""
    stems = [PurePosixPath(file).stem for file in files]
    gap = next((gap for gap in "_- " if 2 * sum(gap in stem for stem in stems) > len(stems)), "_")
    ends = "/._" if gap == "_" else f"/._{gap}"
    for place in range(min(max(stem.count(gap) for stem in stems) + 1, 8)):
        skipped = f"(?:[^/{gap}]*{gap}){{{place}}}" if place else ""
        part = _part(f"{before or '(?:^|/)'}{skipped}(?P<person>[^{ends}]+)[^/]*$", files)
        if 1 < len(part.names) < len(part.values):
            yield part


def _part(pattern: str, files: list[str]) -> Part:
    """It has no values unless most files have the part."""
    search = re.compile(pattern).search
    values = {file: match["person"] for file in files if (match := search(file))}
    return Part(pattern, values if 2 * len(values) > len(files) else {})


def _listed(parts: list[Part]) -> str:
    return "".join(map(str, parts))


def _looks_like_people(part: Part) -> bool:
    return words.mostly(words.PERSON, part.names) or words.mostly(words.NAME, part.names)


def _same_groups(one: Part, other: Part) -> bool:
    pairs = {(value, other.values.get(file)) for file, value in one.values.items()}
    return len(pairs) == len(one.names) == len(other.names)


def _subfolders_are_numbered_people(folders: dict[str, str], depth: int) -> bool:
    """As in `s1/subject01/`, where `s1` is a session."""
    below = {file.split("/")[depth + 1] for file in folders}
    is_short = all(len(name.rstrip("0123456789")) == 1 for name in folders.values())
    return is_short and words.mostly(
        words.PERSON, {name for name in below if len(name.rstrip("0123456789")) > 1}
    )


def _recurs(part: Part, folders: dict[str, str]) -> bool:
    """Whether several folders share most of their values."""
    places = defaultdict(set)
    for file, value in part.values.items():
        places[value].add(folders[file])
    shared = [within for within in places.values() if len(within) > 1]
    total = Counter(folder for within in places.values() for folder in within)
    common = Counter(folder for within in shared for folder in within)
    sharing = sum(2 * common[folder] > count for folder, count in total.items())
    return len(shared) > 1 and 2 * sharing >= len(total)


def _rivals_folders(part: Part, folders: dict[str, str], is_first: bool) -> bool:
    """Whether this part, and not the folders, may be the person, though the folders' names do not say so."""
    names = set(folders.values())
    outnumbers = len(part.names) > len(names)
    if not outnumbers and len(names) > _FEW_FOLDERS:
        return False
    if all(map(str.isdigit, names)) and min(map(len, names)) > max(2, *map(len, part.names)):
        return False  # 04000/27_02.png: the longer number is the id
    is_subfolder = not part.pattern.endswith("$")
    if not _recurs(part, folders):
        return is_subfolder and words.mostly(words.PERSON, part.names)  # staff/subject1/, guests/subject2/
    if words.mostly(words.PERSON, part.names):  # but s1 and p1 may be a session and a pose
        return outnumbers or not all(re.fullmatch(r"(?i)[sp]\d+", name) for name in part.names)
    return outnumbers if is_subfolder else is_first and _starts_with_ids(part, folders, outnumbers)


def _starts_with_ids(part: Part, folders: dict[str, str], outnumbers: bool) -> bool:
    """Whether the first field of the file names, which recurs in the folders, is more than a counter."""
    stems = {file: PurePosixPath(file).stem for file in part.values}
    if all(stem.startswith(folders[file]) for file, stem in stems.items()):
        return False  # ann/ann_01_1.png
    if all(stems[file].endswith(value) for file, value in part.values.items()):
        return outnumbers and _may_be_names(part)  # near/ann.png, but not ann/1.png
    if not _recurs(Part("", stems), folders):
        return True  # the rest of a name depends on its folder: near/001_near.png
    groups = {(folders[file], value) for file, value in part.values.items()}
    return outnumbers and len(stems) >= 2 * len(groups)  # near/001_1.png, but not ann/01_calm.png


def _may_be_names(part: Part) -> bool:
    return words.mostly(words.NAME, part.names) and not any(map(words.CONDITION.fullmatch, part.names))


def _rivals_name(part: Part, own: Part) -> bool:
    """Whether this field may be the person, where the rule took the name up to its first number."""
    digits = [match[1] for name in own.names if (match := re.fullmatch(r"\D*(\d+)", name))]
    if len(digits) < len(own.names):
        return False
    numbers, width = list(map(int, digits)), min(map(len, digits))
    are_angles = all(number % 5 == 0 for number in numbers)
    if words.mostly(words.PERSON, part.names) or _may_be_names(part):
        if all(own.values[file].startswith(value) for file, value in part.values.items()):
            return True  # ann_25_1.png
        are_ages = width <= 2 and min(numbers) > 1 and not any(text[0] == "0" for text in digits)
        return are_angles or are_ages or (width == 1 and len(part.names) >= len(own.names))  # 1_ann_1.png
    is_last = all(PurePosixPath(file).stem.endswith(value) for file, value in part.values.items())
    is_longer = all(name.isdigit() and len(name) > 2 >= max(map(len, digits)) for name in part.names)
    return are_angles or (is_longer and not is_last and len(part.names) > len(own.names))  # rig1_003_2.png
