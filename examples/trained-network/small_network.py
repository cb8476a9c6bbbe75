"""A small convolutional network that learns, on the prior's faces, what bicubic enlargement misses."""

import numpy as np

from study import Choices, Range, Resources, TrainedMethod, parameter

try:
    import torch
    from torch import nn
    from torch.nn import functional
except ModuleNotFoundError:
    raise ImportError('this needs torch: run pip install ".[torch]" in the folder of fsr\'s source') from None

BATCH, FEATURES = 16, 64


def enlarger(width, scale):
    return nn.Sequential(
        nn.Conv2d(1, width, 5, padding=2, padding_mode="replicate"),
        nn.PReLU(),
        nn.Conv2d(width, width, 3, padding=1),
        nn.PReLU(),
        nn.Conv2d(width, width, 3, padding=1),
        nn.PReLU(),
        nn.Conv2d(width, scale**2, 3, padding=1),
        nn.PixelShuffle(scale),
    )


def identifier():
    """It learns to tell the training people apart from their sharp faces. Only the identity loss uses it."""
    return nn.Sequential(
        nn.InstanceNorm2d(1),
        nn.Conv2d(1, 16, 5, stride=2, padding=2),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, stride=2, padding=1),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(4),
        nn.Flatten(),
        nn.Linear(32 * 16, FEATURES),
    )


class SmallNetwork(TrainedMethod):
    cache_on_disk = True

    gpus: float = parameter(0.0, stage="load", ge=0, le=1)
    width: int = parameter(32, ge=1)
    learning_rate: float = parameter(2e-3, search=Range(low=1e-4, high=1e-2, log=True), gt=0)
    identity_weight: float = parameter(0.0, search=Choices(choices=[0.0, 0.03, 0.3]), ge=0)
    """Of the distance between the identifier's features of a reconstruction and of the true face."""

    def resources(self):
        return Resources(gpus=self.gpus)

    def load(self):
        torch.set_num_threads(1)
        return torch.device("cuda" if self.gpus and torch.cuda.is_available() else "cpu")

    def begin(self, training, camera, rng):
        torch.manual_seed(rng.integers(2**63))
        networks = self._networks(camera, training)
        nn.init.zeros_(networks["enlarger"][-2].weight)  # so that it starts as bicubic
        nn.init.zeros_(networks["enlarger"][-2].bias)
        return arrays(networks.state_dict())

    def epoch(self, checkpoint, number, training, camera, rng):
        networks = self._networks(camera, training)
        networks.load_state_dict({name: torch.tensor(checkpoint[name]) for name in networks.state_dict()})
        rate = self.learning_rate * (1 + np.cos(np.pi * (number - 1) / self.epochs)) / 2
        optimizer = torch.optim.Adam(networks.parameters(), rate)
        places = {int(name.split(".")[1]) for name in checkpoint if name.startswith("adam.")}
        moments = {place: under(f"adam.{place}.", checkpoint) for place in places}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})

        figures = []
        for batch in np.array_split(rng.permutation(len(training)), -(-len(training) // BATCH)):
            losses = self._losses(networks, training, batch, camera)
            optimizer.zero_grad()
            pixel_loss, identity_loss, identifier_loss = losses.values()
            (pixel_loss + self.identity_weight * identity_loss + identifier_loss).backward()
            optimizer.step()
            figures.append([loss.item() for loss in losses.values()])

        checkpoint = arrays(networks.state_dict())
        for place, moments in optimizer.state_dict()["state"].items():
            checkpoint |= arrays(moments, f"adam.{place}.")
        return checkpoint, dict(zip(losses, np.mean(figures, axis=0), strict=True))

    def held_out_loss(self, checkpoint, held_out, camera):
        """The pixels' error alone, which means the same whatever `identity_weight` is."""
        return np.abs(
            self.reconstruct(checkpoint, {"frames": held_out.frames}, camera) - held_out.faces
        ).mean()

    def finish(self, checkpoint):
        return {name: array for name, array in checkpoint.items() if name.startswith("enlarger.")}

    @torch.no_grad()
    def reconstruct(self, prior, probes, camera):
        network = enlarger(self.width, camera.scale).to(self.loaded)
        network.load_state_dict(under("enlarger.", prior))
        batches = self._tensor(probes["frames"][:, 0]).split(256)
        return torch.cat([enlarged(network, low, camera) for low in batches])[:, 0].cpu().numpy()

    def _networks(self, camera, training):
        people = nn.Linear(FEATURES, int(training.labels.max()) + 1, bias=False)
        networks = {
            "enlarger": enlarger(self.width, camera.scale),
            "identifier": identifier(),
            "people": people,
        }
        return nn.ModuleDict(networks).to(self.loaded)

    def _losses(self, networks, training, batch, camera):
        truth = self._tensor(training.faces[batch])
        made = enlarged(networks["enlarger"], self._tensor(training.frames[batch, 0]), camera)
        identity_loss = identifier_loss = made.new_zeros(())
        if self.identity_weight:
            features = functional.normalize(networks["identifier"](truth))
            scores = 16 * features @ functional.normalize(networks["people"].weight).T
            identifier_loss = functional.cross_entropy(
                scores, torch.tensor(training.labels[batch]).to(self.loaded)
            )
            # Frozen here, or the identifier would learn to find any two pictures alike.
            frozen = {name: weights.detach() for name, weights in networks["identifier"].named_parameters()}
            seen = torch.func.functional_call(networks["identifier"], frozen, made)
            identity_loss = 1 - functional.cosine_similarity(seen, features.detach()).mean()
        pixel_loss = functional.l1_loss(made, truth)
        return {"pixel_loss": pixel_loss, "identity_loss": identity_loss, "identifier_loss": identifier_loss}

    def _tensor(self, images):
        return torch.tensor(images[:, None], device=self.loaded)


def enlarged(network, low, camera):
    return functional.interpolate(low, camera.shape, mode="bicubic") + network(4 * low - 2) / 4


def arrays(tensors, prefix=""):
    return {prefix + name: tensor.cpu().numpy() for name, tensor in tensors.items()}


def under(prefix, checkpoint):
    own = (name for name in checkpoint if name.startswith(prefix))
    return {name.removeprefix(prefix): torch.tensor(checkpoint[name]) for name in own}
