"""Opens ONNX models in onnxruntime, which is imported when first needed."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnxruntime import InferenceSession, SessionOptions

ERRORS_ONLY = 3  # onnxruntime's log level
SLOWER_OPTIMIZERS = ["SkipLayerNormFusion"]  # the fused operator takes longer than its parts


def open_session(model: Path | bytes, options: "SessionOptions | None" = None) -> "InferenceSession":
    """Open a model on one CPU thread, since competitors already run in parallel."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the calling program imported it before us
    options = options or onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = ERRORS_ONLY
    return onnxruntime.InferenceSession(
        model, options, ["CPUExecutionProvider"], disabled_optimizers=SLOWER_OPTIMIZERS
    )
