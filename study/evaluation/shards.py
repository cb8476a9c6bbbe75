"""Splits cut into shards of people, as the arrays that workers are given."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from study.evaluation.draws import NOBODY
from study.evaluation.splits import Samples, Split
from study.execution.steps import SharedArrays

SHARD_PIXELS = 1 << 19
"""High-resolution pixels, over all frames, that make a task worth its overhead."""
MIN_SHARDS, MAX_SHARDS = 4, 64
LARGEST_SHARD = 1 << 24
"""Pixels beyond which a shard is split even though there are MAX_SHARDS."""
SHOWN = 6


@dataclass(frozen=True)
class Shard:
    arrays: SharedArrays
    """`pixels` to film, or `recorded` frames; `draws`, which seed the camera; and `labels`."""
    samples: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True)
class Sharder:
    """Labels samples by their place among the enrolled `people`, and cuts them into shards."""

    people: tuple[str, ...]
    pixels_each: int

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: label for label, name in enumerate(self.people)}

    def labels(self, samples: Samples) -> np.ndarray:
        """-1 for a person who is not enrolled."""
        names = samples.faces.people
        return np.array([self._places.get(names[own], -1) for own in samples.faces.labels[samples.numbers]])

    def stills(self, samples: Samples) -> SharedArrays:
        return SharedArrays(pixels=samples.faces.pictures[samples.numbers, 0], labels=self.labels(samples))

    def shards(self, samples: Samples, repeat: int, least: int = 1, *, recorded: bool = False) -> list[Shard]:
        """People are dealt out in turn, so each shard is a fair sample and depends on the data alone."""
        _, person = np.unique(samples.faces.labels[samples.numbers], return_inverse=True)
        pixels = len(samples) * self.pixels_each
        count = max(least, min(pixels // SHARD_PIXELS, MAX_SHARDS), pixels // LARGEST_SHARD)
        return [
            self.shard(
                Samples(samples.faces, samples.numbers[person % count == turn]), repeat, recorded=recorded
            )
            for turn in range(min(count, person.max(initial=-1) + 1))
        ]

    def shard(self, samples: Samples, repeat: int, *, recorded: bool = False) -> Shard:
        faces, numbers, labels = samples.faces, samples.numbers, self.labels(samples)
        person = faces.labels[numbers]
        place = numbers - np.searchsorted(faces.labels, person)
        draws = np.column_stack([np.full(len(numbers), repeat), person, place])
        pixels = {"recorded" if recorded else "pixels": faces.pictures[numbers]}
        return Shard(SharedArrays(**pixels, draws=draws, labels=labels), numbers, labels)


class ShardedSplit:
    def __init__(self, split: Split, sharder: Sharder, least: int) -> None:
        self.split, self._sharder = split, sharder
        self._is_recorded = split.probes.faces is not split.gallery.faces
        self.gallery = sharder.stills(split.gallery)
        self.training = self.gallery if split.prior is split.gallery else sharder.stills(split.prior)
        self.shards = sharder.shards(split.probes, split.repeat, least, recorded=self._is_recorded)
        self.impostor_shards = sharder.shards(split.impostors, split.repeat, recorded=self._is_recorded)
        self.pieces = cache(self._new_pieces)
        """The shard at a place, as up to `count` runs of whole people in its own order."""

    @cached_property
    def gallery_shards(self) -> list[Shard]:
        """For recognisers that train on what the camera makes of the gallery."""
        return self._sharder.shards(self.split.gallery, self.split.repeat)

    def _new_pieces(self, place: int, count: int) -> list[Shard]:
        shard = self.shards[place]
        people = np.array_split(np.unique(shard.labels), count)
        return [self.shard_of(shard.samples[np.isin(shard.labels, some)]) for some in people if len(some)]

    @cached_property
    def pair(self) -> list[Shard]:
        """Two people's probes together, and then each one's alone."""
        probes = self.split.probes
        people = probes.faces.labels[probes.numbers]
        apart = [probes.numbers[people == person] for person in np.unique(people)[:2]]
        return list(map(self.shard_of, [np.concatenate(apart), *apart]))

    def shard_of(self, numbers: np.ndarray) -> Shard:
        """Any of the split's probes."""
        samples = Samples(self.split.probes.faces, numbers)
        return self._sharder.shard(samples, self.split.repeat, recorded=self._is_recorded)


class ProbeSet:
    """The probes that one score is taken on: validation, test or all."""

    def __init__(self, splits: list[Split], sharder: Sharder) -> None:
        self.faces = splits[0].probes.faces
        self.splits = [ShardedSplit(split, sharder, -(-MIN_SHARDS // len(splits))) for split in splits]
        self.shards = [shard for split in self.splits for shard in split.shards]
        self.samples = np.concatenate([shard.samples for shard in self.shards])
        self.labels = np.concatenate([shard.labels for shard in self.shards])
        self.split_numbers = np.repeat(np.arange(len(splits)), [len(split.probes) for split in splits])
        self.impostor_shards = [shard for split in self.splits for shard in split.impostor_shards]
        self.impostors = np.concatenate([NOBODY, *(shard.samples for shard in self.impostor_shards)])
        """Their samples, which are not among `samples`."""
        self.impostor_split_numbers = np.repeat(
            np.arange(len(splits)), [len(one.impostors) for one in splits]
        )
        _, impostor = np.unique(self.faces.labels[self.impostors], return_inverse=True)
        self.probe_ids = SharedArrays(
            samples=np.concatenate([self.samples, self.impostors]),
            people=np.concatenate([self.labels, len(sharder.people) + impostor]),
        )
        """Of the enrolled people's probes and then the impostors', who are numbered on from the enrolled."""
        self.early = -(-len(self.shards) // 4)
        """How many shards a trial runs before it can be pruned."""
        self.shown = _spread(self.shards[0].labels)
        """The first shard's probes that every sheet shows."""

    @property
    def order(self) -> np.ndarray:
        """From the shards' order to that of results: by split, and within it as in the data."""
        return np.lexsort((self.samples, self.split_numbers))

    @property
    def impostor_order(self) -> np.ndarray:
        return np.lexsort((self.impostors, self.impostor_split_numbers))


def _spread(labels: np.ndarray) -> np.ndarray:
    """Places of up to SHOWN probes: one a person before any second one, and not all in the same light."""
    _, first, counts = np.unique(labels, return_index=True, return_counts=True)
    person = np.repeat(np.arange(len(first)), counts)
    turn = (np.arange(len(labels)) - first[person] - 2 * person) % counts[person]
    return np.sort(np.argsort(turn, kind="stable")[:SHOWN])
