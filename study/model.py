"""A fitted method and recogniser in one file, and its use on new faces. Needs neither Ray nor MLflow."""

import json
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fsr_core.camera import Camera
from study.components.base import Arrays
from study.components.user_code import source_digest
from study.config.catalog import build
from study.config.schema import CameraOptions
from study.errors import InputError
from study.evaluation import stages
from study.execution.guarded import call_guarded
from study.files import replacing
from study.formats import MODEL_FORMAT, check_format
from study.methods.base import Method
from study.recognizers.base import Recognizer

MAX_BYTES = 1 << 33
BATCH_PIXELS = 1 << 20


@dataclass(frozen=True)
class Model:
    about: dict[str, Any]
    """`people`, the faces' `shape`, the config's `camera`, `method` and `recognizer`, and their origin."""
    prior: Arrays
    fitted: Arrays
    method_folder: Path | None = None

    def save(self, path: str | Path) -> None:
        """A numpy .npz: `about` as JSON bytes, and the arrays `prior/…` and `recognizer/…`."""
        arrays = {
            "about": np.frombuffer(json.dumps(self.about | {"format": MODEL_FORMAT}).encode(), np.uint8)
        }
        arrays |= {f"prior/{name}": array for name, array in self.prior.items()}
        arrays |= {f"recognizer/{name}": array for name, array in self.fitted.items()}
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            np.savez(file, **arrays)  # type: ignore[arg-type]

    @classmethod
    def load(cls, path: str | Path, method_folder: str | Path | None = None) -> "Model":
        """A user's own method is imported from `method_folder`, by default the current folder."""
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it holds more than {MAX_BYTES >> 30} GiB")
            with np.load(path, allow_pickle=False) as file:
                about = json.loads(file["about"].tobytes())
                check_format(about["format"], f"the model {path}", MODEL_FORMAT)
                prior, fitted = (
                    {name.removeprefix(part): file[name] for name in file if name.startswith(part)}
                    for part in ("prior/", "recognizer/")
                )
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{path} cannot be read as an fsr model: {error}") from None
        model = cls(about, prior, fitted, Path(method_folder or ".").resolve())
        if source_digest(model.method) != about["method_code"]:
            raise InputError(f"the source of {about['method']['name']} has changed since {path} was exported")
        return model

    @cached_property
    def camera(self) -> Camera:
        return CameraOptions.model_validate(self.about["camera"]).build(tuple(self.about["shape"]))

    @cached_property
    def method(self) -> Method:
        return build("method", self.about["method"], self.method_folder)

    @cached_property
    def recognizer(self) -> Recognizer:
        return build("recognizer", self.about["recognizer"])

    @property
    def people(self) -> list[str]:
        return self.about["people"]

    def reconstruct(self, frames: np.ndarray, motion: np.ndarray | None = None) -> np.ndarray:
        """uint8 faces from uint8 `[n, h, w]` or `[n, frames, h, w]`. Motion is estimated if not given."""
        return np.concatenate([stages.eight_bits(images) for _, images, _ in self._estimates(frames, motion)])

    def distances(self, frames: np.ndarray, motion: np.ndarray | None = None) -> np.ndarray:
        """`[n, people]` for the same input; the smallest names the person."""
        estimates = self._estimates(frames, motion)
        return np.concatenate(
            [call_guarded(stages.distances, 0, self.recognizer, self.fitted, *e) for e in estimates]
        )

    def _estimates(self, frames: np.ndarray, motion: np.ndarray | None) -> Iterator[tuple[Any, Any, Any]]:
        frames, motion = np.asarray(frames), None if motion is None else np.asarray(motion, np.float32)
        frames = frames[:, None] if frames.ndim == 3 else frames
        if frames.dtype != np.uint8 or frames.shape[2:] != self.camera.low_shape or not frames.size:
            wanted = "×".join(map(str, self.camera.low_shape))
            raise InputError(f"this model takes uint8 frames of {wanted}, not {frames.dtype} {frames.shape}")
        size = max(1, BATCH_PIXELS // (frames[0].size * self.camera.scale**2))
        for batch in (slice(start, start + size) for start in range(0, len(frames), size)):
            yield call_guarded(
                self._estimate, 0, stages.unit(frames[batch]), None if motion is None else motion[batch]
            )

    def _estimate(self, frames: np.ndarray, motion: np.ndarray | None) -> tuple[Any, Any, Any]:
        how = self.about["camera"]["motion"]
        seen = (
            stages.observed(frames, self.camera, how)
            if motion is None
            else {"frames": frames, "motion": motion}
        )
        prepared = stages.prepare(self.method.at("prepare"), self.prior, seen, self.camera)
        return frames, *stages.estimate(self.method, self.prior, prepared, self.camera, len(frames))
