"""Short names for the cameras of a comparison, from the settings in which they differ."""

from typing import Any

from study.config.camera import camera_settings
from study.results.phrases import plain


def varying(cameras: list[dict[str, Any]]) -> list[str]:
    settings = list(map(camera_settings, cameras))
    keys = dict.fromkeys(key for own in settings for key in own)
    return [key for key in keys if any(own.get(key) != settings[0].get(key) for own in settings)]


def described(camera: dict[str, Any], keys: list[str]) -> str:
    """As in `scale 4, noise 8`."""
    own = camera_settings(camera)
    return ", ".join(f"{key} {_exact(own[key])}" if key in own else f"no {key}" for key in keys)


def _exact(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else plain(value)


def camera_labels(cameras: list[dict[str, Any]]) -> list[str]:
    keys = varying(cameras) or ["scale"]
    return [described(camera, keys) for camera in cameras]
