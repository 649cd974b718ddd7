# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Each test has its own directory, sees no real GPU, and expects its warnings."""

import os

import pytest


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::wavetune.WavetuneWarning")
    # The stand-in's times are scripted, and every lookup of one says so.
    config.addinivalue_line("filterwarnings", "ignore:the entry .* is scripted")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WAVETUNE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("WAVETUNE_SYSFS", str(tmp_path))
    monkeypatch.setenv("WAVETUNE_HIP_LIBRARY", os.environ["STANDIN"])
