"""What a config fixes for a study: the faces, the camera and the splits."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from study.components.base import Setting
from study.config.catalog import build, settle
from study.config.messages import BadKey
from study.config.schema import Config
from study.data.faces import Faces
from study.data.load import load
from study.data.options import DataOptions, Layout
from study.errors import InputError
from study.evaluation.probe_set import ProbeSet, Sampler
from study.evaluation.protocol import Fold, Protocol
from study.methods.base import Method
from study.recognizers.base import Recognizer

BRIEF_PIXELS = 1 << 25
MAX_BYTES = 1 << 35


@dataclass(frozen=True)
class Candidate:
    """A method and a recogniser, ready to be scored."""

    method: Method
    recognizer: Recognizer
    config: Config
    """The complete config that gives this candidate."""


def load_faces(config: Config) -> tuple[Faces, Faces | None]:
    """The config's faces, and its real low-resolution probes if it has any."""
    faces, scale = load(config.data, config.camera.frames), config.camera.scale
    if any(side % scale or side < 2 * scale for side in faces.shape):
        fitting = [max(2, round(side / scale)) * scale for side in faces.shape]
        size = "×".join(map(str, faces.shape))
        raise BadKey(
            "camera.scale", f"{scale} does not divide {size} faces into frames; set data.size='{fitting}'"
        )
    return faces, _load_probes(config, faces) if config.data.probes else None


def _load_probes(config: Config, faces: Faces) -> Faces:
    data, low = config.data, [side // config.camera.scale for side in faces.shape]
    layout = {"pattern": data.pattern, "order": data.order, "shape": low if data.shape else None}
    layout |= data.probe_layout.model_dump(exclude_none=True) if data.probe_layout else {}
    options = DataOptions.model_validate(layout | {"path": data.probes, "size": low})
    try:
        probes = load(options, config.camera.frames)
    except InputError as error:
        named = [key for key in Layout.model_fields if f"data.{key}" in str(error)]
        advice = f" For the probes, write data.probe_layout='{{{named[0]}: …}}'." if named else ""
        raise BadKey("data.probes", f"{error}{advice}") from None
    if data.subjects and (chosen := tuple(name for name in probes.people if name in faces.people)):
        return load(options.model_copy(update={"subjects": chosen}), config.camera.frames)
    return probes


class Problem:
    """`tuning` splits the probes into validation and test; without it they are one set."""

    def __init__(
        self, config: Config, *, tuning: bool, data: tuple[Faces, Faces | None] | None = None
    ) -> None:
        self.config = config
        self.faces, recorded = data or load_faces(config)
        self.probe_faces = recorded or self.faces
        self.has_truth = recorded is None
        self.camera = config.camera.build(self.faces.shape)
        protocol = Protocol(self.faces, self.probe_faces, config.protocol, config.seed)
        self.people = protocol.people
        self._validation, self._test = (
            protocol.validation_and_test() if tuning else ([], protocol.all_probes())
        )
        self.notes = [
            *self.faces.notes,
            *(recorded.notes if recorded else ()),
            *dict.fromkeys(protocol.notes),
        ]
        folds = self._validation + self._test
        training, gallery = (
            min(len(getattr(fold, part)) for fold in folds) for part in ("training", "gallery")
        )
        self.setting = Setting(self.camera, training, gallery, len(self.people))
        pixels = self.camera.frames * int(np.prod(self.faces.shape))
        self.gallery_sampler = Sampler(self.faces, self.people, pixels)
        self.probe_sampler = Sampler(self.probe_faces, self.people, pixels, recorded=not self.has_truth)
        samples = sum(len(fold.probes) + len(fold.gallery) for fold in folds)
        self.is_brief = samples * pixels < BRIEF_PIXELS
        size = 4 * samples * (pixels // self.camera.frames + pixels // self.camera.scale**2)
        if size > MAX_BYTES:
            raise InputError(
                f"the faces and frames of this study would take {size >> 30} GiB, and the limit is "
                f"{MAX_BYTES >> 30}; lower data.size, camera.frames or protocol.repeats"
            )

    @cached_property
    def validation(self) -> ProbeSet:
        return self._probe_set(self._validation)

    @cached_property
    def test(self) -> ProbeSet:
        """The held-out probes of a sweep; all probes if nothing is tuned."""
        return self._probe_set(self._test)

    def _probe_set(self, folds: list[Fold]) -> ProbeSet:
        return ProbeSet(folds, self.gallery_sampler, self.probe_sampler)

    @cached_property
    def checksum(self) -> str:
        if self.has_truth:
            return self.faces.checksum
        return hashlib.sha256((self.faces.checksum + self.probe_faces.checksum).encode()).hexdigest()

    @cached_property
    def split_digest(self) -> str:
        """Equal where the same samples have the same roles."""
        folds = self._validation + self._test
        parts = [part.tolist() for fold in folds for part in (fold.training, fold.gallery, fold.probes)]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    def candidate(self, config: Config | None = None) -> Candidate:
        """The method and recogniser of `config`, by default the problem's own."""
        config = config or self.config
        sections: dict[str, Any] = {
            section: settle(section, getattr(config, section), self.setting, config.method_folder)
            for section in ("method", "recognizer")
        }
        method, recognizer = (build(name, values, config.method_folder) for name, values in sections.items())
        return Candidate(method, recognizer, config.model_copy(update=sections))

    def checked(self, config: Config | None = None) -> Candidate:
        """As `candidate`, but raises BadKey if its parameters cannot work together."""
        candidate = self.candidate(config)
        assumed = replace(self.setting, camera=candidate.method.assumed(self.camera))
        for section, setting in (("method", assumed), ("recognizer", self.setting)):
            try:
                getattr(candidate, section).check(setting)
            except ValueError as error:
                raise BadKey(section, f"infeasible: {error}") from None
            except Exception as error:  # in a user's own method
                raise BadKey(section, f"its check raised {error!r}") from None
        return candidate
