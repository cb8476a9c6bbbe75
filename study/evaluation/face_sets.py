"""The sets of faces that a config names."""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from study.config.messages import BadKey
from study.config.schema import Config
from study.data.copies import photo_ids
from study.data.faces import Faces
from study.data.load import load
from study.data.options import DataOptions, Layout
from study.errors import InputError


@dataclass(frozen=True)
class FaceSets:
    main: Faces
    """The gallery comes from these, and so does all else that has no set of its own."""
    probes: Faces | None = None
    """Real low-resolution probes."""
    prior: Faces | None = None
    """`data.prior`, or for `protocol.prior: others` the main set before `data.subjects` chose from it."""

    @property
    def all(self) -> list[Faces]:
        return [faces for faces in (self.main, self.probes, self.prior) if faces]

    @cached_property
    def checksum(self) -> str:
        sums = [faces.checksum for faces in self.all]
        return sums[0] if len(sums) == 1 else hashlib.sha256("".join(sums).encode()).hexdigest()

    @cached_property
    def _photos(self) -> dict[int, np.ndarray]:
        return dict(zip(map(id, self.all), photo_ids(*self.all), strict=True))

    def photos(self, faces: Faces) -> np.ndarray:
        """A number for each sample of one of the sets. Copies of a photo share theirs, in whichever set."""
        return self._photos[id(faces)]


def load_face_sets(config: Config) -> FaceSets:
    return face_sets_for([config])[0]


def face_sets_for(configs: list[Config]) -> list[FaceSets]:
    """For configs that name the same data, which is read again only for a camera that needs other samples."""
    loaded, found = dict[tuple[int, int | None], FaceSets](), []
    main = cache(partial(load, configs[0].data))
    for config in configs:
        frames, scale = config.camera.frames, config.camera.scale
        _check_scale(faces := main(frames), scale)
        if (key := (frames, scale if config.data.probes else None)) not in loaded:
            loaded[key] = FaceSets(faces, _load_probes(config, faces), _load_prior(config, faces))
        found.append(loaded[key])
    return found


def _check_scale(faces: Faces, scale: int) -> None:
    if any(side % scale or side < 2 * scale for side in faces.shape):
        fitting = [max(2, round(side / scale)) * scale for side in faces.shape]
        size = "×".join(map(str, faces.shape))
        raise BadKey(
            "camera.scale", f"{scale} does not divide {size} faces into frames; set data.size='{fitting}'"
        )


def _load_probes(config: Config, faces: Faces) -> Faces | None:
    data, low = config.data, [side // config.camera.scale for side in faces.shape]
    if not data.probes:
        return None
    layout = {"pattern": data.pattern, "order": data.order, "shape": low if data.shape else None}
    options = _options(layout | {"path": data.probes, "size": low, "color": data.color}, data.probe_layout)
    probes = _load_other(options, config.camera.frames, "probes", "probe_layout")
    if data.subjects and (chosen := tuple(name for name in probes.people if name in faces.people)):
        return load(options.model_copy(update={"subjects": chosen}), config.camera.frames)
    return probes


def _load_prior(config: Config, faces: Faces) -> Faces | None:
    data, choice = config.data, config.protocol.prior
    if data.prior and choice != "gallery":
        raise BadKey("protocol.prior", f"{choice} and data.prior each say what trains the prior; give one")
    if data.prior:
        options = _options({"path": data.prior, "size": faces.shape, "color": data.color}, data.prior_layout)
        return _load_other(options, 1, "prior", "prior_layout")
    if choice == "others" and data.subjects:
        return load(data.model_copy(update={"subjects": None, "size": faces.shape}), config.camera.frames)
    return None


def _options(values: dict[str, Any], layout: Layout | None) -> DataOptions:
    return DataOptions.model_validate(values | (layout.model_dump(exclude_none=True) if layout else {}))


def _load_other(options: DataOptions, frames: int, key: str, layout_key: str) -> Faces:
    try:
        return load(options, frames)
    except InputError as error:
        named = [name for name in Layout.model_fields if f"data.{name}" in str(error)]
        advice = f" For the {key}, write data.{layout_key}='{{{named[0]}: …}}'." if named else ""
        raise BadKey(f"data.{key}", f"{error}{advice}") from None
