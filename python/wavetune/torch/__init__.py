# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Tuned kernels in a PyTorch model."""

import importlib.util

if not importlib.util.find_spec("torch"):
    raise ModuleNotFoundError(
        "wavetune.torch needs PyTorch; run 'pip install torch'", name="torch"
    )

from ._apply import apply, report
from ._problems import problems
from ._products import grouped_mm, scaled_mm

__all__ = ["apply", "grouped_mm", "problems", "report", "scaled_mm"]
