"""A fitted method and recogniser in one file, and its use on new faces. Needs neither Ray nor MLflow."""

import json
import zipfile
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fsr_core.camera import Camera
from fsr_core.color import as_rgb
from fsr_core.interpolation import resize
from study.components.base import Arrays, origin_of
from study.components.loader import Loader
from study.components.snapshot import Snapshot
from study.config.camera import CameraOptions
from study.config.catalog import build
from study.errors import InputError
from study.evaluation.stages import filming, recognizing, reconstructing
from study.execution.inline import InlineExecutor
from study.execution.steps import Step
from study.formats import MODEL_FORMAT, check_format
from study.methods.base import Method
from study.outputs import MODEL, OutputFile, as_path
from study.recognizers.base import Recognizer
from study.versions import versions

if TYPE_CHECKING:
    from study.evaluation.problem import Candidate, Problem

MAX_BYTES = 1 << 33
BATCH_PIXELS = 1 << 20
SELF_TEST_TOLERANCE = 1e-3


@dataclass(frozen=True, repr=False)
class Model:
    """Made by `study.export` or `Model.load`."""

    about: dict[str, Any]
    """`people`, the faces' `shape`, the config's `camera`, `method` and `recognizer`, and their origin.

    After a run with impostors, also the `threshold` and the false-accept rate `far` that it was set for.
    """
    prior: Arrays
    fitted: Arrays
    loader: Loader
    """It has the user's source and the contents of the `File` parameters."""
    self_test: Arrays = field(default_factory=dict)
    """With a user's parts: made-up `frames`, and the `faces` and `distances` that they gave at export."""

    @classmethod
    def of(
        cls,
        candidate: "Candidate",
        problem: "Problem",
        run_id: str,
        prior: Arrays,
        fitted: Arrays,
        threshold: float | None = None,
    ) -> "Model":
        config = candidate.config.dump()
        about = {section: config[section] for section in ("name", "camera", "method", "recognizer")}
        about |= {"people": list(problem.people), "shape": problem.camera.shape, "run_id": run_id}
        about |= {"color": True} if candidate.config.data.color else {}
        if threshold is not None:
            about |= {"threshold": threshold, "far": candidate.config.protocol.far}
        model = cls(about | {"versions": versions()}, prior, fitted, candidate.config.loader)
        if not (origin_of(candidate.method).code or origin_of(candidate.recognizer).code):
            return model
        blobs = np.random.default_rng(0).uniform(0.2, 0.8, (4, 1, 4, 4))
        frames = filming.eight_bits(resize(blobs, model.camera.low_shape)).repeat(model.camera.frames, axis=1)
        return replace(model, self_test={"frames": frames} | model._answers(frames))

    def save(self, path: str | Path) -> None:
        """A numpy .npz: `about` as JSON, and arrays under `prior/`, `recognizer/`, `file/` and `test/`."""
        files = self._files()
        about = self.about | {"format": MODEL_FORMAT, "files": list(map(str, files))}
        contents = {
            str(number): next(iter(file.files.values())) for number, file in enumerate(files.values())
        }
        groups = {"prior": self.prior, "recognizer": self.fitted, "file": contents, "test": self.self_test}
        arrays = {f"{group}/{name}": array for group, own in groups.items() for name, array in own.items()}
        with OutputFile(path, MODEL).open() as file:
            np.savez(
                file, allow_pickle=False, about=np.frombuffer(json.dumps(about).encode(), np.uint8), **arrays
            )

    @classmethod
    def load(cls, path: str | Path, method_folder: str | Path | None = None) -> "Model":
        """A user's own parts are imported from `method_folder`, by default the current folder."""
        path, folder = as_path(path, "model"), as_path(method_folder or ".", "user's code").resolve()
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                    raise ValueError(f"it holds more than {MAX_BYTES >> 30} GiB")
            with np.load(path, allow_pickle=False) as file:
                about = json.loads(file["about"].tobytes())
                check_format(about["format"], f"the model {path}", MODEL_FORMAT)
                prior, fitted, contents, self_test = (
                    {name.removeprefix(group): file[name] for name in file if name.startswith(group)}
                    for group in ("prior/", "recognizer/", "file/", "test/")
                )
            files = {
                Path(name): Snapshot.of({Path(name).name: contents[str(number)].tobytes()})
                for number, name in enumerate(about.get("files", ()))
            }
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"{path} cannot be read as an fsr model: {error}") from None
        model = cls(about, prior, fitted, Loader(folder, files), self_test)
        if not model._is_as_exported():
            names = " or ".join(
                about[part]["name"] for part in ("method", "recognizer") if ":" in about[part]["name"]
            )
            raise InputError(
                f"the source of {names}, or something that it reads, has changed since {path} was exported"
            )
        return model

    def _is_as_exported(self) -> bool:
        """By behaviour. Format 1 has only a digest of the method's source."""
        if not self.self_test:
            code = origin_of(self.method).code
            return self.about.get("method_code", "") == (code.digest if code else "")
        answers = self._answers(self.self_test["frames"])
        return all(
            np.allclose(now, self.self_test[name], rtol=0, atol=SELF_TEST_TOLERANCE * np.abs(now).max())
            for name, now in answers.items()
        )

    def _answers(self, frames: np.ndarray) -> Arrays:
        faces = np.concatenate([estimate.faces for estimate in self._compute(frames, None, match=False)])
        return {"faces": faces, "distances": self.distances(frames)}

    def _files(self) -> dict[Path, Snapshot]:
        parts = self.method, self.recognizer
        return {getattr(part, name): file for part in parts for name, file in origin_of(part).files.items()}

    def __repr__(self) -> str:
        parts = f"{self.about['method']['name']} and {self.about['recognizer']['name']}"
        return "Model({}, for {} people and {}×{} frames)".format(
            parts, len(self.people), *self.camera.low_shape
        )

    @cached_property
    def camera(self) -> Camera:
        return CameraOptions.model_validate(self.about["camera"]).build(tuple(self.about["shape"]))

    @cached_property
    def method(self) -> Method:
        return build("method", self.about["method"], self.loader)

    @cached_property
    def recognizer(self) -> Recognizer:
        return build("recognizer", self.about["recognizer"], self.loader)

    @cached_property
    def _executor(self) -> InlineExecutor:
        return InlineExecutor()

    @property
    def people(self) -> list[str]:
        return self.about["people"]

    @property
    def color(self) -> bool:
        """Whether it makes RGB faces. Its frames then have a last axis of 3 too, or are grey."""
        return self.about.get("color", False)

    @property
    def threshold(self) -> float | None:
        """The distance from which on the nearest person is no match. None if it ran without impostors."""
        return self.about.get("threshold")

    def reconstruct(self, frames: np.ndarray, motion: np.ndarray | None = None) -> np.ndarray:
        """uint8 faces from uint8 `[n, h, w]` or `[n, frames, h, w]`. Motion is estimated if not given."""
        return np.concatenate(
            [filming.eight_bits(one.faces) for one in self._compute(frames, motion, match=False)]
        )

    def distances(self, frames: np.ndarray, motion: np.ndarray | None = None) -> np.ndarray:
        """`[n, people]` for the same input; the smallest names the person."""
        return np.concatenate(self._compute(frames, motion, match=True))

    def identify(self, frames: np.ndarray, motion: np.ndarray | None = None) -> list[str | None]:
        """The nearest person for each of the same input, or None for no match."""
        return list(map(self.match, self.distances(frames, motion)))

    def match(self, distances: np.ndarray) -> str | None:
        """The answer for one row of `distances`."""
        is_far = self.threshold is not None and float(np.float32(distances.min())) >= self.threshold
        return None if is_far else self.people[distances.argmin()]

    def _compute(self, frames: Any, motion: Any, *, match: bool) -> list[Any]:
        frames, motion = self._checked(frames, motion)
        size = max(1, BATCH_PIXELS // (frames[0].size * self.camera.scale**2))
        results = []
        for batch in (slice(start, start + size) for start in range(0, len(frames), size)):
            low = filming.unit(frames[batch])
            seen: Any = Step(filming.with_motion, low, self.camera, self.about["camera"]["motion"])
            seen = seen if motion is None else {"frames": low, "motion": motion[batch]}
            results += self._executor.compute([self._matched(seen) if match else self._estimate(seen)])
        return results

    def _estimate(self, seen: Any) -> Step:
        prepared = Step(reconstructing.prepare, self.method.at("prepare"), self.prior, seen, self.camera)
        return Step(reconstructing.reconstruct, self.method, self.prior, prepared, seen, self.camera)

    def _matched(self, seen: Any) -> Step:
        recognizer = self.recognizer
        filmed = Step(recognizing.as_filmed, seen, self.camera, recognizer.takes_frames)
        shown = filmed if recognizer.train_on == "camera" else self._estimate(seen)
        return Step(recognizing.match, recognizer, self.fitted, shown, len(self.people))

    def _checked(self, frames: Any, motion: Any) -> tuple[np.ndarray, np.ndarray | None]:
        try:
            frames, motion = np.asarray(frames), None if motion is None else np.asarray(motion, np.float32)
        except (TypeError, ValueError) as error:
            raise InputError(f"frames and motion should be arrays of numbers: {error}") from None
        given, frame = frames.shape, (*self.camera.low_shape, *([3] if self.color else []))
        frames = as_rgb(frames) if self.color and given[1:][-3:] != frame else frames
        frames = frames[:, None] if frames.shape[1:] == frame else frames
        if frames.dtype != np.uint8 or frames.shape[2:] != frame or not frames.size:
            wanted = "[n, {0}] or [n, frames, {0}]".format(", ".join(map(str, frame)))
            raise InputError(f"this model takes uint8 frames of {wanted}, not {frames.dtype} {list(given)}")
        if motion is not None and (motion.shape[:2], motion.shape[-1:]) != (frames.shape[:2], (2,)):
            raise InputError(f"motion should be {[*frames.shape[:2], 2]}, not {list(motion.shape)}")
        return frames, motion
