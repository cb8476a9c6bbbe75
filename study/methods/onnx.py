"""A pretrained super-resolution network, from an ONNX file."""

import numpy as np

from fsr_core.camera import Camera
from fsr_core.color import luma, resize_rgb, with_chroma
from study.components.base import Arrays, Setting
from study.components.onnx_network import BATCH, Network, OnnxPart
from study.components.parameters import parameter
from study.methods.base import Method


class Onnx(OnnxPart, Method):
    """Enlarges the first frame. The model's output is scaled as its input is, by default from 0 to 1."""

    takes_color = True

    enlarge: bool = parameter(False)
    """Whether the model takes the frame enlarged bicubically to the face's size, as SRCNN does."""

    def check(self, setting: Setting) -> None:
        self.check_once((setting.camera.low_shape, setting.camera.shape))

    def try_out(self, network: Network, shapes: tuple[tuple[int, int], tuple[int, int]]) -> None:
        low, high = shapes
        self._enlarged(network, np.zeros((2, *low, 3), np.float32), high)

    def prepare(self, prior: Arrays, frames: np.ndarray, motion: np.ndarray, camera: Camera) -> Arrays:
        """The network runs here, so that trials which differ only in their recogniser share its work."""
        return {"faces": self._enlarged(self.loaded, frames[:, 0], camera.shape)}

    def reconstruct(self, prior: Arrays, probes: Arrays, camera: Camera) -> np.ndarray:
        return probes["faces"]

    def _enlarged(self, network: Network, frames: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        given = resize_rgb(frames, shape).clip(0, 1) if self.enlarge else frames
        self._check_input(network, given.shape[1:3], shape)
        gain, offset = self.scaling(network)
        order = slice(None, None, -1 if self.channels == "bgr" else 1)
        planes = luma(given)[:, None] if network.channels == 1 else np.moveaxis(given, -1, 1)[:, order]
        step = network.batch or BATCH
        made = np.concatenate(
            [
                network.run(planes[start : start + step] * gain + offset)
                for start in range(0, len(planes), step)
            ]
        )
        if made.ndim != 4 or made.shape[3 if network.channels_last else 1] != network.channels:
            raise ValueError(f"the model gives {list(made.shape)}, which are not pictures like its input")
        made = np.moveaxis(made, -1, 1) if network.channels_last else made
        if made.shape[2:] != shape:
            raise ValueError(self._wrong_scale(planes.shape[2:], made.shape[2:], shape[0] // frames.shape[1]))
        made = (made - offset) / gain
        return (
            with_chroma(made[:, 0], frames) if network.channels == 1 else np.moveaxis(made[:, order], 1, -1)
        )

    def _check_input(self, network: Network, given: tuple[int, ...], shape: tuple[int, int]) -> None:
        if any(fixed not in (None, side) for fixed, side in zip(network.shape, given, strict=True)):
            advice = "method.enlarge=true" if tuple(network.shape) == shape else "data.size and camera.scale"
            raise ValueError(
                "the model takes {}×{} pictures, and would get {}×{}; set {}".format(
                    *network.shape, *given, advice
                )
            )

    def _wrong_scale(self, given: tuple[int, ...], made: tuple[int, ...], scale: int) -> str:
        advice = "; if it takes enlarged frames, set method.enlarge=true" if given == made else ""
        advice = ", but method.enlarge needs a scale of 1" if self.enlarge else advice
        return (
            f"the model's scale is {made[0] / given[0]:g} ({given[0]}×{given[1]} to {made[0]}×{made[1]}), "
            f"and camera.scale is {scale}{advice}"
        )
