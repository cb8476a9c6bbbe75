"""Users' parts that note what happens to them in the file `diary`."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from fsr_core.interpolation import resize
from study import Method, Range, Resources, TrainedMethod, parameter


def note(diary, line):
    with Path(diary).open("a") as file:
        file.write(f"{line}\n")


class Gain(TrainedMethod):
    """Learns the factor by which to multiply bicubic, from 0 towards 1, with momentum and noise."""

    diary: str = parameter()
    speed: float = parameter(0.3, search=Range(low=0.01, high=0.4, log=True))
    bias: float = parameter(0.0, stage="reconstruct")
    trouble: str = parameter("none")
    ballast: int = parameter(0)

    def begin(self, training, camera, rng):
        note(self.diary, f"begin {self.speed}")
        return {"gain": np.zeros(()), "momentum": np.zeros(()), "ballast": np.arange(self.ballast)}

    def epoch(self, checkpoint, number, training, camera, rng):
        note(self.diary, f"epoch {number}")
        if self.trouble == "die" and number == 3 and Path(self.diary).read_text().count("epoch 3") == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        momentum = checkpoint["momentum"] / 4 + self.speed * (1 - checkpoint["gain"]) * rng.uniform(0.9, 1.1)
        checkpoint |= {"gain": checkpoint["gain"] + momentum, "momentum": momentum}
        figures = {"nan": {"loss": np.nan}, "name": {"a/b": 1}, "text": {"loss": "low"}}
        figures["changing"] = {f"loss{number}": 1}
        if self.trouble == "bare":
            return checkpoint
        return checkpoint, figures.get(self.trouble, {"gain": float(checkpoint["gain"])})

    def held_out_loss(self, checkpoint, held_out, camera):
        return np.abs(
            checkpoint["gain"] * resize(held_out.frames[:, 0], camera.shape) - held_out.faces
        ).mean()

    def finish(self, checkpoint):
        return {name: checkpoint[name] for name in ("gain", "ballast")}

    def reconstruct(self, prior, probes, camera):
        assert prior.keys() == {"gain", "ballast"} and (prior["ballast"] == np.arange(self.ballast)).all()
        return prior["gain"] * resize(probes["frames"][:, 0], camera.shape) + self.bias


class Nosy(Gain):
    def epoch(self, checkpoint, number, training, camera, rng):
        np.savez("training.npz", **vars(training))
        return super().epoch(checkpoint, number, training, camera, rng)

    def held_out_loss(self, checkpoint, held_out, camera):
        np.savez("held_out.npz", **vars(held_out))
        return 0


class Hungry(Method):
    diary: str = parameter()
    cpus: float = parameter(1, stage="load")
    gpus: float = parameter(0, stage="load")
    memory: float = parameter(0, stage="load")

    def resources(self):
        return Resources(self.cpus, self.gpus, self.memory)

    def reconstruct(self, prior, probes, camera):
        import ray

        given, start = ray.get_runtime_context().get_assigned_resources(), time.time()
        time.sleep(0.1)
        amounts = (given.get(name, 0) for name in ("CPU", "GPU", "memory"))
        note(
            self.diary, " ".join(map(str, [start, time.time(), os.environ["CUDA_VISIBLE_DEVICES"], *amounts]))
        )
        return resize(probes["frames"][:, 0], camera.shape)
