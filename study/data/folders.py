"""A folder per person, or files whose names hold the person."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path

from study.data import images, video
from study.data.files import Found, read_frames
from study.data.listing import Entry, Listing, some
from study.errors import InputError

Owners = dict[str, tuple[str, str | None]]
"""Person and condition by file."""

_NAME_RULES = (
    re.compile(r"(?P<person>\D*\d+)[\W_]*(?P<condition>.*)"),  # subject02.sad, m-001-14
    re.compile(r"(?P<person>.+?)[\W_]*\d+\)?"),  # Ada_Lovelace_0003, ada (3)
    re.compile(r"(?P<person>[^_.]+)[_.]?(?P<condition>.*)"),  # ada_smiling
)
_GROUP_FOLDER = re.compile(
    r"(?i)(train(ing)?|test(ing)?|val(id|idation)?|dev|gallery|probes?|session|(fe)?male)"
    r"[\W_]*(\d+|set|data|images|faces|staff)?"
)


def list_folder(root: Path, found: Found, pattern: str | None) -> Listing:
    if not found.pictures:
        raise InputError(" ".join([f"{root} holds no images or videos.", *found.notes()]))
    owners = _by_pattern(found.pictures, pattern) if pattern else _by_layout(root, found.pictures)
    if not owners:
        problem = "data.pattern matches none of" if pattern else "Cannot tell the people from"
        raise InputError(
            f"{problem} the file names in {root} ({some(found.pictures, 3)}). Use a folder per person, "
            r"give a CSV manifest as data.path, or set data.pattern, as in '(?P<person>\d+)_'."
        )
    listing = Listing(notes=found.notes())
    for name, (person, condition) in owners.items():
        path = root / name
        listing.entries.append(
            Entry(person, name, partial(read_frames, [path]), video.is_video(path), condition)
        )
    last = listing.entries[-1]
    listing.notes.append(f"People come from the paths: {last.source} shows {last.person}.")
    if not pattern and _folders_may_be_people(owners):
        listing.notes.append(
            f"Each person has the same subfolders. If those are the people, set data.path='{root}/*'."
        )
    if ownerless := [name for name in found.pictures if name not in owners]:
        listing.notes.append(f"Skipped {len(ownerless):,} × picture of no person, such as {ownerless[0]}.")
    return listing


def _folders_may_be_people(owners: Owners) -> bool:
    """Whether all people have the same subfolders, and these outnumber them."""
    below = defaultdict(set)
    for name, (person, _) in owners.items():
        below[person].add(Path(name).parent.name)
    return len(set.intersection(*below.values())) > len(below) > 1


def _owner(match: re.Match[str]) -> tuple[str, str | None]:
    groups = match.groupdict()
    return groups.get("person", match[1]), groups.get("condition") or None


def _by_pattern(names: list[str], pattern: str) -> Owners:
    matches = {name: re.search(pattern, name) or re.search(pattern, Path(name).name) for name in names}
    return {name: _owner(match) for name, match in matches.items() if match and _owner(match)[0]}


def _by_layout(root: Path, names: list[str], depth: int = 0) -> Owners:
    """People are the folders `depth` levels down, unless most files lie loose at that level."""
    folders = {name: name.split("/")[depth] for name in names if name.count("/") > depth}
    if 2 * len(folders) < len(names):
        return _by_name([name for name in names if name not in folders])
    people = sorted(set(folders.values()))
    if len(people) == 1 and (wrapped := _by_layout(root, list(folders), depth + 1)):
        return wrapped
    if all(map(_GROUP_FOLDER.fullmatch, people)):
        raise InputError(
            f"The folders in {root} ({some(people)}) are splits or groups, not people. List them in "
            "data.path to pool them, or write a CSV manifest with a split column."
        )
    return {name: (person, None) for name, person in folders.items()}


def _by_name(names: list[str]) -> Owners:
    """The first rule that reads every name, and finds several people but fewer than files."""
    suffixes = images.SUFFIXES | video.SUFFIXES
    stems = [path.stem if path.suffix.lower() in suffixes else path.name for path in map(Path, names)]
    for rule in _NAME_RULES:
        owners = [_owner(match) for match in map(rule.fullmatch, stems) if match]
        if len(owners) == len(names) and 1 < len({person for person, _ in owners}) < len(names):
            return dict(zip(names, owners, strict=True))
    return {}
