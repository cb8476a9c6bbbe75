"""Users' methods that misbehave on request. `furnish` puts this file beside the config."""

import ctypes
import os
import signal
import time
from pathlib import Path

import numpy as np

from fsr_core.interpolation import resize
from study import Method, Range, parameter


class Veiled(Method):
    """Bicubic behind a veil: the thinner it is, the better the rate."""

    veil: float = parameter(0.5, search=Range(low=0, high=1), stage="reconstruct")
    pause: float = parameter(0.0, stage="reconstruct")
    trouble: str = parameter("none", stage="reconstruct")
    witness: str = parameter("", stage="reconstruct")

    def check(self, setting):
        assert self.trouble != "check"

    def fit(self, faces, camera, rng):
        return {"veil": faces[-1]}

    def reconstruct(self, prior, probes, camera):
        time.sleep(self.pause)
        if self.witness:
            Path(self.witness, f"{os.getppid()}-{os.getpid()}").touch()
        faces = (1 - self.veil) * resize(probes["frames"][:, 0], camera.shape) + self.veil * prior["veil"]
        match self.trouble:
            case "chatter":
                print("hello")
            case "raise":
                raise ZeroDivisionError("no luck")
            case "nan":
                return faces * np.nan
            case "shape":
                return faces[:, 1:]
            case "hang":
                time.sleep(600)
            case "native":
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
                ctypes.PyDLL(None).sleep(600)
        return faces
