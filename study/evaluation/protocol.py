"""Who trains, who is enrolled and who is asked about: the splits of a study.

Draws depend on the seed, the repeat and the person, never on pixels, so that changing a test image
cannot move any other image.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from study.config.messages import BadKey
from study.config.schema import ProtocolOptions
from study.data.faces import Faces, fingerprint
from study.errors import InputError

_GALLERY, _PROBES, _HALVES, _FOLDS, _STRANGERS = range(5)
Parts = list[np.ndarray]
"""Sample numbers, person by person."""


@dataclass(frozen=True)
class Fold:
    """Sample numbers: what the prior is fitted on, what is enrolled, and what is recognised."""

    training: np.ndarray
    gallery: np.ndarray
    probes: np.ndarray
    repeat: int


@dataclass(frozen=True)
class _Person:
    number: int
    samples: np.ndarray
    askable: np.ndarray
    """Samples of the probe set that may become probes."""


class Protocol:
    """The folds of a study. `probe_faces` is `faces` unless the probes are real low-resolution ones."""

    def __init__(self, faces: Faces, probe_faces: Faces, options: ProtocolOptions, seed: int) -> None:
        self._faces, self._probe_faces, self._options, self._seed = faces, probe_faces, options, seed
        self._shared = probe_faces is faces
        # Real probes have another size than the gallery, so the two are compared as they were stored.
        self._identity = np.array(
            [fingerprint(sample[0]) for sample in faces.pixels] if self._shared else faces.fingerprints
        )
        self._probe_identity = self._identity if self._shared else np.array(probe_faces.fingerprints)
        self._roles = np.array(probe_faces.splits or ["probe"] * len(probe_faces.labels))
        self.notes: list[str] = []
        self._people, self._strangers = self._part(self._eligible())
        self.people = tuple(faces.people[person.number] for person in self._people)

    def all_probes(self) -> list[Fold]:
        """One fold a repeat, with every probe: for scoring a configuration that is not being tuned."""
        return [self._fold(*self._draw(self._people, r), r) for r in range(self._options.repeats)]

    def validation_and_test(self) -> tuple[list[Fold], list[Fold]]:
        """The first split fixes the test images; repeats only redraw gallery and validation from the rest."""
        galleries, probes = self._draw(self._people, 0)
        if self._options.folds:
            return self._cross_validation(galleries), [self._fold(galleries, probes, 0)]
        held = [self._test_half(person, own) for person, own in zip(self._people, probes, strict=True)]
        untested = [replace(p, askable=p.askable[self._roles[p.askable] != "test"]) for p in self._people]
        draws = [self._draw(untested, r, held) for r in range(self._options.repeats)]
        for role, parts in (("validation", draws[0][1]), ("test", held)):
            if self._probe_faces.splits and not any(map(len, parts)):
                raise InputError(
                    f"a sweep needs {role} images, and the manifest's split column gives it none; mark some "
                    f"rows {role} or probe, or add protocol.folds=3 to validate inside the gallery"
                )
        validation = [self._fold(*draw, r) for r, draw in enumerate(draws)]
        seen = [index for fold in validation for index in (fold.probes, *[fold.gallery] * self._shared)]
        return validation, [self._fold(draw[0], held, r, seen) for r, draw in enumerate(draws)]

    def _generator(self, purpose: int, repeat: int, person: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, purpose, repeat, person])

    def _eligible(self) -> list[_Person]:
        faces, probe_faces = self._faces, self._probe_faces
        if unknown := sorted(set(probe_faces.people) - set(faces.people)):
            raise BadKey("data.probes", f"the gallery has nobody called {', '.join(unknown[:5])}")
        asked = dict(zip(probe_faces.people, _by_person(probe_faces), strict=True))
        everyone = [
            _Person(number, samples, _at(probe_faces, asked.get(name, samples[:0]), self._options.probes))
            for number, (name, samples) in enumerate(zip(faces.people, _by_person(faces), strict=True))
        ]
        sizes = [len(person.samples) for person in everyone]
        self._count = self._options.gallery or max(1, int(np.median(sizes)) // 2)
        fit = [self._has_enough(person) for person in everyone]
        if sum(fit) < 2:
            raise InputError(
                f"fewer than two people have enough images for protocol.gallery ({self._count}) and a probe; "
                f"the data has {len(everyone)} people with {min(sizes)} to {max(sizes)} images each"
            )
        if short := [faces.people[p.number] for p, enough in zip(everyone, fit, strict=True) if not enough]:
            self.notes.append(f"Left out for too few images: {len(short)} people ({', '.join(short[:8])}).")
        return [person for person, enough in zip(everyone, fit, strict=True) if enough]

    def _has_enough(self, person: _Person) -> bool:
        gallery, probes = self._split(person, 0, person.samples[:0])
        wanted = len(self._count) if isinstance(self._count, tuple) else self._count
        free = self._faces.splits or not (self._shared or self._options.gallery)
        return len(gallery) >= (1 if free else wanted) and (len(probes) > 0 or not self._shared)

    def _part(self, people: list[_Person]) -> tuple[list[_Person], np.ndarray | None]:
        """The enrolled people, and the strangers' images if the prior is theirs."""
        if self._options.prior == "gallery":
            return people, None
        if len(people) < 3:
            raise BadKey("protocol.prior", "strangers needs at least three people")
        outside = set(self._generator(_STRANGERS, 0, 0).permutation(len(people))[: len(people) // 2])
        images = np.concatenate([people[index].samples for index in sorted(outside)])
        return [person for index, person in enumerate(people) if index not in outside], images

    def _draw(self, people: list[_Person], repeat: int, held: Parts | None = None) -> tuple[Parts, Parts]:
        held = held or [person.samples[:0] for person in people]
        splits = [self._split(person, repeat, own) for person, own in zip(people, held, strict=True)]
        return [gallery for gallery, _ in splits], [probes for _, probes in splits]

    def _split(self, person: _Person, repeat: int, held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One person's gallery and probes, neither of which has any of the `held` probes."""
        samples, options = person.samples, self._options
        if self._faces.splits:
            gallery = samples[[self._faces.splits[index] == "gallery" for index in samples]]
        elif isinstance(self._count, tuple):
            gallery = _at(self._faces, samples, self._count)
        elif not (self._shared or options.gallery):
            gallery = samples
        else:
            reserved = person.askable if isinstance(options.probes, tuple) else held
            order = self._generator(_GALLERY, repeat, person.number).permutation(samples)
            gallery = order[~(np.isin(order, reserved) & self._shared)][: self._count]
        probes = self._generator(_PROBES, repeat, person.number).permutation(person.askable)
        probes = probes[~(np.isin(probes, gallery) & self._shared) & ~np.isin(probes, held)]
        return gallery, probes[: options.probes - len(held)] if isinstance(options.probes, int) else probes

    def _test_half(self, person: _Person, probes: np.ndarray) -> np.ndarray:
        """Half of the probes that the data does not place itself; the odd one out alternates."""
        roles = self._roles[probes]
        free = self._generator(_HALVES, 0, person.number).permutation(np.sort(probes[roles == "probe"]))
        return np.concatenate([probes[roles == "test"], free[: (len(free) + person.number % 2) // 2]])

    def _cross_validation(self, galleries: Parts) -> list[Fold]:
        folds = self._options.folds or 0
        if not self._shared or min(map(len, galleries)) < folds:
            raise BadKey("protocol.folds", f"needs {folds} gallery images a person, and no data.probes")
        orders = [
            self._generator(_FOLDS, 0, person.number).permutation(np.sort(gallery))
            for person, gallery in zip(self._people, galleries, strict=True)
        ]
        parts = [[order[fold::folds] for order in orders] for fold in range(folds)]
        return [self._fold(map(np.setdiff1d, orders, part), part, 0) for part in parts]

    def _fold(
        self, galleries: Iterable[Any], probes: Iterable[Any], repeat: int, seen: Iterable[Any] = ()
    ) -> Fold:
        """Joins the people, leaving out each probe that repeats an image which is used before it."""
        gallery, asked = np.sort(np.concatenate(list(galleries))), np.sort(np.concatenate(list(probes)))
        training = gallery if self._strangers is None else self._strangers
        used = [self._identity[gallery], self._identity[training], *(self._probe_identity[s] for s in seen)]
        _, first = np.unique(self._probe_identity[asked], return_index=True)
        kept = asked[np.sort(first)]
        kept = kept[~np.isin(self._probe_identity[kept], np.concatenate(used))]
        if not len(asked):
            raise InputError("too few images are left as probes; lower protocol.gallery")
        if not len(kept):
            raise InputError("every probe repeats a gallery image or another probe, so none can be scored")
        if len(kept) < len(asked) and not repeat:
            self.notes.append(f"Left out for repeating another image: {len(asked) - len(kept)} probes.")
        return Fold(training, gallery, kept, repeat)


def _by_person(faces: Faces) -> list[np.ndarray]:
    return np.split(np.arange(len(faces.labels)), np.flatnonzero(np.diff(faces.labels)) + 1)


def _at(faces: Faces, samples: np.ndarray, selection: int | tuple[int, ...] | None) -> np.ndarray:
    """Those of `samples` at the selected positions; a count or nothing selects among all."""
    if not isinstance(selection, tuple):
        return samples
    return samples[np.isin(faces.positions[samples], selection).any(axis=1)]
