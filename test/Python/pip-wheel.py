# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# RUN: env BUILD=%build_dir %pytest
"""pip's wheel works from any directory. Its binaries are taken from this build."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import gemm

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BUILD"])
PIP = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check"]
BARE = {"PATH": "/usr/bin:/bin", "WAVETUNE_LOCK_DIR": "."}


def run(*words, code=0, env=BARE):
    """Runs a command that sees neither this build nor these sources."""
    done = subprocess.run(words, env=env, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stderr if code else done.stdout


def make_wheel(source, into, settings, code=0):
    words = [f"--config-settings={name}={value}" for name, value in settings.items()]
    words += ["--no-build-isolation", "--no-index", "--no-cache-dir", "-w", into]
    return run(*PIP, "wheel", *words, source, code=code)


def cached(build, name):
    text = (build / "CMakeCache.txt").read_text()
    return re.search(rf"^{name}:\w+=(.*)$", text, re.MULTILINE)[1]


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    place = tmp_path_factory.mktemp("a venv")
    prebuilt = Path(__file__).parent / "Inputs/prebuilt"
    make_wheel(
        ROOT, place, {"cmake.source-dir": prebuilt, "cmake.define.FINISHED": BUILD}
    )
    (wheel,) = place.glob("wavetune-*-py3-none-linux_*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", place)
    run(*PIP, "--python", place / "bin/python", "install", "--no-index", wheel)
    return place


def python(venv, code):
    return run(venv / "bin/python", "-c", f"import wavetune as w; {code}").splitlines()


def test_the_command_and_the_package_tune(venv):
    command = [venv / "bin/wavetune", "tune", "--device=host", "--budget=1", "--json"]
    (row,) = json.loads(run(*command, "--config", gemm(32)))
    again = f"r = w.tune({gemm(32)!r}, device='host', budget=1)[0]; print(r['params'])"
    assert python(venv, f"{again}; print(r['stored'])") == [row["params"], "1"]
    assert "unknown option" in run(*command, "--absent", code=2)
    assert "--wavetune-lower-gemm" in run(venv / "bin/wavetune-opt", "--help")


def test_there_is_one_version(venv):
    code = "import importlib.metadata as m; print(w.__version__, m.version('wavetune'))"
    assert python(venv, code)[0].split() == [cached(BUILD, "CMAKE_PROJECT_VERSION")] * 2


def test_it_holds_the_plugins_and_its_types(venv):
    names = ["mlir_plugin", "llvm_plugin", "rocm_runtime"]
    paths = python(venv, "; ".join(f"print(w.{name}_path())" for name in names))
    assert all(Path(path).is_relative_to(venv) for path in paths)
    Path("empty").touch()
    pipeline = "builtin.module(wavetune-attach-gemm-params{db=empty target=host})"
    words = [f"--load-pass-plugin={paths[0]}", f"--pass-pipeline={pipeline}"]
    run(shutil.which("mlir-opt"), *words, "empty")
    words = [f"-load-pass-plugin={paths[1]}", "-passes=wavetune-waves-per-eu<db=empty>"]
    run(shutil.which("opt"), *words, "-S", "empty")
    assert list(venv.glob("lib/*/site-packages/wavetune/py.typed"))
    assert not list(venv.glob("**/*.a"))


def test_what_is_missing_comes_with_its_cure(venv):
    call = [venv / "bin/python", "-c"]
    assert "pip install ray" in run(
        *call, "import wavetune; wavetune.tune('f', ray_address='auto')", code=1
    )

    (program,) = map(Path, python(venv, "print(w.program_path())"))
    whole = program.read_bytes()
    try:
        program.write_bytes(whole.replace(b"libMLIR.so", b"libGONE.so"))
        for words in (
            [venv / "bin/wavetune"],
            [*call, "import wavetune; wavetune.detect()"],
        ):
            assert re.search("needs libGONE.*apt-get install", run(*words, code=1))
    finally:
        program.write_bytes(whole)


def test_the_python_directory_configures_the_whole_project(tmp_path):
    settings = {
        "build-dir": tmp_path / "b",
        "cmake.define.MLIR_DIR": cached(BUILD, "MLIR_DIR"),
        # Ninja only lists the steps, so nothing but text can be installed.
        "build.tool-args": "-n",
        "install.components": "Documentation",
    }
    make_wheel(ROOT / "python", tmp_path, settings)
    assert list(tmp_path.glob("wavetune-*.whl"))
    assert cached(tmp_path / "b", "CMAKE_CXX_COMPILER").endswith("clang++-22")
    assert cached(tmp_path / "b", "WAVETUNE_BUILD_TESTS") == "FALSE"

    settings["cmake.define.CMAKE_DISABLE_FIND_PACKAGE_MLIR"] = "ON"
    log = make_wheel(ROOT / "python", tmp_path, settings, code=1)
    packages = re.search(r"apt-get install ((?:.*\\\n)*.*)", log)[1].replace("\\", "")
    assert set(packages.split()) <= set((ROOT / "utils/setup.sh").read_text().split())
