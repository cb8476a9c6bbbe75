"""dlib's face network as a recogniser for LFWcrop's 64×64 faces."""

import numpy as np

from fsr_core.interpolation import resize
from study import EmbeddingRecognizer, File, parameter

try:
    import dlib
except ModuleNotFoundError:
    raise ImportError('this needs dlib: run pip install ".[dlib]" in the folder of fsr\'s source') from None

CHIP = 150
"""The network's input, in pixels a side."""


class DlibResnet(EmbeddingRecognizer):
    cache_on_disk = True

    model: File = parameter()
    """dlib_face_recognition_resnet_model_v1.dat"""
    padding: int = parameter(25, ge=0, lt=CHIP // 2)
    """The network expects a looser crop than LFWcrop's, so the face's edge is repeated this far."""

    def load(self):
        return dlib.face_recognition_model_v1(str(self.model))

    def embed(self, faces):
        side = CHIP - 2 * self.padding
        grey = np.rint(resize(faces, (side, side)).clip(0, 1) * 255).astype(np.uint8)
        chips = [np.dstack([np.pad(face, self.padding, "edge")] * 3) for face in grey]
        return np.array([self.loaded.compute_face_descriptor(chip) for chip in chips])
