"""fsr's embedding step against a bare onnxruntime loop, on one core."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.timing import median_seconds
from fsr_core.interpolation import resize
from study.components.loader import Loader
from study.components.onnx_network import import_onnxruntime
from study.config.catalog import build
from study.evaluation.stages import recognizing
from study.evaluation.stages.reconstructing import Estimate
from study.execution.inline import InlineExecutor
from study.execution.steps import Step

SIDE = 112
BARE_BATCHES = (8, 32)

Weights = Callable[[str, tuple[int, ...]], np.ndarray]
"""Gives the array with this name and shape, named as in timm and torchvision."""


def save_resnet18(path: Path, weights: Weights) -> Path:
    """Up to its 512 pooled features, for any number of 112×112 pictures."""
    from onnx import TensorProto, helper, numpy_helper, save

    nodes: list[Any] = []
    constants: list[Any] = []

    def node(operator: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(operator, inputs, [f"step{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def constant(name: str, *shape: int) -> str:
        constants.append(numpy_helper.from_array(weights(name, shape), name))
        return name

    def layer(x: str, conv: str, norm: str, before: int, after: int, size: int, stride: int) -> str:
        filters = constant(f"{conv}.weight", after, before, size, size)
        moments = (
            constant(f"{norm}.{name}", after) for name in ("weight", "bias", "running_mean", "running_var")
        )
        convolved = node("Conv", x, filters, strides=[stride] * 2, pads=[size // 2] * 4)
        return node("BatchNormalization", convolved, *moments)

    x, before = node("Relu", layer("faces", "conv1", "bn1", 3, 64, 7, 2)), 64
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, block in np.ndindex(4, 2):
        name, width = f"layer{stage + 1}.{block}", 64 << stage
        y = node("Relu", layer(x, f"{name}.conv1", f"{name}.bn1", before, width, 3, width // before))
        y = layer(y, f"{name}.conv2", f"{name}.bn2", width, width, 3, 1)
        if width > before:
            x = layer(x, f"{name}.downsample.0", f"{name}.downsample.1", before, width, 1, 2)
        x, before = node("Relu", node("Add", x, y)), width
    given = helper.make_tensor_value_info("faces", TensorProto.FLOAT, ["n", 3, SIDE, SIDE])
    made = helper.make_tensor_value_info(
        node("Flatten", node("GlobalAveragePool", x)), TensorProto.FLOAT, None
    )
    graph = helper.make_graph(nodes, "resnet18", [given], [made], constants)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def _random_weights(name: str, shape: tuple[int, ...]) -> np.ndarray:
    if len(shape) == 1:
        return np.full(shape, name.endswith(("weight", "var")), np.float32)
    return np.random.default_rng(0).normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float32)


def against_a_bare_loop(count: int = 64, rounds: int = 11) -> Iterator[str]:
    """fsr starts from grey 64×64 faces, and runs as a task. The loop's input is ready, and is not timed."""
    faces = resize(np.random.default_rng(0).random((count, 16, 16), np.float32), (64, 64)).clip(0, 1)
    ready = np.stack([resize(faces, (SIDE, SIDE)).clip(0, 1) * 2 - 1] * 3, axis=1)
    runtime, executor = import_onnxruntime(), InlineExecutor()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    with TemporaryDirectory() as folder:
        model = save_resnet18(Path(folder, "resnet18.onnx"), _random_weights)
        session = runtime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        recognizer = build("recognizer", {"name": "onnx", "model": model}, Loader(model.parent))

    def ours() -> np.ndarray:
        return executor.compute([Step(recognizing.embed, recognizer, Estimate(faces))])[0]["features"]

    def bare(batch: int) -> Callable[[], np.ndarray]:
        batches = [ready[start : start + batch] for start in range(0, count, batch)]
        return lambda: np.concatenate([session.run(None, {"faces": one})[0] for one in batches])

    loops = list(map(bare, BARE_BATCHES))
    np.testing.assert_allclose(ours(), loops[0](), rtol=1e-3, atol=1e-3)
    own, *others = (1000 * seconds / count for seconds in median_seconds([ours, *loops], rounds))
    yield (
        f"ResNet-18 at {SIDE}×{SIDE}: {own:.2f} ms a face against {min(others):.2f} ms in the loop's faster "
        f"batch size of {BARE_BATCHES}, so {own / min(others):.2f} times as long"
    )
