"""What a part needs of a machine while it runs."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

GIB = 1 << 30


@dataclass(frozen=True)
class Resources:
    """Ray runs a task where this much is free. It reserves the amounts, and does not enforce them."""

    cpus: float = 1
    gpus: float = 0
    """A share of one GPU, or a whole number of them."""
    memory: float = 0
    """In GiB."""

    def __post_init__(self) -> None:
        if not all(amount == 0 or 0.001 <= amount < 1e9 for amount in astuple(self)) or not self.cpus:
            raise ValueError(f"{self!r} needs some CPU, and each amount is 0 or at least 0.001")
        if any(amount > 1 and amount % 1 for amount in (self.cpus, self.gpus)):
            raise ValueError(f"{self!r}: above 1, cpus and gpus are whole numbers")

    @classmethod
    def largest(cls, demands: Iterable["Resources"]) -> "Resources":
        """Enough for any one of them at a time."""
        amounts = [(demand.cpus, demand.gpus, demand.memory) for demand in demands]
        return cls(*map(max, zip(*amounts, strict=True)))
