"""Small ONNX models whose results numpy can predict."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def save(path, shape, nodes, kind=np.float32, **constants):
    """`nodes` are (operator, further inputs, attributes), each applied to the one before."""
    names = ["pictures", *(f"step{number}" for number in range(len(nodes)))]
    steps = [
        helper.make_node(operator, [given, *inputs], [made], **attributes)
        for (operator, inputs, attributes), given, made in zip(nodes, names, names[1:], strict=False)
    ]
    given = helper.make_tensor_value_info(names[0], helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape)
    made = helper.make_tensor_value_info(names[-1], onnx.TensorProto.FLOAT, None)
    weights = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(steps, "test", [given], [made], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def echo(path, shape, kind=np.float32):
    """An embedding that is its own input."""
    return save(path, shape, [("Cast", [], {"to": onnx.TensorProto.FLOAT}), ("Flatten", [], {})], kind)


def embedder(path, batch="n", side=20):
    rng = np.random.default_rng(0)
    nodes = [("Conv", ["filters"], {"strides": [2, 2]}), ("Relu", [], {}), ("Flatten", [], {})]
    return save(
        path,
        [batch, 3, side, side],
        [*nodes, ("MatMul", ["weights"], {})],
        filters=rng.standard_normal((6, 3, 4, 4), np.float32),
        weights=rng.standard_normal((6 * (side // 2 - 1) ** 2, 32), np.float32),
    )


def enlarger(path, scale, shape=("n", 3, "h", "w"), channels_last=False):
    """Repeats each pixel."""
    scales = np.array([1, scale, scale, 1] if channels_last else [1, 1, scale, scale], np.float32)
    return save(path, shape, [("Resize", ["", "scales"], {"mode": "nearest"})], scales=scales)
