"""Every key of a config, but for the parameters that methods and recognisers declare themselves."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from fsr_core.camera import Camera, Sensor
from study.components.section import Section
from study.data.options import DataOptions

MAX_TRIALS = 1_000_000
MAX_FRAMES = 1024

Selection = Annotated[int, Field(ge=1)] | Annotated[tuple[int, ...], Field(min_length=1)]
"""A count, drawn at random, or positions: from 1, or from -1 at the end."""


class ProtocolOptions(Section):
    gallery: Selection | None = None
    probes: Selection | None = None
    prior: Literal["gallery", "strangers"] = "gallery"
    repeats: int = Field(default=1, ge=1, le=100)
    folds: int | None = Field(default=None, ge=2, le=100)
    feature_dimension: int = Field(default=40, ge=1)


class CameraOptions(Section):
    scale: int = Field(default=4, ge=1, le=64)
    psf_sigma: float = Field(default=1.5, ge=0, le=64)
    psf_size: int | None = Field(default=None, ge=1, le=255)
    sensor: Sensor = "area"
    noise: float = Field(default=0.0, ge=0, le=255)
    frames: int = Field(default=1, ge=1, le=MAX_FRAMES)
    jitter: float = Field(default=2.0, ge=0, le=64)
    motion: Literal["known", "estimated", "global", "blocks"] = "known"
    motion_error: float = Field(default=0.0, ge=0, le=64)

    @field_validator("psf_size")
    @classmethod
    def _has_a_centre(cls, size: int | None) -> int | None:
        if size and size % 2 == 0:
            raise ValueError("must be odd, so that the blur has a centre")
        return size

    def build(self, shape: tuple[int, int]) -> Camera:
        return Camera(shape, **self.model_dump(exclude={"motion"}))


class SearchOptions(Section):
    trials: int = Field(default=100, ge=1, le=MAX_TRIALS)
    concurrency: int = Field(default=8, ge=1, le=10_000)
    sampler: Literal["tpe", "random", "grid", "cmaes"] = "tpe"
    space: dict[str, Any] = Field(default={"method": "default", "recognizer": "default"})
    prune: bool = False
    budget: float | None = Field(default=None, gt=0)
    timeout: float = Field(default=3600.0, gt=0, le=1e8)
    storage: str | None = Field(default=None, exclude=True, repr=False)


class ComputeOptions(Section):
    workers: Annotated[int, Field(ge=1, le=4096)] | Literal["auto"] = "auto"
    address: str = "local"


class TrackingOptions(Section):
    uri: str | None = Field(default=None, repr=False)


class Config(Section):
    """A study. Its dump leaves out where it runs and is stored, and with that every password."""

    name: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")
    seed: int = Field(default=0, ge=0, lt=2**63)
    data: DataOptions = Field(default_factory=DataOptions)
    protocol: ProtocolOptions = Field(default_factory=ProtocolOptions)
    camera: CameraOptions = Field(default_factory=CameraOptions)
    method: dict[str, Any] = Field(default={"name": "kim"})
    recognizer: dict[str, Any] = Field(default={"name": "fisherfaces"})
    method_folder: Path | None = None
    search: SearchOptions = Field(default_factory=SearchOptions)
    compute: ComputeOptions = Field(default_factory=ComputeOptions, exclude=True)
    tracking: TrackingOptions = Field(default_factory=TrackingOptions, exclude=True)

    @field_validator("name")
    @classmethod
    def _is_visible(cls, name: str) -> str:
        if name.isspace():
            raise ValueError("is blank")
        return name

    @field_validator("method", "recognizer")
    @classmethod
    def _is_named(cls, section: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        return cls.model_fields[str(info.field_name)].default | section

    def dump(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested sections as dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
