"""An ONNX model that takes pictures, and the parameters of the parts that run one."""

import os
from abc import abstractmethod
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, Literal

import numpy as np

from study.components.base import Component, identity, origin_of
from study.components.parameters import File, parameter
from study.components.resources import Resources

BATCH = 16
"""Pictures a call, for a model that takes any number."""
Levels = float | tuple[float, float, float]
"""Grey levels of 255: one for all channels, or one for each in the model's order."""
Layout = Literal["nchw", "nhwc"]

_TYPES = {"float": np.float32, "float16": np.float16, "double": np.float64, "uint8": np.uint8}
_CPU, _GPU = "CPUExecutionProvider", "CUDAExecutionProvider"
_problems: dict[tuple, str | None] = {}


def import_onnxruntime() -> ModuleType:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read on import; by default it reports to Microsoft
    try:
        import onnxruntime
    except ModuleNotFoundError:
        raise ValueError(
            'ONNX models need onnxruntime: run pip install ".[onnx]" in the folder of fsr\'s source'
        ) from None
    return onnxruntime


class Network:
    """A session, with what its model says of its input. A length that the model leaves open is None."""

    def __init__(self, path: Path, needs: Resources, layout: Layout | None, output: str | None) -> None:
        self._session = session = _open(path, needs)
        inputs, outputs = session.get_inputs(), [one.name for one in session.get_outputs()]
        kind = inputs and inputs[0].type.removeprefix("tensor(").removesuffix(")")
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or kind not in _TYPES:
            listed = ", ".join(f"{one.name} {one.type} {one.shape}" for one in inputs)
            raise ValueError(f"{path.name} should take one batch of pictures, with four axes, not {listed}")
        if output not in (None, *outputs):
            raise ValueError(f"{path.name} has no output {output!r}, but {', '.join(outputs)}")
        self._input, self._output, self._type = inputs[0].name, output or outputs[0], _TYPES[kind]
        self.batch, *sides = (
            side if isinstance(side, int) and side > 0 else None for side in inputs[0].shape
        )
        self.channels_last = layout == "nhwc" if layout else sides[0] not in (1, 3) and sides[2] in (1, 3)
        self.channels = sides.pop(2 if self.channels_last else 0) or 3
        self.shape: list[int | None] = sides
        self.takes_bytes = kind == "uint8"
        if self.channels not in (1, 3):
            raise ValueError(
                f"{path.name} takes {inputs[0].shape}, which is not 1 or 3 channels; see `layout`"
            )

    def run(self, planes: np.ndarray) -> np.ndarray:
        """The output for one batch `[n, channels, height, width]`; a fixed batch is filled up."""
        count = len(planes)
        if self.batch and count < self.batch:
            planes = planes[np.arange(self.batch) % count]
        planes = np.rint(planes).clip(0, 255) if self.takes_bytes else planes
        given = np.ascontiguousarray(np.moveaxis(planes, 1, -1) if self.channels_last else planes, self._type)
        (result,) = self._session.run([self._output], {self._input: given})
        if np.shape(result)[:1] != (len(planes),):
            raise ValueError(f"the model gives {np.shape(result)} for {len(planes)} pictures; see `output`")
        return result[:count]


def _open(path: Path, needs: Resources) -> Any:
    runtime = import_onnxruntime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = max(int(needs.cpus), 1), 4
    options.use_deterministic_compute = True
    providers = [_GPU, _CPU] if needs.gpus and _GPU in runtime.get_available_providers() else [_CPU]
    try:
        session = runtime.InferenceSession(path, options, providers=providers)
    except Exception as error:  # onnxruntime's errors share no base class
        raise ValueError(
            f"{path.name} cannot be loaded as one ONNX file, with its weights inside: {error!s:.400}"
        ) from None
    if needs.gpus and _GPU not in session.get_providers():
        print(f"{path.name} runs on the CPU, since onnxruntime cannot use a GPU here; see onnxruntime-gpu")
    return session


class OnnxPart(Component):
    """What the `onnx` method and the `onnx` recogniser share."""

    model: File = parameter()
    layout: Layout | None = parameter(None, stage="load")
    """By default, channels are on the axis of length 1 or 3."""
    output: str | None = parameter(None, stage="load")
    """Its name; by default the first."""
    cpus: int = parameter(1, stage="load", ge=1, le=4096)
    gpus: float = parameter(0.0, stage="load", ge=0, le=1)
    memory: float = parameter(0.0, stage="load", ge=0)
    """In GiB."""
    channels: Literal["rgb", "bgr"] = parameter("rgb")
    mean: Levels = parameter(0.0)
    std: Levels = parameter(255.0)
    """The model gets (x - mean) / std for x from 0 to 255. One that takes uint8 gets x."""

    def resources(self) -> Resources:
        return Resources(self.cpus, self.gpus, self.memory)

    def load(self) -> Network:
        return Network(self.model, self.resources(), self.layout, self.output)

    def scaling(self, network: Network) -> tuple[np.ndarray, np.ndarray]:
        """The gain and offset `[channels, 1, 1]` that take pixels in [0, 1] to the model's input."""
        levels = (0, 1) if network.takes_bytes else (self.mean, self.std)
        mean, std = (np.array(level, np.float32).reshape(-1, 1, 1) for level in levels)
        if max(len(mean), len(std)) > network.channels or std.min() <= 0:
            raise ValueError(f"mean and std need one value, or {network.channels}, and std must be positive")
        return 255 / std, -mean / std

    @abstractmethod
    def try_out(self, network: Network, shapes: Any) -> None:
        """Raise ValueError unless the model works on pictures of these sizes."""

    def check_once(self, shapes: Any) -> None:
        """`try_out` on the CPU, with a lone copy of the file, which is all that a worker has."""
        key = identity(self.at(self.stages[1])), shapes
        if key not in _problems:
            try:
                with TemporaryDirectory() as folder:
                    path = origin_of(self).files["model"].write(Path(folder))
                    self.try_out(Network(path, Resources(), self.layout, self.output), shapes)
                _problems[key] = None
            except Exception as error:
                _problems[key] = f"{error!s:.600}"
        if _problems[key]:
            raise ValueError(_problems[key])
