#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Compares the search with Optuna's TPE and Kernel Tuner's strategies.

It needs `pip install optuna kernel_tuner`. A peer pays one trial for each
distinct point of the space: a repeat, or a point outside the space, is free.
"""

import contextlib
import io
import json
import math
import random
import statistics
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy  # type: ignore[import-not-found]
import optuna  # type: ignore[import-not-found]
from kernel_tuner import interface, util  # type: ignore[import-not-found]
from kernel_tuner.interface import Options  # type: ignore[import-not-found]
from kernel_tuner.runners import simulation  # type: ignore[import-not-found]
from kernel_tuner.searchspace import Searchspace  # type: ignore[import-not-found]
from search_common import (
    margin,
    parser_for,
    print_header,
    print_row,
    qualities,
    read_space,
    summary,
)

STRATEGIES = [
    "random_sample",
    "genetic_algorithm",
    "diff_evo",
    "dual_annealing",
    "simulated_annealing",
    "pso",
    "firefly_algorithm",
    "greedy_ils",
    "greedy_mls",
    "mls",
    "hybrid_vndx",
    "adaptive_tabu_greywolf",
    "bayes_opt",
]

# Times a point, in place of the table.
Live = Callable[[tuple[int, ...]], float]


class Space:
    """A measured space of whole numbers, in the forms that the peers take."""

    def __init__(self, path: Path) -> None:
        self.names, times = read_space(path)
        self.times = {tuple(map(int, point)): time for point, time in times.items()}
        self.optimum = min(self.times.values())
        self.values = {
            name: sorted({point[i] for point in self.times})
            for i, name in enumerate(self.names)
        }
        self.cache = {
            ",".join(map(str, point)): dict(zip(self.names, point, strict=True))
            | ({"time": time} if time < math.inf else failure())
            for point, time in self.times.items()
        }
        self.searchspace = Searchspace(self.values, self.restriction(), 10**9)

    def restriction(self) -> Callable[..., bool]:
        def contains(*point: int | dict[str, int]) -> bool:
            if isinstance(named := point[0], dict):
                point = tuple(named[name] for name in self.names)
            return point in self.times

        return contains


def failure() -> dict[str, Any]:
    return {"time": util.RuntimeFailedConfig(), "__error__": util.RuntimeFailedConfig()}


def run_tpe(space: Space, budget: int, seed: int, live: Live | None = None) -> float:
    """A point outside the space snaps to a nearest one, so TPE wastes nothing."""
    points = list(space.times)
    levels = list(space.values.values())
    ranks = numpy.array(
        [[v.index(x) for v, x in zip(levels, p, strict=True)] for p in points]
    )
    steps = numpy.array([1 / len(v) for v in levels])
    tried = numpy.zeros(len(points))
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    for _ in range(min(budget, len(points))):
        trial = study.ask()
        asked = [trial.suggest_int(n, 0, len(v) - 1) for n, v in space.values.items()]
        nearest = (abs(ranks - asked) @ steps + tried).argmin()
        tried[nearest] = math.inf
        study.tell(trial, (live or space.times.__getitem__)(points[nearest]))
    return float(study.best_value)


class LiveCache(dict[str, dict[str, Any]]):
    """Times a point when Kernel Tuner looks it up."""

    def __init__(self, space: Space, live: Live) -> None:
        super().__init__(space.cache)
        self.live = live

    def __getitem__(self, key: str) -> dict[str, Any]:
        point = tuple(map(int, key.split(",")))
        return super().__getitem__(key) | {"time": self.live(point)}


def run_kernel_tuner(
    space: Space, strategy: str, budget: int, seed: int, live: Live | None = None
) -> float:
    """Does what `tune_kernel` does in simulation, but builds the space once."""
    random.seed(seed)
    numpy.random.seed(seed)
    runner = simulation.SimulationRunner(
        None, Options(kernel_name="kernel"), Options(quiet=True), 1, None
    )
    options = Options(dict.fromkeys(interface._tuning_options))
    options.update(
        tune_params=space.values,
        restrictions=space.searchspace._modified_restrictions,
        restrictions_unmodified=space.restriction(),
        objective=["time"],
        objective_higher_is_better=[False],
        strategy_options=Options(max_fevals=budget),
        max_fevals=budget,
        budget=util.TuningBudget(None, budget),
        cache=LiveCache(space, live) if live else space.cache,
        cachefile=None,
        simulation_mode=True,
        seed=seed,
    )
    with contextlib.redirect_stdout(io.StringIO()):
        interface.strategy_map[strategy].tune(space.searchspace, runner, options)
    tried = (tuple(map(int, key.split(","))) for key in runner.visited_results)
    return min(space.times[point] for point in tried)


def peer_quality(space: Space, peer: str, budget: int, seed: int) -> float:
    if peer == "tpe":
        return space.optimum / run_tpe(space, budget, seed)
    return space.optimum / run_kernel_tuner(space, peer, budget, seed)


def main() -> None:
    parser = parser_for(__doc__, seeds=20)
    parser.add_argument("--budget", type=int, default=60)
    parser.add_argument("--peers", nargs="+", default=["tpe", *STRATEGIES])
    parser.add_argument("--cache", type=Path, help="keeps each run of a peer")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    cache: dict[str, float] = {}
    if args.cache and args.cache.exists():
        cache = dict(map(json.loads, args.cache.read_text().splitlines()))

    print_header("space", "wavetune", "peer", "its quality", "verdict")
    for path in args.spaces:
        space = None
        results: dict[str, list[float]] = {peer: [] for peer in args.peers}
        for peer, found in results.items():
            for seed in range(args.seeds):
                key = f"{path.stem} {peer} {args.budget} {seed}"
                if key not in cache:
                    space = space or Space(path)
                    cache[key] = peer_quality(space, peer, args.budget, seed)
                    if args.cache:
                        with args.cache.open("a") as file:
                            print(json.dumps([key, cache[key]]), file=file)
                found.append(cache[key])
        ours = qualities(path, args.budget, 100)
        ranked = sorted(results, key=lambda peer: -statistics.mean(results[peer]))
        best = next((peer for peer in ranked if peer != "tpe"), None)
        for peer in (peer for peer in ranked if peer in ("tpe", best)):
            lead = statistics.mean(ours) - statistics.mean(results[peer])
            verdict = "ahead" if lead > 0 else "behind"
            if abs(lead) <= margin(ours, results[peer]):
                verdict = "level"
            print_row(path.stem, summary(ours), peer, summary(results[peer]), verdict)


if __name__ == "__main__":
    main()
