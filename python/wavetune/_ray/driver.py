# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Hands Ray a task for each problem and type of device, and stores what comes back."""

import contextlib
import json
import logging
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import ray

from .._database import Database
from .._errors import Error, Record, UsageError, warn
from .._options import (
    ProblemOptions,
    Problems,
    TuneOptions,
    option_words,
    problem_words,
)
from .._program import records, say
from . import tasks
from .groups import Group, find_groups, live_nodes

_RETRIES = 5
_QUIET_SECONDS = 60
# These speak of one process's run through a whole list.
_LOCAL_OPTIONS = ("abort_on_error", "output", "shard", "time_limit")

_Job = tuple[Group, str]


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


class _Run:
    def __init__(self, database: Database, options: TuneOptions, total: int) -> None:
        self._database, self._total, self._quiet = database, total, options.get("quiet")
        self._options = {
            name: value
            for name, value in options.items()
            if name not in ProblemOptions.__annotations__
        }
        self._task = ray.remote(tasks.tune_one)
        self._pending: dict[ray.ObjectRef[tasks.Reply], _Job] = {}
        self.results: dict[_Job, Record] = {}
        # A database that cannot be written fails here, before any work.
        self._store([])
        self._known: dict[str, list[str]] = defaultdict(list)
        for line in filter(None, database.export().split("\n")):
            self._known[json.loads(line).get("problem")].append(line)

    def _store(self, trials: list[str]) -> None:
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", suffix=".jsonl"
        ) as file:
            file.writelines(f"{line}\n" for line in trials)
            file.flush()
            self._database.merge(Path(file.name))

    def _say(self, line: str) -> None:
        if not self._quiet:
            say(line)

    def submit(self, job: _Job) -> None:
        group, problem = job
        task = self._task.options(max_retries=_RETRIES, **group.placement())
        self._pending[task.remote(problem, self._known[problem], self._options)] = job

    def _finish(self, job: _Job, fields: Record) -> None:
        group, problem = job
        row = self.results[job] = {"problem": problem, **group.identity, **fields}
        outcome = (
            row.get("reason") or f"{row['tflops']:.4f} TFLOP/s ({row['trials']} tried)"
        )
        self._say(
            f"[{len(self.results)}/{self._total}] {problem} on {group}: {outcome}"
        )

    def _take(self, job: _Job, reply: tasks.Reply) -> None:
        group, problem = job
        for message in reply.warnings:
            warn(f"{reply.worker}: {message}")
        if isinstance(reply.error, UsageError):
            raise reply.error
        if not reply.error:
            self._finish(job, {**reply.results[0], "worker": reply.worker})
            return
        # The program gave no verdict on the problem, so the node is at fault.
        self._known[problem] = self._known[problem] + reply.trials
        if group.cpus.pop(reply.node_id, None) is not None:
            warn(f"the Ray node {reply.worker} is set aside: {reply.error}")
        if group.cpus:
            self.submit(job)
        else:
            self._finish(job, {"reason": str(reply.error), "worker": reply.worker})

    def _collect(self, timeout: float) -> bool:
        """Stores and then reports the tasks that are done. Returns whether any was."""
        ray.wait(list(self._pending), timeout=timeout)
        ready, _ = ray.wait(
            list(self._pending), num_returns=len(self._pending), timeout=0
        )
        replies: list[tuple[_Job, tasks.Reply]] = []
        for task in ready:
            job = self._pending.pop(task)
            try:
                replies.append((job, ray.get(task)))
            except ray.exceptions.RayError as error:
                self._finish(job, {"reason": f"Ray gave up: {error}"})
        if trials := [line for _, reply in replies for line in reply.trials]:
            self._store(trials)
        for job, reply in replies:
            self._take(job, reply)
        return bool(ready)

    def _drop_stranded(self) -> None:
        """Ray would wait for ever for a node that is gone."""
        live = live_nodes()
        for task, job in list(self._pending.items()):
            if not any(node in live for node in job[0].cpus):
                ray.cancel(task)
                del self._pending[task]
                self._finish(
                    job, {"reason": f"no Ray node for {job[0]} is left; run again"}
                )

    def wait(self) -> None:
        heard = time.monotonic()
        while self._pending:
            if self._collect(timeout=1):
                heard = time.monotonic()
                continue
            self._drop_stranded()
            if time.monotonic() - heard > _QUIET_SECONDS:
                heard = time.monotonic()
                self._say(f"{len(self._pending)} problems run, or wait for a device")

    def cancel(self) -> None:
        for task in self._pending:
            ray.cancel(task)
        if self._pending:
            ray.wait(list(self._pending), num_returns=len(self._pending), timeout=5)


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
        jobs = [(group, key["problem"]) for key in keys for group in groups]
        run = _Run(Database(options.get("db")), options, len(jobs))
        for group in groups:
            say(f"device: {group}; Ray nodes: {len(group.cpus)}")
        try:
            for job in jobs:
                run.submit(job)
            run.wait()
        finally:
            run.cancel()
    results = [run.results[job] for job in jobs]
    failures = [
        f"{r['problem']} on {r['target']}: {r['reason']}"
        for r in results
        if "reason" in r
    ]
    if failures:
        summary = f"{len(failures)} of {len(results)} problems failed"
        raise Error("\n".join([*failures, summary]), results)
    return results
