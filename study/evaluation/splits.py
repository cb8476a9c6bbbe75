"""Which faces train the prior, which are enrolled, which are recognised and which are impostors'."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from study.config.messages import BadKey
from study.config.schema import Config
from study.data.faces import Faces
from study.data.listing import some
from study.errors import InputError
from study.evaluation.draws import NOBODY, Draws, Person, Purpose, clip_numbers
from study.evaluation.face_sets import FaceSets


@dataclass(frozen=True)
class Samples:
    """Some of a set's faces."""

    faces: Faces
    numbers: np.ndarray

    def __len__(self) -> int:
        return len(self.numbers)


@dataclass(frozen=True)
class Split:
    prior: Samples
    gallery: Samples
    probes: Samples
    """Of the enrolled people."""
    impostors: Samples
    """The probes of people who are neither enrolled nor in the prior."""
    repeat: int

    @property
    def filmed(self) -> int:
        """How many samples may pass through the camera."""
        return len(self.gallery) + len(self.probes) + len(self.impostors)


@dataclass(frozen=True)
class Splits:
    people: tuple[str, ...]
    """The enrolled."""
    validation: list[Split]
    """What trials are scored on; none if nothing is tuned."""
    test: list[Split]
    """The held-out probes of a sweep; all probes if nothing is tuned."""
    notes: list[str]
    """What was left out."""
    warnings: list[str]
    """What flatters the rates."""

    @property
    def all(self) -> list[Split]:
        return self.validation + self.test

    @property
    def has_impostors(self) -> bool:
        return bool(self.test[0].impostors)

    @cached_property
    def digest(self) -> str:
        """Equal where the same samples have the same roles."""
        parts = [part.numbers.tolist() for one in self.all for part in (one.prior, one.gallery, one.probes)]
        parts += [one.impostors.numbers.tolist() for one in self.all if one.impostors]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def draw_splits(sets: FaceSets, config: Config, *, tuning: bool) -> Splits:
    protocol = _Protocol(sets, config)
    validation, test = protocol.validation_and_test() if tuning else ([], protocol.all_probes())
    people = tuple(person.name for person in protocol.people)
    repeated = [
        f"{who} left out for repeating another image: {len(numbers)}."
        for who, numbers in protocol.repeated.items()
        if numbers
    ]
    return Splits(people, validation, test, protocol.notes + repeated, _shared_clips(test[0]))


