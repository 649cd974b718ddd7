# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Checks the arguments, connects, and makes a job for each problem and device type."""

import contextlib
import logging
from collections.abc import Iterator, Mapping

import ray

from .._errors import Error, Record, UsageError, warn
from .._options import (
    ProblemOptions,
    Problems,
    TuneOptions,
    option_words,
    problem_words,
)
from .._program import records, say
from .groups import find_groups
from .jobs import Job, Run

# These speak of one process's run through a whole list.
_LOCAL_OPTIONS = ("abort_on_error", "output", "shard", "time_limit")


@contextlib.contextmanager
def _connection(address: str) -> Iterator[None]:
    """Uses the caller's connection if there is one, and then leaves it open."""
    if ray.is_initialized():
        current = ray.get_runtime_context().gcs_address
        if address not in ("auto", current):
            raise UsageError(
                f"this process is already connected to Ray at {current}; pass "
                "ray_address='auto' to use that, or call ray.shutdown()"
            )
        yield
        return
    say(f"connecting to Ray at {address}")
    try:
        ray.init(address=address, logging_level=logging.WARNING)
    except (
        ConnectionError,
        RuntimeError,
        ValueError,
        ray.exceptions.RayError,
    ) as error:
        raise Error(f"cannot connect to Ray at '{address}': {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def _expand(problems: Problems, options: Mapping[str, object]) -> list[Record]:
    """Each problem and the target as the program spells them, from an empty lookup."""

    def unless_miss(message: str) -> None:
        if not message.startswith("none: "):
            warn(message)

    reading = {name: options.get(name) for name in ProblemOptions.__annotations__}
    lookup = {
        "db": "/dev/null",
        "family": "rocmlir",
        "target": options.get("target") or "gfx942",
    }
    files, lines = problem_words(problems)
    words = ["db", "lookup", *files, *option_words(reading | lookup)]
    return records(words, lines, on_warning=unless_miss)


def _device_of(options: TuneOptions, target: str) -> str:
    device = str(options.get("device") or "auto").lower().removesuffix(":all")
    if device not in ("auto", "host", "hip"):
        raise UsageError(
            f"Ray picks the GPU, so device is 'auto', 'host' or 'hip', not {device!r}"
        )
    on_host = target.startswith("host") or options.get("threads") not in (None, 1)
    if device != "auto":
        return device
    return "host" if on_host else "hip" if options.get("target") else "auto"


def tune_on_cluster(
    problems: Problems, address: str, options: TuneOptions
) -> list[Record]:
    for name in _LOCAL_OPTIONS:
        if options.get(name) not in (None, False):
            raise UsageError(f"{name} does not work with ray_address; leave one out")
    keys = _expand(problems, options)
    device = _device_of(options, keys[0]["target"])
    with _connection(address):
        groups = find_groups(device, options.get("target"))
        jobs = [Job(group, key["problem"]) for key in keys for group in groups]
        run = Run(jobs, options)
        for group in groups:
            say(f"device: {group}; Ray nodes: {len(group.cpus)}")
        run.finish()
    results = [job.result for job in jobs]
    if failed := [
        f"{job}: {job.result['reason']}" for job in jobs if "reason" in job.result
    ]:
        summary = f"{len(failed)} of {len(jobs)} problems failed"
        raise Error("\n".join([*failed, summary]), results)
    return results
