"""Every key of a config, but for the camera's, the data's, and the parameters that parts declare."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from study.components.loader import Loader
from study.components.section import Section
from study.config.camera import CameraOptions, named
from study.config.parameter_name import SEARCHABLE
from study.data.options import DataOptions, selection
from study.metrics.description import USUAL_FAR

MAX_TRIALS = 1_000_000

Seed = Annotated[int, Field(ge=0, lt=2**63)]
Selection = Annotated[int | tuple[int | str, ...] | None, BeforeValidator(selection)]
"""A count, drawn at random, or positions, ranges and conditions as in `data.images`."""


class ProtocolOptions(Section):
    gallery: Selection = None
    probes: Selection = None
    prior: Literal["gallery", "strangers", "others"] = "gallery"
    impostors: int | None = Field(default=None, ge=0)
    far: float = Field(default=USUAL_FAR, gt=0, lt=1)
    repeats: int = Field(default=1, ge=1, le=100)
    folds: int | None = Field(default=None, ge=2, le=100)
    feature_dimension: int = Field(default=40, ge=1)


class Bounds(Section):
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("needs min or max")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g})")
        return self


class SearchOptions(Section):
    trials: int = Field(default=100, ge=1, le=MAX_TRIALS)
    concurrency: Annotated[int, Field(ge=1, le=10_000)] | Literal["auto"] = "auto"
    objective: tuple[str, ...] = Field(default=("rate",), min_length=1, max_length=8)
    constraints: dict[str, Bounds] = Field(default={})
    seed: Seed | None = None
    sampler: Literal["tpe", "random", "grid", "cmaes"] = "tpe"
    space: dict[str, Any] = Field(default={"method": "default", "recognizer": "default"})
    starts: tuple[dict[str, str | int | float | bool | None], ...] = ()
    minimum: int = Field(default=10, ge=1, le=1000)
    prune: bool = False
    ablate: bool = False
    budget: float | None = Field(default=None, gt=0)
    timeout: float = Field(default=3600.0, gt=0, le=1e8)
    storage: str | None = Field(default=None, exclude=True, repr=False)

    @field_validator("objective", mode="before")
    @classmethod
    def _is_listed(cls, objective: Any) -> Any:
        return [objective] if isinstance(objective, str) else objective

    @field_validator("constraints", mode="before")
    @classmethod
    def _lacks_the_lifted(cls, given: Any) -> Any:
        if not isinstance(given, dict | None):
            return given
        return {name: bounds for name, bounds in (given or {}).items() if bounds is not None}

    @field_validator("starts", mode="before")
    @classmethod
    def _are_dotted(cls, starts: Any) -> Any:
        if not isinstance(starts, list | tuple | None):
            return starts
        dotted = [flatten(one) if isinstance(one, dict) else one for one in starts or ()]
        for key in (key for one in dotted if isinstance(one, dict) for key in one):
            if str(key).rpartition(".")[0] not in SEARCHABLE:
                raise ValueError(f"{key} should be method.PARAMETER or recognizer.PARAMETER")
        return dotted


class CompareOptions(Section):
    """Only `fsr compare` reads these."""

    methods: tuple[dict[str, Any], ...] | Literal["all"] | None = None
    seeds: Annotated[int, Field(ge=1, le=1000)] | Annotated[tuple[Seed, ...], Field(min_length=1)] = 3
    """How many, from `seed` on; or which."""

    @field_validator("methods", mode="before")
    @classmethod
    def _are_named(cls, methods: Any) -> Any:
        if methods is None or methods == "all":
            return methods
        listed = methods if isinstance(methods, list | tuple) else [methods]
        if not (listed and all(isinstance(one, str | dict) for one in listed)):
            raise ValueError("should be a list of methods, such as [bicubic, kim], or all")
        return [named(one) for one in listed]


class ComputeOptions(Section):
    workers: Annotated[int, Field(ge=1, le=4096)] | Literal["auto"] = "auto"
    address: str = "local"


class TrackingOptions(Section):
    uri: str | None = Field(default=None, repr=False)


class Tuned(Section):
    """Says that a sweep chose the config's settings, so that its rate on the same faces is flattered."""

    study: str
    checksum: str


class Config(Section):
    """A study. Its dump leaves out where it runs and is stored, and with that every password."""

    name: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")
    seed: Seed = 0
    data: DataOptions = Field(default_factory=DataOptions)
    protocol: ProtocolOptions = Field(default_factory=ProtocolOptions)
    camera: CameraOptions = Field(default_factory=CameraOptions)
    method: dict[str, Any] = Field(default={"name": "kim"})
    recognizer: dict[str, Any] = Field(default={"name": "fisherfaces"})
    metrics: tuple[dict[str, Any], ...] | None = None
    method_folder: Path | None = None
    tuned: Tuned | None = None
    search: SearchOptions = Field(default_factory=SearchOptions)
    compare: CompareOptions = Field(default_factory=CompareOptions, exclude=True)
    compute: ComputeOptions = Field(default_factory=ComputeOptions, exclude=True)
    tracking: TrackingOptions = Field(default_factory=TrackingOptions, exclude=True)

    _loader: Loader | None = PrivateAttr(default=None)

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

    @field_validator("metrics", mode="before")
    @classmethod
    def _are_named(cls, metrics: Any) -> Any:
        return (
            [named(one) for one in (metrics if isinstance(metrics, list) else [metrics])] if metrics else None
        )

    def with_loader(self, loader: Loader) -> Self:
        self._loader = loader
        return self

    @property
    def loader(self) -> Loader:
        """It has the user's code and files as they were when the config was read. Copies share it."""
        self._loader = self._loader or Loader(self.method_folder or Path.cwd())
        return self._loader

    @property
    def search_seed(self) -> int:
        """Seeds the sampler, and nothing else."""
        return self.seed if self.search.seed is None else self.search.seed

    @property
    def parts(self) -> list[tuple[str, dict[str, Any]]]:
        """The key and the section of each part, without the contestants."""
        parts = [("method", self.method), ("recognizer", self.recognizer)]
        parts += [("metrics", metric) for metric in self.metrics or ()]
        return parts + ([("camera.degradation", own)] if (own := self.camera.degradation) else [])

    def contestants(self, section: str) -> list[Any]:
        """The names that a search may give the method or the recogniser."""
        listed = self.search.space.get(f"{section}.name")
        listed = listed.get("choices") if isinstance(listed, dict) else listed
        return list(listed) if isinstance(listed, list | tuple) else [getattr(self, section)["name"]]

    @property
    def part_names(self) -> list[tuple[str, str]]:
        """The key and the name of each part, the contestants too."""
        names = [(section, values["name"]) for section, values in self.parts]
        names += [(section, name) for section in SEARCHABLE for name in self.contestants(section)]
        return list(dict.fromkeys(names))

    def dump(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested sections as dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
