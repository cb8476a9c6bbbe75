"""The design of a comparison: which methods, cameras and seeds, and the name of the study for each."""

import hashlib
from dataclasses import dataclass
from itertools import product
from typing import Any

from study.config.camera import CameraOptions, camera_settings

LONGEST_NAME = 200


@dataclass(frozen=True)
class Design:
    name: str
    methods: list[str]
    """Their labels."""
    cameras: list[dict[str, Any]]
    """With their defaults spelt out."""
    seeds: list[int]

    @property
    def studies(self) -> list[tuple[str, dict[str, Any], int]]:
        """Each one's method, camera and seed. Those that film the same probes follow one another."""
        triples = product(self.seeds, self.cameras, self.methods)
        return [(method, camera, seed) for seed, camera, method in triples]

    def study_name(self, method: str, camera: dict[str, Any], seed: int) -> str:
        """It does not depend on what else is compared, so a larger comparison finds the study again."""
        unusual = CameraOptions.model_validate(camera).model_dump(mode="json", exclude_defaults=True)
        settings = camera_settings({"scale": camera["scale"]} | unusual)
        words = (f"{key}{str(value).removesuffix('.0')}" for key, value in settings.items())
        name = "-".join([self.name, method, *words, f"seed{seed}"])
        if len(name) <= LONGEST_NAME:
            return name
        return f"{name[: LONGEST_NAME - 13]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
