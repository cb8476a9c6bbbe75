"""Folds cut into shards of people, as the arrays that workers are given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from study.data.faces import Faces
from study.evaluation.protocol import Fold
from study.execution.steps import SharedArrays

SHARD_PIXELS = 1 << 19
"""High-resolution pixels, over all frames, that make a task worth its overhead."""
MIN_SHARDS, MAX_SHARDS = 4, 64
LARGEST_SHARD = 1 << 24
"""Pixels beyond which a shard is split even though there are MAX_SHARDS."""
SHOWN = 6


@dataclass(frozen=True)
class Shard:
    given: SharedArrays
    samples: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True)
class Sampler:
    """Takes samples out of `faces`, labelled by their place among the enrolled `people`."""

    faces: Faces
    people: tuple[str, ...]
    pixels_each: int
    recorded: bool = False
    """Whether the faces come from a real camera instead of passing through the simulated one."""

    @cached_property
    def labels(self) -> np.ndarray:
        place = {name: label for label, name in enumerate(self.people)}
        return np.array([place.get(name, -1) for name in self.faces.people])[self.faces.labels]

    def stills(self, samples: np.ndarray) -> SharedArrays:
        return SharedArrays(pixels=self.faces.pixels[samples, 0], labels=self.labels[samples])

    def shards(self, samples: np.ndarray, repeat: int, least: int = 1) -> list[Shard]:
        """People are dealt out in turn, so each shard is a fair sample and depends on the data alone."""
        _, person = np.unique(self.labels[samples], return_inverse=True)
        pixels = len(samples) * self.pixels_each
        count = max(least, min(pixels // SHARD_PIXELS, MAX_SHARDS), pixels // LARGEST_SHARD)
        return [
            self.shard(samples[person % count == turn], repeat)
            for turn in range(min(count, person.max() + 1))
        ]

    def shard(self, samples: np.ndarray, repeat: int) -> Shard:
        person = self.faces.labels[samples]
        place = samples - np.searchsorted(self.faces.labels, person)
        draws = np.column_stack([np.full(len(samples), repeat), person, place])
        pixels = {"recorded" if self.recorded else "pixels": self.faces.pixels[samples]}
        return Shard(
            SharedArrays(**pixels, draws=draws, labels=self.labels[samples]), samples, self.labels[samples]
        )


class ShardedFold:
    def __init__(self, fold: Fold, gallery: Sampler, probes: Sampler, least: int) -> None:
        self.fold, self._sampler = fold, gallery
        self.gallery = gallery.stills(fold.gallery)
        self.training = self.gallery if fold.training is fold.gallery else gallery.stills(fold.training)
        self.shards = probes.shards(fold.probes, fold.repeat, least)

    @cached_property
    def gallery_shards(self) -> list[Shard]:
        """For recognisers that train on what the camera makes of the gallery."""
        return self._sampler.shards(self.fold.gallery, self.fold.repeat)


class ProbeSet:
    """The probes that one score is taken on: validation, test or all."""

    def __init__(self, folds: list[Fold], gallery: Sampler, probes: Sampler) -> None:
        self.folds = [ShardedFold(fold, gallery, probes, -(-MIN_SHARDS // len(folds))) for fold in folds]
        self.shards = [shard for fold in self.folds for shard in fold.shards]
        self.samples = np.concatenate([shard.samples for shard in self.shards])
        self.labels = probes.labels[self.samples]
        self.fold_numbers = np.repeat(np.arange(len(folds)), [len(fold.probes) for fold in folds])
        self.who = SharedArrays(samples=self.samples, labels=self.labels)
        self.early = -(-len(self.shards) // 4)
        """How many shards a trial runs before it can be pruned."""
        self.shown = _spread(self.shards[0].labels)
        """The first shard's probes that every sheet shows."""


def _spread(labels: np.ndarray) -> np.ndarray:
    """Places of up to SHOWN probes: one a person before any second one, and not all in the same light."""
    _, first, counts = np.unique(labels, return_index=True, return_counts=True)
    person = np.repeat(np.arange(len(first)), counts)
    turn = (np.arange(len(labels)) - first[person] - 2 * person) % counts[person]
    return np.sort(np.argsort(turn, kind="stable")[:SHOWN])
