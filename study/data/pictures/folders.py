"""A folder per person, or files whose names hold the person."""

import re
from pathlib import PurePosixPath

from study.data.listing import Entry, Listing, numbered_people, some
from study.data.options import DataOptions
from study.data.paths import File
from study.data.pictures import doubts, images, video
from study.data.pictures.files import Found
from study.data.pictures.reader import PictureReader
from study.errors import InputError

Owners = dict[str, tuple[str, str | None]]
"""Person and condition by file."""

_NAME_RULES = (
    r"(?P<person>[^\d/]*\d+)[\W_]*(?P<condition>[^/]*?)",  # subject02.sad, m-001-14
    r"(?P<person>[^/]+?)[\W_]*(?<!\d)\d+\)?",  # Ada_Lovelace_0003, ada (3)
    r"(?P<person>[^/_.]+)[_.]?(?P<condition>[^/]*?)",  # ada_smiling
)


def list_folder(root: File, found: Found, options: DataOptions, reader: PictureReader) -> Listing:
    if not found.pictures:
        raise InputError(" ".join([f"{root} holds no images or videos.", *found.notes()]))
    if options.per_person:
        owners = _by_count(root, found.pictures, options.per_person)
    elif options.pattern:
        owners = _by_pattern(found.pictures, options.pattern)
    else:
        owners = _by_layout(root, found.pictures)
    if not owners:
        problem = "data.pattern matches none of" if options.pattern else "Cannot tell the people from"
        fields = "".join(map(str, doubts.name_fields(found.pictures)))
        raise InputError(
            f"{problem} the file names in {root} ({some(found.pictures, 3)}). Use a folder per person, "
            "give a manifest as data.path, set data.per_person if the files are in order, or set "
            rf"data.pattern, as in '(?P<person>\d+)_'.{fields}"
        )
    listing = Listing(notes=found.notes())
    for name, (person, condition) in owners.items():
        path = root / name
        listing.entries.append(Entry(person, name, reader.frames_of([path]), video.is_video(path), condition))
    last = listing.entries[-1]
    listing.notes.append(f"People come from the paths: {last.source} shows {last.person}.")
    if ownerless := [name for name in found.pictures if name not in owners]:
        listing.notes.append(f"Skipped {len(ownerless):,} × picture of no person, such as {ownerless[0]}.")
    return listing


def _owner(match: re.Match[str]) -> tuple[str, str | None]:
    groups = match.groupdict()
    return groups.get("person", match[1]), groups.get("condition") or None


def _by_count(root: File, names: list[str], per_person: int) -> Owners:
    if len({name.rpartition("/")[0] for name in names}) > 1:
        raise InputError(
            f"data.per_person is for faces without labels, but {root} has them in several folders. "
            "To keep some of each person's images, set data.images."
        )
    people = numbered_people(len(names), per_person, root)
    return {name: (person, None) for name, person in zip(names, people, strict=True)}


def _by_pattern(names: list[str], pattern: str) -> Owners:
    matches = {name: re.search(pattern, name) or re.search(pattern, name.split("/")[-1]) for name in names}
    return {name: _owner(match) for name, match in matches.items() if match and _owner(match)[0]}


def _by_layout(root: File, names: list[str], depth: int = 0) -> Owners:
    """People are the folders `depth` levels down, unless most files lie loose at that level."""
    folders = {name: name.split("/")[depth] for name in names if name.count("/") > depth}
    if 2 * len(folders) < len(names):
        return _by_name(root, [name for name in names if name not in folders])
    if len(set(folders.values())) == 1 and (wrapped := _by_layout(root, list(folders), depth + 1)):
        return wrapped
    doubts.check_folders(folders, depth, root)
    return {name: (person, None) for name, person in folders.items()}


def _by_name(root: File, names: list[str]) -> Owners:
    """The first rule that reads every name, and finds several people but fewer than names."""
    suffixes = images.SUFFIXES | video.SUFFIXES
    paths = map(PurePosixPath, names)
    stems = [path.stem if path.suffix.lower() in suffixes else path.name for path in paths]
    for rule in _NAME_RULES:
        owners = [_owner(match) for match in map(re.compile(rule).fullmatch, stems) if match]
        if len(owners) == len(names) and 1 < len({person for person, _ in owners}) < len(set(stems)):
            people = {name: person for name, (person, _) in zip(names, owners, strict=True)}
            doubts.check_names(people, rf"(?:^|/){rule}(?:\.\w+)$", root)
            return dict(zip(names, owners, strict=True))
    return {}
