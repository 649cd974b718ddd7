#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Builds AMD's Origami from PyPI into a virtual environment, without ROCm.

It needs Debian's rocm-cmake and libamdhip64-dev.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from common import BUILD, run

ROCM_CMAKE = Path("/usr/share/rocm/cmake")
# Debian's own file insists on hipcc, which Origami never calls.
HIP_CONFIG = """
if(NOT TARGET hip::host)
  add_library(hip::host INTERFACE IMPORTED GLOBAL)
  target_link_libraries(hip::host INTERFACE amdhip64)
  target_compile_definitions(hip::host INTERFACE __HIP_PLATFORM_AMD__)
endif()
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--venv", type=Path, default=BUILD / "origami")
    venv = parser.parse_args().venv.resolve()
    if not ROCM_CMAKE.is_dir():
        sys.exit("error: install the packages rocm-cmake and libamdhip64-dev")
    run(sys.executable, "-m", "venv", venv)
    install = [str(venv / "bin" / "pip"), "install"]
    run(*install, "scikit-build-core", "nanobind", "cmake>=3.26,<4")
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "hip-config.cmake").write_text(HIP_CONFIG, encoding="utf-8")
        defines = {
            "hip_DIR": directory,
            "CMAKE_MODULE_PATH": ROCM_CMAKE,
            # These two keep CMake from cloning what is installed.
            "FETCHCONTENT_SOURCE_DIR_ROCM-CMAKE": ROCM_CMAKE,
            "FETCHCONTENT_TRY_FIND_PACKAGE_MODE": "ALWAYS",
            # The build takes far longer than the comparison.
            "CMAKE_CXX_FLAGS_RELEASE": "-O0",
        }
        flags = [f"-Ccmake.define.{name}={value}" for name, value in defines.items()]
        path = f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"PATH": path, "CMAKE_BUILD_PARALLEL_LEVEL": "1"}
        run(*install, "--no-build-isolation", *flags, "rocm-origami==0.0.3", env=env)
    print(f"Run origami_compare.py with {venv / 'bin' / 'python'}")


if __name__ == "__main__":
    main()