class _Protocol:
    def __init__(self, sets: FaceSets, config: Config) -> None:
        self._sets, self._options = sets, config.protocol
        self._draws = draws = Draws(sets, config.protocol, config.seed)
        self.people, self.notes = draws.eligible(), list[str]()
        self.repeated: dict[str, set[int]] = {"Probes": set(), "Impostors' probes": set()}
        """Those that the first repeat's splits leave out."""
        if len(draws.copies):
            self.notes.append(f"Images left out for being another photo saved again: {len(draws.copies)}.")
        eligible = {person.number for person in self.people}
        if short := [name for number, name in enumerate(sets.main.people) if number not in eligible]:
            self.notes.append(f"People left out for too few images: {len(short)} ({some(short, 8)}).")
        self._impostors = self._set_impostors_aside()
        self._prior: Samples | None = None
        """None if each split's gallery trains it."""
        if config.data.prior:
            assert sets.prior
            self._prior = Samples(sets.prior, np.arange(len(sets.prior.labels)))
        elif config.protocol.prior == "strangers":
            self._prior = self._set_strangers_aside()
        elif config.protocol.prior == "others":
            self._prior = self._others()

    def _set_impostors_aside(self) -> list[Person]:
        """Those of `protocol.impostors` and those whom the gallery lacks, in a random order."""
        count, rng = self._options.impostors or 0, self._draws.generator(Purpose.IMPOSTORS)
        probed = [person for person in self.people if len(person.candidates)]
        if count > (most := min(len(probed) - 1, len(self.people) - 2)) and count:
            raise BadKey(
                "protocol.impostors",
                f"{count} leaves too few to enrol of {len(probed)} people with probes; the most is {most}",
            )
        drawn = [probed[place] for place in rng.permutation(len(probed))[:count]]
        numbers = {person.number for person in drawn}
        self.people = [person for person in self.people if person.number not in numbers]
        if unknown := [person for person in self._draws.unknown if len(person.candidates)]:
            names = some([person.name for person in unknown])
            self.notes.append(f"Taken as impostors, since the gallery has nobody of their name: {names}.")
        impostors = drawn + unknown
        return [impostors[place] for place in rng.permutation(len(impostors))]

    def _set_strangers_aside(self) -> Samples:
        people = self.people
        if len(people) < 3:
            raise BadKey("protocol.prior", "strangers needs at least three people")
        outside = set(self._draws.generator(Purpose.STRANGERS).permutation(len(people))[: len(people) // 2])
        self.people = [person for place, person in enumerate(people) if place not in outside]
        return Samples(self._sets.main, np.concatenate([people[place].samples for place in sorted(outside)]))

    def _others(self) -> Samples:
        faces = self._sets.prior or self._sets.main
        taken = {person.name for person in self.people + self._impostors}
        is_other = np.array([name not in taken for name in faces.people])
        if not is_other.any():
            raise BadKey(
                "protocol.prior",
                "others needs people who are left out, and all are enrolled; set data.subjects",
            )
        return Samples(faces, np.flatnonzero(is_other[faces.labels]))

    def all_probes(self) -> list[Split]:
        """One split a repeat, with every probe."""
        return [
            self._split(*self._draw(self.people, repeat), self._draw(self._impostors, repeat)[1], repeat)
            for repeat in range(self._options.repeats)
        ]

    def validation_and_test(self) -> tuple[list[Split], list[Split]]:
        """The first split fixes the test images; repeats only redraw gallery and validation from the rest."""
        galleries, probes = self._draw(self.people, 0)
        validating, testing = self._halves_of_impostors()
        if self._options.folds:
            validation = self._cross_validation(galleries, validating)
            seen = [split.impostors for split in validation]
            return validation, [self._split(galleries, probes, self._draw(testing, 0)[1], 0, seen)]
        held = list(map(self._draws.test_half, self.people, probes))
        untested = [self._draws.without_rows(person, "test") for person in self.people]
        draws = [self._draw(untested, repeat, held) for repeat in range(self._options.repeats)]
        for role, parts in (("validation", draws[0][1]), ("test", held)):
            if (self._sets.probes or self._sets.main).splits and not any(map(len, parts)):
                raise InputError(
                    f"a sweep needs {role} images, and the manifest's split column gives it none; mark some "
                    f"rows {role} or probe, or add protocol.folds=3 to validate inside the gallery"
                )
        validating = [self._draws.without_rows(person, "test") for person in validating]
        validation = [self._split(*draw, self._draw(validating, r)[1], r) for r, draw in enumerate(draws)]
        searched_on = [
            part for split in validation for part in (split.gallery, split.probes, split.impostors)
        ]
        _, impostors = self._draw([self._draws.without_rows(person, "validation") for person in testing], 0)
        return validation, [
            self._split(draw[0], held, impostors, repeat, searched_on) for repeat, draw in enumerate(draws)
        ]

    def _halves_of_impostors(self) -> tuple[list[Person], list[Person]]:
        """Validation's and test's: a threshold is tested on other people than it was set on."""
        if len(self._impostors) == 1:
            raise BadKey(
                "protocol.impostors",
                "a sweep needs two or more impostors, since validation and test have different ones, and "
                f"there is only {self._impostors[0].name}; raise it",
            )
        return self._impostors[1::2], self._impostors[::2]

    def _draw(
        self, people: list[Person], repeat: int, held: list[np.ndarray] | None = None
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Galleries and probes, person by person."""
        held = held or [person.samples[:0] for person in people]
        drawn = [self._draws.split(person, repeat, own) for person, own in zip(people, held, strict=True)]
        return [gallery for gallery, _ in drawn], [probes for _, probes in drawn]

    def _cross_validation(self, galleries: list[np.ndarray], impostors: list[Person]) -> list[Split]:
        folds = self._options.folds or 0
        if self._sets.probes or min(map(len, galleries)) < folds:
            raise BadKey("protocol.folds", f"needs {folds} gallery images a person, and no data.probes")
        orders = [
            self._draws.generator(Purpose.FOLDS, 0, person.number).permutation(np.sort(gallery))
            for person, gallery in zip(self.people, galleries, strict=True)
        ]
        parts = [[order[fold::folds] for order in orders] for fold in range(folds)]
        unenrolled = np.concatenate([NOBODY, *self._draw(impostors, 0)[0]])
        return [
            self._split(
                map(np.setdiff1d, orders, part), part, [unenrolled[fold::folds]] if impostors else [], 0
            )
            for fold, part in enumerate(parts)
        ]

    def _split(
        self,
        galleries: Iterable[np.ndarray],
        probes: Iterable[np.ndarray],
        impostors: list[np.ndarray],
        repeat: int,
        seen: Sequence[Samples] = (),
    ) -> Split:
        """Joins the people, and leaves out each probe whose photo is used anywhere before it."""
        gallery = Samples(self._sets.main, np.sort(np.concatenate(list(galleries))))
        drawn = Samples(self._sets.probes or self._sets.main, np.sort(np.concatenate(list(probes))))
        if not drawn:
            raise InputError("too few images are left as probes; lower protocol.gallery")
        prior = self._prior or gallery
        kept = self._unused(drawn, [prior, gallery, *seen])
        if not kept:
            raise InputError("every probe repeats a gallery image, a training face or another probe")
        asking = Samples(drawn.faces, np.sort(np.concatenate([NOBODY, *impostors])))
        unknown = self._unused(asking, [prior, gallery, kept, *seen])
        if impostors and not unknown:
            raise InputError(
                "the impostors have no probe of their own: each is missing or repeats a gallery image, a "
                "training face or another probe; raise protocol.impostors, or keep them out of data.prior"
            )
        if not repeat:
            self.repeated["Probes"].update(np.setdiff1d(drawn.numbers, kept.numbers))
            self.repeated["Impostors' probes"].update(np.setdiff1d(asking.numbers, unknown.numbers))
        return Split(prior, gallery, kept, unknown, repeat)

    def _unused(self, probes: Samples, used: list[Samples]) -> Samples:
        photos, *taken = (self._sets.photos(part.faces)[part.numbers] for part in (probes, *used))
        is_first = np.isin(np.arange(len(photos)), np.unique(photos, return_index=True)[1])
        return Samples(probes.faces, probes.numbers[is_first & ~np.isin(photos, np.concatenate(taken))])


def _shared_clips(split: Split) -> list[str]:
    faces = split.gallery.faces
    if not faces.clips or split.probes.faces is not faces:
        return []
    clips = clip_numbers(faces)
    shared = split.probes.numbers[np.isin(clips[split.probes.numbers], clips[split.gallery.numbers])]
    people = len(set(faces.labels[shared]))
    note = (
        f"{len(shared)} of {len(split.probes)} probes, of {people} {'person' if people == 1 else 'people'}, "
        "come from the same clip as their gallery. That flatters the rate, since the sitting is the same."
    )
    return [note] if len(shared) else []
