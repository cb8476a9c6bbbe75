"""Drawing each person's gallery and probes.

Draws depend on the seed, the repeat and the person, so that changing a test image moves no other image.
"""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from study.config.messages import BadKey
from study.config.schema import ProtocolOptions, Selection
from study.data.faces import Faces
from study.data.subset import choose_images
from study.errors import InputError
from study.evaluation.face_sets import FaceSets

NOBODY = np.zeros(0, int)


class Purpose(IntEnum):
    """Each kind of draw has a stream of its own."""

    GALLERY, PROBES, HALVES, FOLDS, STRANGERS, IMPOSTORS = range(6)


@dataclass(frozen=True)
class Person:
    number: int
    name: str
    samples: np.ndarray
    """Of the main set."""
    candidates: np.ndarray
    """The samples that may become probes, of the probes' set."""


class Draws:
    """Sample numbers for one person at a time."""

    def __init__(self, sets: FaceSets, options: ProtocolOptions, seed: int) -> None:
        self._faces, self._probe_faces = sets.main, sets.probes or sets.main
        self._options, self._seed, self._is_one_set = options, seed, sets.probes is None
        self._roles = np.array(self._probe_faces.splits or ["probe"] * len(self._probe_faces.labels))
        self._clips = clip_numbers(sets.main) if self._is_one_set and sets.main.clips else None
        self.copies = NOBODY if self._has_fixed_roles else _copies(sets.main, sets.photos(sets.main))
        """Samples that take no part, since they are another of the person's photos saved again."""
        self._gallery_items = _matches(self._faces, options.gallery, "protocol.gallery")
        self.everyone, self.unknown = self._people()
        """The main set's people, and those who are only in `data.probes`."""
        self.count = options.gallery or max(1, int(np.median([len(p.samples) for p in self.everyone])) // 2)
        """`protocol.gallery`, or its default."""

    @property
    def _has_fixed_roles(self) -> bool:
        selections = self._options.gallery, self._options.probes
        return bool(self._faces.splits) or any(isinstance(selection, tuple) for selection in selections)

    def _people(self) -> tuple[list[Person], list[Person]]:
        faces, probe_faces = self._faces, self._probe_faces
        own = _by_person(faces, self.copies)
        unknown = [name for name in probe_faces.people if name not in own]
        if len(unknown) == len(probe_faces.people):
            raise BadKey("data.probes", f"the gallery has nobody called {', '.join(unknown[:5])}")
        probed = own if self._is_one_set else _by_person(probe_faces, NOBODY)
        allowed = _matches(probe_faces, self._options.probes, "protocol.probes")
        people = [
            Person(number, name, own.get(name, NOBODY), _matching(probed.get(name, NOBODY), allowed))
            for number, name in enumerate([*faces.people, *unknown])
        ]
        return people[: len(own)], people[len(own) :]

    def generator(self, purpose: Purpose, repeat: int = 0, person: int = 0) -> np.random.Generator:
        return np.random.default_rng([self._seed, purpose, repeat, person])

    def has_enough(self, person: Person) -> bool:
        """For a gallery and, unless the probes are a set of their own, a probe."""
        gallery, probes = self.split(person, 0)
        if self._faces.splits or (
            not self._options.gallery and (self._clips is not None or not self._is_one_set)
        ):
            wanted = 1
        elif isinstance(self.count, tuple):
            if not self._gallery_items[:, gallery].any(axis=1).all():
                return False
            wanted = sum(isinstance(item, int) for item in self.count)
        else:
            wanted = self.count
        return len(gallery) >= wanted and (len(probes) > 0 or not self._is_one_set)

    def split(self, person: Person, repeat: int, held: np.ndarray = NOBODY) -> tuple[np.ndarray, np.ndarray]:
        """The gallery and the probes, neither of which has any of the test probes that are `held` back."""
        gallery = self._gallery(person, repeat, held)
        probes = self.generator(Purpose.PROBES, repeat, person.number).permutation(person.candidates)
        probes = _without(probes, np.concatenate([gallery, held]) if self._is_one_set else held)
        if self._clips is not None and not (self._faces.splits or isinstance(self._options.probes, tuple)):
            elsewhere = ~np.isin(self._clips, self._clips[gallery])
            if elsewhere[probes].any() or elsewhere[held].any():
                probes = probes[elsewhere[probes]] if isinstance(self.count, int) else probes
        most = self._options.probes
        return gallery, probes[: most - len(held)] if isinstance(most, int) else probes

    def _gallery(self, person: Person, repeat: int, held: np.ndarray) -> np.ndarray:
        samples = person.samples
        if self._faces.splits:
            return samples[[self._faces.splits[index] == "gallery" for index in samples]]
        if isinstance(self.count, tuple):
            return _matching(samples, self._gallery_items)
        order = self.generator(Purpose.GALLERY, repeat, person.number).permutation(samples)
        if not self._is_one_set:
            return order[: self._options.gallery]
        reserved = person.candidates if isinstance(self._options.probes, tuple) else held
        order = _without(order, reserved)
        return (order if self._clips is None else self._clip_by_clip(order, reserved))[: self.count]

    def _clip_by_clip(self, order: np.ndarray, reserved: np.ndarray) -> np.ndarray:
        """`order` without the clips that are kept for the probes, and with each other clip's runs together.

        The default count gives way to this. One that the user set does not, and may so share a clip.
        """
        assert self._clips is not None and isinstance(self.count, int)
        clips = self._clips[order]
        turns = list(dict.fromkeys(clips.tolist()))
        grouped = order[np.argsort([turns.index(clip) for clip in clips], kind="stable")]
        kept_back = [self._clips[reserved]] if len(reserved) else reversed(turns)
        options = [grouped[~np.isin(self._clips[grouped], spare)] for spare in kept_back]
        best = max(options, key=lambda rest: min(len(rest), self.count), default=NOBODY)  # type: ignore[type-var,arg-type]
        return best if len(best) >= (self.count if self._options.gallery else 1) else order

    def test_half(self, person: Person, probes: np.ndarray) -> np.ndarray:
        """The probes that the data marks as test, and half of the unmarked; the odd one out alternates."""
        roles = self._roles[probes]
        free = self.generator(Purpose.HALVES, 0, person.number).permutation(np.sort(probes[roles == "probe"]))
        return np.concatenate([probes[roles == "test"], free[: (len(free) + person.number % 2) // 2]])

    def without_rows(self, person: Person, role: str) -> Person:
        """Without the probes that a manifest marks as `validation` or `test`."""
        return replace(person, candidates=person.candidates[self._roles[person.candidates] != role])

    def eligible(self) -> list[Person]:
        people = list(filter(self.has_enough, self.everyone))
        if len(people) < 2:
            sizes = [len(person.samples) for person in self.everyone]
            asked = ", ".join(map(str, self.count)) if isinstance(self.count, tuple) else self.count
            raise InputError(
                f"fewer than two people have enough images for protocol.gallery ({asked}) and a probe; "
                f"the data has {len(sizes)} people with {min(sizes)} to {max(sizes)} images each"
            )
        return people


def clip_numbers(faces: Faces) -> np.ndarray:
    """Equal for samples of one clip. A still is a clip of its own."""
    names = [clip or f"\0{sample}" for sample, clip in enumerate(faces.clips or [""] * len(faces.labels))]
    return np.unique(np.array(names, object), return_inverse=True)[1]


def _copies(faces: Faces, photos: np.ndarray) -> np.ndarray:
    """Samples that are an earlier one of the same person in another encoding or size.

    Exact repeats stay in the draw, as stored studies have them; they are left out where they become probes.
    """
    first: dict[tuple[int, int], int] = {}
    pairs = enumerate(zip(faces.labels.tolist(), photos.tolist(), strict=True))
    originals = np.array([first.setdefault(pair, sample) for sample, pair in pairs])
    later = np.flatnonzero(originals != np.arange(len(originals)))
    return later[(faces.pixels[later, 0] != faces.pixels[originals[later], 0]).any(axis=(1, 2))]


def _by_person(faces: Faces, left_out: np.ndarray) -> dict[str, np.ndarray]:
    samples = _without(np.arange(len(faces.labels)), left_out)
    return dict(
        zip(faces.people, np.split(samples, np.flatnonzero(np.diff(faces.labels[samples])) + 1), strict=True)
    )


def _without(samples: np.ndarray, others: np.ndarray) -> np.ndarray:
    return samples[~np.isin(samples, others)] if len(others) else samples


def _matches(faces: Faces, selection: Selection, key: str) -> np.ndarray:
    """`[items, samples]`: what each position, range or condition selects. A count draws from all samples."""
    if not isinstance(selection, tuple):
        return np.ones((1, len(faces.labels)), bool)
    matches = np.zeros((len(selection), len(faces.labels)), bool)
    for row, item in zip(matches, selection, strict=True):
        if isinstance(item, int):
            row[:] = (faces.positions == item).any(axis=1)
        else:
            row[choose_images(faces.positions, faces.conditions, [item], key)] = True
    return matches


def _matching(samples: np.ndarray, matches: np.ndarray) -> np.ndarray:
    return samples[matches[:, samples].any(axis=0)]
