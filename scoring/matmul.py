"""Matrix multiplication on ONNX Runtime.

NumPy's BLAS repacks the vocabulary for every product, which triples the time for one answer. Its
rounding depends on the batch size, and its threads spin, which stalls a busy web server. ONNX
Runtime packs a constant operand once, and its idle threads sleep.
"""

import ctypes
import os
from collections.abc import Callable
from functools import cache
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

# ONNX Runtime sends telemetry to Microsoft unless this is set before its import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

MAX_THREADS = 4

_IR_VERSION, _OPSET_VERSION = 8, 13


def multiply_transposed(left: NDArray, right: NDArray) -> NDArray[np.float64]:
    """Return `left @ right.T` in float64, over the last two axes."""
    inputs = {"a": np.asarray(left, np.float64), "b": np.asarray(right, np.float64)}
    if left.ndim == right.ndim == 2:
        return _get_float64_session("Gemm").run(None, inputs)[0]
    inputs["b"] = inputs["b"].swapaxes(-1, -2)
    return _get_float64_session("MatMul").run(None, inputs)[0]


def create_multiplier(right: NDArray[np.float32]) -> Callable[[NDArray], NDArray[np.float32]]:
    """Return a function that computes `left @ right.T` in float32 from a packed copy of `right`."""
    import onnxruntime

    options = create_session_options()
    value = onnxruntime.OrtValue.ortvalue_from_numpy(right)
    options.add_external_initializers(["b"], [value])
    session = create_session(_build_model("Gemm", right.shape), options)
    return lambda left: session.run(None, {"a": np.asarray(left, np.float32)})[0]


def create_session_options() -> Any:
    """Return ONNX Runtime options with at most `MAX_THREADS` threads, which do not spin."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(MAX_THREADS, os.cpu_count() or 1)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


def create_session(model: str | bytes, options: Any) -> Any:
    """Create a CPU inference session from `model`, a file path or a serialised graph."""
    import onnxruntime

    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    _sessions.add(session)
    return session


def _retain_sessions() -> None:
    """Keep every session alive in a forked child.

    Closing a session joins its threads. The child has none of them, so it would never exit.
    """
    for session in _sessions:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


_sessions: WeakSet[Any] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_retain_sessions)


@cache
def _get_float64_session(operator: str) -> Any:
    options = create_session_options()
    options.intra_op_num_threads = 1  # These products are too small to parallelise.
    return create_session(_build_model(operator), options)


def _build_model(operator: str, constant_shape: tuple[int, ...] = ()) -> bytes:
    """Serialise the one-node graph `y = operator(a, b)`. Gemm transposes `b`.

    With `constant_shape`, the graph is float32 and `b` is an external initializer of that shape.
    Otherwise the graph is float64 and `b` is an input.
    """
    from onnx import TensorProto, helper

    dtype = TensorProto.FLOAT if constant_shape else TensorProto.DOUBLE
    a, b, y = (helper.make_tensor_value_info(name, dtype, None) for name in "aby")
    node = helper.make_node(operator, ["a", "b"], ["y"], transB=1 if operator == "Gemm" else None)
    graph = helper.make_graph([node], "product", [a] if constant_shape else [a, b], [y])
    if constant_shape:
        constant = graph.initializer.add(name="b", data_type=dtype, dims=constant_shape)
        constant.data_location = TensorProto.EXTERNAL
        constant.external_data.add(key="location", value="b")
    opsets = [helper.make_opsetid("", _OPSET_VERSION)]
    model = helper.make_model(graph, ir_version=_IR_VERSION, opset_imports=opsets)
    return model.SerializeToString()
