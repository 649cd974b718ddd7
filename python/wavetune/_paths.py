# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Where the programs and plugins are."""

import shutil
import sys
from pathlib import Path

from ._errors import Error


def _prefix() -> Path:
    """The wheel's own tree, else the build or installation that is on PATH."""
    trees = [Path(part) / "_native" for part in sys.modules["wavetune"].__path__]
    if found := shutil.which("wavetune"):
        trees.append(Path(found).resolve().parent.parent)
    for tree in trees:
        # The command that pip makes has no runner beside it.
        if (tree / "bin" / "wavetune-runner").is_file():
            return tree.absolute()
    raise Error(
        "the wavetune program is neither in this package nor on PATH; install "
        "the package with pip, or add a build's bin directory to PATH"
    )


def installed(name: str) -> Path:
    path = _prefix() / name
    if not path.is_file():
        raise Error(f"there is no '{path}'; build or install wavetune again")
    return path


def program_path() -> Path:
    """The `wavetune` program that this package runs."""
    return installed("bin/wavetune")


def mlir_plugin_path() -> Path:
    """The plugin for `mlir-opt --load-pass-plugin`."""
    return installed("lib/WavetuneMLIRPlugin.so")


def llvm_plugin_path() -> Path:
    """The plugin for `clang -fpass-plugin` and `opt -load-pass-plugin`."""
    return installed("lib/WavetuneLLVMPlugin.so")


def rocm_runtime_path() -> Path:
    """The library that lowered MLIR calls to launch its kernels."""
    return installed("lib/libwavetune_rocm_runtime.so")
