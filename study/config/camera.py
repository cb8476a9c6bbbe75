"""The `camera` section of a config, and the set of studies that its lists stand for."""

import itertools
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from fsr_core.camera import Camera, Sensor
from study.components.section import Section
from study.config.messages import BadKey

MAX_FRAMES = 1024
MAX_CAMERAS = 1000
_BOUNDS = {"psf_sigma": (0, 64), "motion_blur": (0, 256), "noise": (0, 255), "jpeg": (1, 100)}


def _bounded(name: str, default: Any) -> Any:
    return Field(default=default, ge=_BOUNDS[name][0], le=_BOUNDS[name][1])


class Variation(Section):
    """Ranges from which each probe draws its own value."""

    psf_sigma: tuple[float, float] | None = None
    motion_blur: tuple[float, float] | None = None
    noise: tuple[float, float] | None = None
    jpeg: tuple[int, int] | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _as_ends(cls, value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {"low", "high"}:
            return value["low"], value["high"]
        if value is not None and not (isinstance(value, list | tuple) and len(value) == 2):
            raise ValueError("should be a range: [low, high] or {low: …, high: …}")
        return value

    @model_validator(mode="after")
    def _within_bounds(self) -> Self:
        for name, (low, high) in self.ranges.items():
            if not _BOUNDS[name][0] <= low <= high <= _BOUNDS[name][1]:
                raise ValueError("{} should run upwards, within {} to {}".format(name, *_BOUNDS[name]))
        return self

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return {name: ends for name, ends in self if ends}


class CameraOptions(Section):
    scale: int = Field(default=4, ge=1, le=64)
    psf_sigma: float = _bounded("psf_sigma", 1.5)
    psf_size: int | None = Field(default=None, ge=1, le=255)
    sensor: Sensor = "area"
    noise: float = _bounded("noise", 0.0)
    frames: int = Field(default=1, ge=1, le=MAX_FRAMES)
    jitter: float = Field(default=2.0, ge=0, le=64)
    motion: Literal["known", "estimated", "global", "blocks"] = "known"
    motion_error: float = Field(default=0.0, ge=0, le=64)
    motion_blur: float | None = _bounded("motion_blur", None)
    jpeg: int | None = _bounded("jpeg", None)
    vary: Variation | None = None
    degradation: dict[str, Any] | None = None

    @field_validator("psf_size")
    @classmethod
    def _has_a_centre(cls, size: int | None) -> int | None:
        if size and size % 2 == 0:
            raise ValueError("must be odd, so that the blur has a centre")
        return size

    @field_validator("degradation", mode="before")
    @classmethod
    def _is_named(cls, value: Any) -> Any:
        return None if value is None else named(value)

    def build(self, shape: tuple[int, int]) -> Camera:
        """The linear camera that methods assume. What varies is at the middle of its range."""
        middles = {name: sum(ends) / 2 for name, ends in self.vary.ranges.items()} if self.vary else {}
        values: dict[str, Any] = dict(self) | middles
        return Camera(shape, **{name: values[name] for name in Camera.__dataclass_fields__ if name in values})


def named(part: Any) -> Any:
    """A part's section, which may be written as its name alone."""
    if isinstance(part, dict) and "name" not in part:
        raise ValueError("needs a name, such as mine:Mine")
    return {"name": part} if isinstance(part, str) else part


def listed_cameras(listed: Any) -> dict[str, dict[str, Any]]:
    """Each camera of a section that is a list or has lists as values, by a suffix that says what differs."""
    sections = listed if isinstance(listed, list) else [listed]
    if not all(isinstance(section, dict) for section in sections):
        raise BadKey("camera", "should hold keys and values")
    combinations = itertools.chain.from_iterable(map(_combinations, sections))
    cameras = list(itertools.islice(combinations, MAX_CAMERAS + 1))
    if not 1 <= len(cameras) <= MAX_CAMERAS:
        raise BadKey("camera", f"should list from 1 to {MAX_CAMERAS} cameras")
    settings = list(map(camera_settings, cameras))
    differing = {
        key for own in settings for key in own if any(own[key] != other.get(key) for other in settings)
    }
    return {
        "".join(f"-{key}{value}" for key, value in own.items() if key in differing): camera
        for own, camera in zip(settings, cameras, strict=True)
    }


def _combinations(section: dict[str, Any]) -> Any:
    """The lists under `vary` are ranges, and those under `degradation` values of a user's parameters."""
    choices = (value if isinstance(value, list) else [value] for value in section.values())
    return (dict(zip(section, row, strict=True)) for row in itertools.product(*choices))


def camera_settings(camera: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in camera.items():
        text = "to".join(map(str, value)) if isinstance(value, list) else value
        settings |= camera_settings(value, f"{key}_") if isinstance(value, dict) else {prefix + key: text}
    return settings
