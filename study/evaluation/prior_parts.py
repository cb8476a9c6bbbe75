"""The prior's faces in two parts, so that one can show how a fit on the other treats unseen people."""

from functools import cached_property

import numpy as np

from study.config.messages import BadKey
from study.evaluation.shards import SHARD_PIXELS, Shard, Sharder
from study.evaluation.splits import Samples
from study.execution.steps import SharedArrays

_REPEAT = 1000
"""Seeds the camera for the prior's faces: alike in every repeat, and unlike any probe."""
_EACH = 4
"""Images taken of a person, unless people are too few, so that the part set aside has many people."""


class PriorPart:
    def __init__(self, samples: Samples, sharder: Sharder) -> None:
        self.samples, self._sharder = samples, sharder
        self.people = samples.faces.labels[samples.numbers]

    @cached_property
    def stills(self) -> SharedArrays:
        return self._sharder.stills(self.samples)

    @cached_property
    def shards(self) -> list[Shard]:
        """In the samples' order."""
        count = np.clip(len(self.samples) * self._sharder.pixels_each // SHARD_PIXELS, 1, len(self.samples))
        pieces = np.array_split(self.samples.numbers, count)
        return [self._sharder.shard(Samples(self.samples.faces, piece), _REPEAT) for piece in pieces]

    def first(self, count: int) -> "PriorPart":
        return PriorPart(Samples(self.samples.faces, self.samples.numbers[:count]), self._sharder)


def set_aside(prior: Samples, count: int, sharder: Sharder) -> tuple[PriorPart, PriorPart]:
    """The rest, and up to `count` faces of at most half the people, none of whom is in the rest.

    The choice depends on the data alone. With fewer than four people, each image counts as a person.
    """
    if len(prior) < 2:
        raise BadKey("protocol.prior", "has only one face, so none can be set aside")
    people = np.unique(prior.faces.labels[prior.numbers], return_inverse=True)[1]
    people = people if people.max() >= 3 else np.arange(len(prior))
    rng, total = np.random.default_rng(0), people.max() + 1
    turns = rng.permutation(total)[people]
    order = np.lexsort((rng.random(len(prior)), turns))
    turns = turns[order]
    place = np.arange(len(turns)) - np.searchsorted(turns, turns)
    each = max(_EACH, len(prior) // total)
    taken = np.flatnonzero((turns < total // 2) & (place < each))[:count]
    rest, aside = np.sort(order[turns > turns[taken[-1]]]), order[taken]
    return tuple(PriorPart(Samples(prior.faces, prior.numbers[own]), sharder) for own in (rest, aside))  # type: ignore[return-value]
