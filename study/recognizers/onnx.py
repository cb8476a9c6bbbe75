"""A pretrained embedding network, from an ONNX file."""

from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from fsr_core.color import luma
from fsr_core.interpolation import resize_matrix, separable
from study.components.base import Setting
from study.components.onnx_network import BATCH, Levels, Network, OnnxPart
from study.components.parameters import parameter
from study.recognizers.embedding import EmbeddingRecognizer


class Onnx(OnnxPart, EmbeddingRecognizer):
    """The defaults are ArcFace's."""

    takes_color = True

    mean: Levels = parameter(127.5)
    std: Levels = parameter(127.5)
    size: PositiveInt | tuple[PositiveInt, PositiveInt] = parameter(112)
    """Height and width of the input, where the model leaves them open."""
    padding: NonNegativeInt | tuple[NonNegativeInt, NonNegativeInt] = parameter(0)
    """Pixels of the input around the face: on every side, or [above and below, left and right]."""
    fill: Literal["edge", "black"] = parameter("edge")

    def check(self, setting: Setting) -> None:
        super().check(setting)
        self.check_once(setting.camera.shape)

    def try_out(self, network: Network, shapes: tuple[int, int]) -> None:
        self._embed(network, np.zeros((2, *shapes, 3), np.float32))

    def embed(self, faces: np.ndarray) -> np.ndarray:
        return self._embed(self.loaded, faces)

    def _embed(self, network: Network, faces: np.ndarray) -> np.ndarray:
        sizes, paddings = (np.broadcast_to(value, 2).tolist() for value in (self.size, self.padding))
        rows, columns = (
            _framing(side, fixed or size, padding, self.fill)
            for side, fixed, size, padding in zip(
                faces.shape[1:3], network.shape, sizes, paddings, strict=True
            )
        )
        gain, offset = self.scaling(network)
        planes = luma(faces)[:, None] if network.channels == 1 else np.moveaxis(faces, -1, 1)
        planes = planes[:, ::-1] if self.channels == "bgr" else planes
        features, step = [], network.batch or BATCH
        for start in range(0, len(faces), step):
            given = separable(rows, planes[start : start + step], columns)
            given.clip(0, 1, out=given)
            given *= gain
            given += offset
            features.append(network.run(given).reshape(len(given), -1))
        return np.concatenate(features, dtype=np.float32)


@lru_cache(maxsize=32)
def _framing(side: int, size: int, padding: int, fill: str) -> np.ndarray:
    """`[size, side]`: resizes one axis of a face, and pads it."""
    if 2 * padding >= size:
        raise ValueError(f"a padding of {padding} leaves nothing of the model's {size} pixels")
    resizing, widths = resize_matrix(side, size - 2 * padding, "bicubic"), ((padding, padding), (0, 0))
    return np.pad(resizing, widths, "edge" if fill == "edge" else "constant")
