# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""`tune`, on this machine or on a cluster."""

from __future__ import annotations

import importlib.util
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from ._errors import Error, Record, UsageError, settle
from ._matmul import forget_kernels
from ._options import Problems, TuneOptions, option_words, problem_words
from ._program import records

if TYPE_CHECKING:
    from typing_extensions import Unpack


_MODEL_TIME_LIMIT = "3m"


def _add_defaults(problems: Problems, options: TuneOptions) -> Problems:
    """Gives a model's problems their own device, and a time limit."""
    if isinstance(problems, str | bytes) or not isinstance(problems, Iterable):
        return problems
    items = [problems] if isinstance(problems, Mapping) else list(problems)
    places = {
        (item["device"], item["threads"])
        for item in items
        if isinstance(item, Mapping) and {"device", "threads", "calls"} <= item.keys()
    }
    if places and not {"time_limit", "budget", "tuning_space"} & options.keys():
        options["time_limit"] = _MODEL_TIME_LIMIT
    if places and not options.get("target"):
        if len(places) > 1 and not options.get("device"):
            raise UsageError(
                "the problems are for several devices; tune each one's apart"
            )
        device, threads = places.pop()
        options["device"] = options.get("device") or str(device)
        if options["device"] == "host" and isinstance(threads, int):
            options["threads"] = options.get("threads") or threads
    return items


def tune(
    problems: Problems,
    *,
    ray_address: str | None = None,
    check: bool = True,
    **options: Unpack[TuneOptions],
) -> list[Record]:
    """Finds and stores the fastest kernel for each problem, as `wavetune tune` does.

    With `ray_address`, each problem is tuned on each type of device in that Ray
    cluster. If some problems fail, the `Error` has every record in `results`;
    with `check=False` they are returned, with a warning.
    """
    forget_kernels()
    if ray_address is None:
        problems = _add_defaults(problems, options)
        files, lines = problem_words(problems)
        return records(["tune", *files, *option_words(options)], lines, check=check)
    if not importlib.util.find_spec("ray"):
        raise Error(
            "ray_address needs Ray; run 'pip install ray', in the cluster's version"
        )
    from ._ray.driver import tune_on_cluster

    try:
        return tune_on_cluster(problems, ray_address, options)
    except Error as error:
        return settle(error, check)
