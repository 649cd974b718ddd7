# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Turns Python's arguments into the program's words. It judges none of them."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from ._errors import UsageError

StrPath = str | os.PathLike[str]
Problem = StrPath | Mapping[str, object]
Problems = Problem | Iterable[Problem]
"""A file, a config line, a mapping of a line's flags, a record, or several."""


class ProblemOptions(TypedDict, total=False):
    data_type: str | Sequence[str] | None
    dim: int | str | Sequence[int | str] | None
    no_fuse: bool
    skip_bad_rows: bool


class DeviceOptions(TypedDict, total=False):
    db: StrPath | None
    device: str | None
    target: str | None


class RunOptions(ProblemOptions, DeviceOptions, total=False):
    threads: int | None
    shard: str | None
    output: StrPath | None


class TuneOptions(RunOptions, total=False):
    tuning_space: str | None
    budget: int | None
    time_limit: str | None
    seed: int | None
    retune: bool
    abort_on_error: bool
    quiet: bool


class BenchOptions(RunOptions, total=False):
    strict: bool
    tuning_db: StrPath | None
    arch_json: StrPath | None


class SweepOptions(DeviceOptions, total=False):
    dry_run: bool
    budget: int | None
    time_limit: str | None
    seed: int | None


class DetectOptions(TypedDict, total=False):
    device: str | None
    sysfs: StrPath | None
    rocminfo: StrPath | None
    measure: bool
    arch_json: StrPath | None
    threads: int | None


class CountOptions(TypedDict, total=False):
    num_cu: int | None
    num_xcd: int | None


class LookupOptions(ProblemOptions, CountOptions, total=False):
    family: str | None
    threads: int | None
    strict: bool


class ListOptions(CountOptions, total=False):
    target: str | None
    family: str | None
    kernels: bool
    all: bool


class ExportOptions(CountOptions, total=False):
    format: str | None
    target: str | None
    kernels: bool
    kernel: str | Sequence[str] | None


def path_word(path: StrPath) -> str:
    """`path`, spelled so that it cannot be taken for an option or for `-`."""
    text = os.fsdecode(path)
    return f"./{text}" if text.startswith("-") else text


def option_words(options: Mapping[str, object]) -> list[str]:
    """`a_b=1` gives `--a-b=1`, True a switch, and a list the option repeated."""
    words = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is True:
                words.append(flag)
            elif isinstance(value, os.PathLike) or value == "-":
                words.append(f"{flag}={path_word(value)}")
            elif value is not None and value is not False:
                words.append(f"{flag}={value}")
    return words


def _line_of(flags: Mapping[str, object]) -> str:
    if "problem" in flags:
        calls = f" -calls {flags['calls']}" if "calls" in flags else ""
        return f"{flags['problem']}{calls}"
    for name, value in flags.items():
        if not re.fullmatch(r"[^\s#]+ [^\s#]+", f"{name} {value}"):
            raise UsageError(
                f"a flag and its value are one word each: {name!r}: {value!r}"
            )
    return " ".join(f"-{name} {value}" for name, value in flags.items())


def _is_text(item: str) -> bool:
    if "\n" in item or not item.strip():
        return True
    # Path.is_file would raise on a long line.
    return item.lstrip()[0] in "-#" and not os.path.isfile(item)  # noqa: PTH113


def problem_words(problems: Problems) -> tuple[list[str], str]:
    """The `-c` options, and the standard input. Its line N is the Nth problem."""
    if isinstance(problems, str | bytes | os.PathLike | Mapping):
        problems = [problems]
    files, lines = [], []
    for item in problems:
        if isinstance(item, Mapping):
            file, line = "-", _line_of(item)
        elif isinstance(item, str) and _is_text(item):
            file, line = "-", item
        elif isinstance(item, str | os.PathLike):
            file, line = path_word(item), ""
        else:
            raise TypeError(f"a problem is a path, a line or a mapping, not {item!r}")
        files.append(file)
        lines.append(line.rstrip("\r\n") + "\n")
    if not files:
        raise UsageError("the list of problems is empty")
    return [word for file in dict.fromkeys(files) for word in ("-c", file)], "".join(
        lines
    )
