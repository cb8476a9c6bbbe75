"""What a config fixes for a study: the faces, the camera, the splits and the metrics."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from study.components.base import Component, Setting, short_name
from study.config.catalog import ask, build_for, built_in_parts, find
from study.config.messages import BadKey
from study.config.schema import Config
from study.degradations.base import Degradation
from study.errors import InputError
from study.evaluation.face_sets import FaceSets, load_face_sets
from study.evaluation.shards import ProbeSet, Sharder
from study.evaluation.splits import draw_splits
from study.evaluation.stages.channels import camera_for
from study.evaluation.stages.training import Limits
from study.execution.steps import Step
from study.methods.base import Method
from study.metrics.base import AnyMetric
from study.recognizers.base import Recognizer

BRIEF_PIXELS = 1 << 25
BRIEF_BYTES = 1 << 23
MAX_BYTES = 1 << 35
_TAKEN_NAMES = re.compile(
    r".*(_low|_high|_far|_threshold|seconds)|rank(_.*)?|source|person|condition|repeat|predicted|"
    r"impostor|accepted|number|state|value|name|reason|output|timeout|replaces|trials|best|run_id|early_rate"
    r"|curves|epoch_.*"
)
"""Fields that stand beside the metrics in results."""


@dataclass(frozen=True)
class Candidate:
    """A method and a recogniser, ready to be scored."""

    method: Method
    recognizer: Recognizer
    config: Config
    """The complete config that gives this candidate."""
    limits: Limits = ()
    """They stop a trained method's fit if it is poor."""


class Problem:
    """`tuning` splits the probes into validation and test; without it they are one set."""

    def __init__(self, config: Config, *, tuning: bool, sets: FaceSets | None = None) -> None:
        self.sets = sets = sets or load_face_sets(config)
        self.has_truth = sets.probes is None
        self.camera = config.camera.build(sets.main.shape)
        self.splits = splits = draw_splits(sets, config, tuning=tuning)
        self.people = splits.people
        self.notes = list(
            dict.fromkeys([*(note for faces in sets.all for note in faces.notes), *splits.notes])
        )
        training, gallery = (
            min(len(getattr(one, part)) for one in splits.all) for part in ("prior", "gallery")
        )
        self.setting = Setting(
            self.camera, training, gallery, len(self.people), config.protocol.feature_dimension
        )
        self._check_size()
        self.config = config
        self.metrics = self._build_metrics()
        self.degradation = self._build_degradation()
        self.trained: dict[str, Step] = {}
        """Fits that ran to their end under limits, by the key that they would have without any."""

    def _check_size(self) -> None:
        camera = self.camera
        pixels = camera.frames * int(np.prod(camera.shape))
        self.sharder = Sharder(self.people, pixels)
        samples = sum(split.filmed for split in self.splits.all)
        self._has_few_pixels = samples * pixels < BRIEF_PIXELS
        size = 4 * samples * (pixels // camera.frames + pixels // camera.scale**2)
        size *= 1 if self.sets.main.color is None else 3
        if size > MAX_BYTES:
            raise InputError(
                f"the faces and frames of this study would take {size >> 30} GiB, and the limit is "
                f"{MAX_BYTES >> 30}; lower data.size, camera.frames or protocol.repeats"
            )

    @property
    def is_brief(self) -> bool:
        """Whether one evaluation would end before a local Ray has started. A large file means a network."""
        files = self.config.loader.files.values()
        return (
            self._has_few_pixels and sum(a.size for file in files for a in file.files.values()) < BRIEF_BYTES
        )

    def _build_metrics(self) -> list[AnyMetric]:
        """The standard ones, and then the config's. Its `metrics` get their defaults spelt out."""
        known = built_in_parts("metrics")
        standard = [
            self._part("metrics", {"name": name}) for name, kind in known.items() if not kind.on_request
        ]
        named = [self._part("metrics", values) for values in self.config.metrics or ()]
        names = [short_name(type(metric)) for metric, _ in named]
        for name, (_, values) in zip(names, named, strict=True):
            if (
                names.count(name) > 1
                or _TAKEN_NAMES.fullmatch(name)
                or (name in known and name != values["name"])
            ):
                raise BadKey(
                    "metrics", f"the scores of {values['name']} would be called {name}, which is taken"
                )
        self.config = self.config.model_copy(update={"metrics": tuple(values for _, values in named) or None})
        return list({short_name(type(metric)): metric for metric, _ in standard + named}.values())

    def _build_degradation(self) -> Degradation | None:
        if not self.config.camera.degradation:
            return None
        degradation, values = self._part("camera.degradation", self.config.camera.degradation)
        camera = self.config.camera.model_copy(update={"degradation": values})
        self.config = self.config.model_copy(update={"camera": camera})
        return degradation

    def _part(self, section: str, values: dict) -> tuple:
        part, complete = build_for(self.setting, section, values, self.config.loader)
        ask(section, part.check, self.setting)
        return part, complete

    @cached_property
    def validation(self) -> ProbeSet:
        return ProbeSet(self.splits.validation, self.sharder)

    @cached_property
    def test(self) -> ProbeSet:
        """The held-out probes of a sweep; all probes if nothing is tuned."""
        return ProbeSet(self.splits.test, self.sharder)

    def candidate(self, config: Config | None = None) -> Candidate:
        """The method and recogniser of `config`, by default the problem's own."""
        config, loader = config or self.config, self.config.loader
        method, method_values = build_for(self._method_setting(config), "method", config.method, loader)
        recognizer, recognizer_values = build_for(self.setting, "recognizer", config.recognizer, loader)
        sections = {"method": method_values, "recognizer": recognizer_values}
        return Candidate(
            method, recognizer, self.config.model_copy(update=sections | {"search": config.search})
        )

    def _method_setting(self, config: Config) -> Setting:
        kind = find("method", config.method["name"], self.config.loader)
        return replace(self.setting, camera=camera_for(kind, self.camera, bool(config.data.color)))

    def check(self, candidate: Candidate) -> Candidate:
        """Raises BadKey if the candidate's parameters cannot work together."""
        setting = self._method_setting(candidate.config)
        ask(
            "method",
            candidate.method.check,
            replace(setting, camera=candidate.method.assumed(setting.camera)),
        )
        ask("recognizer", candidate.recognizer.check, self.setting)
        return candidate

    def checked(self, config: Config | None = None) -> Candidate:
        return self.check(self.candidate(config))

    def parts(self, candidate: Candidate) -> list[tuple[str, Component]]:
        """Every part that the candidate's score depends on, with its config key."""
        parts: list[tuple[str, Component]] = [
            ("method", candidate.method),
            ("recognizer", candidate.recognizer),
        ]
        parts += [("metrics", metric) for metric in self.metrics]
        return parts + ([("camera.degradation", self.degradation)] if self.degradation else [])
