# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""An autotuner for AMD GPU kernels."""

import importlib
from typing import TYPE_CHECKING

from ._commands import bench, detect, sweep
from ._database import Database
from ._errors import Error, Record, UsageError, WavetuneWarning
from ._matmul import matmul
from ._options import Problems
from ._paths import llvm_plugin_path, mlir_plugin_path, program_path, rocm_runtime_path
from ._program import version as _version
from ._tune import tune

__all__ = [
    "Database",
    "Error",
    "Problems",
    "Record",
    "UsageError",
    "WavetuneWarning",
    "bench",
    "detect",
    "llvm_plugin_path",
    "matmul",
    "mlir_plugin_path",
    "program_path",
    "rocm_runtime_path",
    "sweep",
    "tune",
]

if TYPE_CHECKING:
    __version__: str
else:

    def __getattr__(name: str) -> str:
        if name == "__version__":
            return _version()
        if name in ("torch", "triton"):
            return importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
