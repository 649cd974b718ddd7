# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""What runs on a worker. It shares no file with the driver."""

import contextlib
import io
import os
import signal
import socket
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import ray

from .._commands import detect
from .._database import Database
from .._errors import Error, Record, WavetuneWarning
from .._options import option_words
from .._program import records, version


def node_name(host: str, node_id: str) -> str:
    return f"{host}/{node_id[:8]}"


@dataclass
class Reply:
    node_id: str
    worker: str
    version: str = ""
    results: list[Record] = field(default_factory=list)
    trials: list[str] = field(default_factory=list)
    """The lines of JSON that the task added to its database."""
    warnings: list[str] = field(default_factory=list)
    error: Error | None = None

    def has_gpu(self) -> bool:
        return any(row.get("device") != "host" for row in self.results)


@contextlib.contextmanager
def _replying() -> Iterator[Reply]:
    """Puts the warnings and the error of a block into a reply."""
    node_id = ray.get_runtime_context().get_node_id()
    reply = Reply(node_id, node_name(socket.gethostname(), node_id))
    with (
        warnings.catch_warnings(record=True) as caught,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        warnings.simplefilter("always", WavetuneWarning)
        try:
            yield reply
        except (Error, OSError) as error:
            reply.error = error if isinstance(error, Error) else Error(str(error))
    reply.warnings = [
        str(one.message) for one in caught if one.category is WavetuneWarning
    ]


def survey(device: str) -> Reply:
    """Describes the devices of this node."""
    with _replying() as reply:
        reply.version = version()
        reply.results = detect(device="host" if device == "host" else "auto")
        if device == "hip" and not reply.has_gpu():
            reply.results = detect(device="hip")
    return reply


def _own_device() -> str:
    gpus = ray.get_gpu_ids()
    if not gpus:
        return "host"
    # Ray shows a task only its GPU: in the first variable if rocm-smi found AMD
    # GPUs, else in the second, which HIP reads only in the absence of the first.
    visible = os.environ.get(
        "HIP_VISIBLE_DEVICES", os.environ.get("CUDA_VISIBLE_DEVICES")
    )
    return "hip:0" if visible == str(gpus[0]) else f"hip:{gpus[0]}"


def tune_one(problem: str, known: list[str], options: Mapping[str, object]) -> Reply:
    """Tunes `problem` in a new database, which starts with the `known` trials."""
    # Ray cancels a task through this handler. A node that was started in the
    # background ignores the signal, and so has none.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with (
        _replying() as reply,
        tempfile.TemporaryDirectory(prefix="wavetune-") as directory,
    ):
        path, seed = Path(directory, "task.db"), Path(directory, "known.jsonl")
        seed.write_text("".join(f"{line}\n" for line in known), encoding="utf-8")
        Database(path).merge(seed)
        words = option_words(
            {**options, "config": problem, "db": path, "device": _own_device()}
        )
        try:
            reply.results = records(["tune", *words])
        except Error as error:
            reasons = [row["reason"] for row in error.results if "reason" in row]
            reply.error = Error(reasons[0]) if reasons else error
        reply.trials = sorted(set(Database(path).export().split("\n")) - {"", *known})
    return reply
