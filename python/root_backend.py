# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A build backend that builds the project at the root of the repository."""

import os
from pathlib import Path

from scikit_build_core.build import *  # noqa: F403

_root = Path(__file__).resolve().parent.parent
if not (_root / "CMakeLists.txt").is_file():
    raise SystemExit(
        "error: python/ cannot be built alone; give pip the whole repository"
    )
os.chdir(_root)
