# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Hands Ray every job at once, and stores what comes back."""

import json
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import ray

from .._database import Database
from .._errors import Record, UsageError, warn
from .._options import ProblemOptions, TuneOptions
from .._program import say
from . import tasks
from .groups import Group, live_nodes

_RETRIES = 5
_QUIET_SECONDS = 60


@dataclass
class Job:
    """One problem on one type of device."""

    group: Group
    problem: str
    failures: list[tasks.Reply] = field(default_factory=list)
    result: Record = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.problem} on {self.group}"

    def nodes(self) -> set[str]:
        """Those on which it has not failed."""
        return self.group.cpus.keys() - {reply.node_id for reply in self.failures}


class Run:
    def __init__(self, jobs: list[Job], options: TuneOptions) -> None:
        self._jobs, self._done = jobs, 0
        self._database, self._quiet = Database(options.get("db")), options.get("quiet")
        self._options = {
            name: value
            for name, value in options.items()
            if name != "db" and name not in ProblemOptions.__annotations__
        }
        self._task = ray.remote(tasks.tune_one)
        self._pending: dict[ray.ObjectRef[tasks.Reply], Job] = {}
        self._suspects: set[str] = set()
        # A database that cannot be written fails here, before any work.
        self._store([])
        self._known: dict[str, list[str]] = defaultdict(list)
        for line in filter(None, self._database.export().split("\n")):
            self._known[json.loads(line).get("problem")].append(line)

    def finish(self) -> None:
        """Gives each job its result, or leaves no task running."""
        try:
            for job in self._jobs:
                self._submit(job)
            self._wait()
        finally:
            for task in self._pending:
                ray.cancel(task)
            ray.wait(list(self._pending), num_returns=len(self._pending), timeout=5)

    def _submit(self, job: Job) -> None:
        known = self._known[job.problem] + [
            line for reply in job.failures for line in reply.trials
        ]
        placement = job.group.placement(job.nodes())
        task = self._task.options(max_retries=_RETRIES, **placement)
        self._pending[task.remote(job.problem, known, self._options)] = job

    def _wait(self) -> None:
        heard = time.monotonic()
        while self._pending:
            if ray.wait(list(self._pending), timeout=1)[0]:
                self._collect()
                heard = time.monotonic()
                continue
            self._drop_stranded()
            if time.monotonic() - heard > _QUIET_SECONDS:
                self._say(f"{len(self._pending)} problems run, or wait for a device")
                heard = time.monotonic()

    def _collect(self) -> None:
        """Stores the tasks that are done, and only then reports them."""
        ready, _ = ray.wait(
            list(self._pending), num_returns=len(self._pending), timeout=0
        )
        replies: list[tuple[Job, tasks.Reply]] = []
        for task in ready:
            job = self._pending.pop(task)
            try:
                replies.append((job, ray.get(task)))
            except ray.exceptions.TaskUnschedulableError:
                self._fail(job, None)
            except ray.exceptions.RayError as error:
                self._fail(job, f"Ray gave up: {error}")
        if trials := [line for _, reply in replies for line in reply.trials]:
            self._store(trials)
        for job, reply in replies:
            self._take(job, reply)

    def _store(self, trials: list[str]) -> None:
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", suffix=".jsonl"
        ) as file:
            file.writelines(f"{line}\n" for line in trials)
            file.flush()
            self._database.merge(Path(file.name))

    def _take(self, job: Job, reply: tasks.Reply) -> None:
        for message in reply.warnings:
            warn(f"{reply.worker}: {message}")
        if isinstance(reply.error, UsageError):
            raise reply.error
        if reply.error:
            # Only another node can tell whether this one or the problem is at fault.
            job.failures.append(reply)
            if job.nodes() and len(job.failures) <= _RETRIES:
                self._submit(job)
            else:
                self._fail(job, str(reply.error))
            return
        for failure in job.failures:
            if failure.node_id not in self._suspects:
                self._suspects.add(failure.node_id)
                warn(
                    f"the Ray node {failure.worker} may be faulty, since another tuned "
                    f"a problem that failed there: {failure.error}"
                )
        row = {**reply.results[0], "worker": reply.worker}
        self._end(job, row, f"{row['tflops']:.4f} TFLOP/s ({row['trials']} tried)")

    def _drop_stranded(self) -> None:
        """Ray may wait for ever for a node that is gone."""
        live = live_nodes()
        for task, job in list(self._pending.items()):
            if job.nodes().isdisjoint(live):
                ray.cancel(task)
                del self._pending[task]
                self._fail(job, None)

    def _fail(self, job: Job, reason: str | None) -> None:
        """With no `reason`, the job has run out of nodes."""
        if not reason and job.failures:
            reason = str(job.failures[-1].error)
        reason = reason or "no Ray node with this device is left; run again"
        self._end(job, {"reason": reason}, reason)

    def _end(self, job: Job, fields: Record, outcome: str) -> None:
        job.result = {"problem": job.problem, **job.group.identity, **fields}
        self._done += 1
        self._say(f"[{self._done}/{len(self._jobs)}] {job}: {outcome}")

    def _say(self, line: str) -> None:
        if not self._quiet:
            say(line)
