# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A spec lists the points that Python finds, or those of measured spaces."""

import csv
import itertools
import json
import random
import subprocess
import sys
from pathlib import Path

SPEC = Path(sys.argv[1] + ".yaml")


def sweep(parameters, constraints):
    spec = {
        "parameters": parameters,
        "constraints": constraints,
        "workloads": [{"run": "false"}],
    }
    SPEC.write_text(json.dumps(spec))
    command = ["wavetune", "sweep", SPEC, "--dry-run", "--target=host", "--json"]
    return subprocess.run(command, capture_output=True, text=True)


def listed(parameters, constraints):
    done = sweep(parameters, constraints)
    assert done.returncode == 0, (constraints, done.stderr)
    return [
        tuple(row["parameters"][name] for name in parameters)
        for row in json.loads(done.stdout)
    ]


def number(choose, depth):
    if not depth:
        return choose.choice(["A", "B", "b", "2", "7"])
    left, right = number(choose, depth - 1), number(choose, choose.randrange(depth))
    form = choose.choice(
        [
            "{} + {}",
            "{} * {}",
            "({}) // ({})",
            "({}) % ({})",
            "min({}, {})",
            "abs({} - {})",
            "({} & {})",
            "({}) ** 2 + {}",
        ]
    )
    return form.format(left, f"1 + {right}" if form[5] in "/%" else right)


def truth(choose, depth):
    if depth:
        form = choose.choice(
            ["{} and {}", "{} or {}", "not {} or {}", "({} or {}) and S != 'x'"]
        )
        return form.format(truth(choose, depth - 1), truth(choose, depth - 1))
    terms = [number(choose, 2) for _ in range(choose.choice([2, 2, 3]))]
    return (
        "".join(t + choose.choice([" < ", " <= ", " != ", " > "]) for t in terms[:-1])
        + terms[-1]
    )


def check_against_python():
    parameters = {"A": [1, 2, 3, 8], "B": [4, 0, 5], "b": [6, 1], "S": ["y", "x"]}
    points = list(itertools.product(*parameters.values()))
    for seed in range(40):
        choose = random.Random(seed)
        text = truth(choose, seed % 3)
        holds = [
            bool(eval(text, dict(zip(parameters, p, strict=True)))) for p in points
        ]
        expected = [p for p, own in zip(points, holds, strict=True) if own == holds[0]]
        text = text if holds[0] else f"not ({text})"
        if seed % 2:
            text = text.replace(" and ", " && ").replace(" or ", " || ")
        assert listed(parameters, [text]) == expected, text
    assert len(listed(parameters, ["B != 0", "A / B < 2"])) == 28
    for constraints, message in [
        (["A > 9"], "no point meets the constraints"),
        (["A > 1"], "is false for the baseline"),
        (["a > 0"], "unknown parameter 'a'"),
        (
            ["A / B < 9"],
            "has a division by zero, or a power that is too large, at A=1 B=0",
        ),
        (["S * 2"], "text can only be compared"),
        (["A; DROP TABLE x"], "expected an operator"),
        (["load_extension(A)"], "unknown function"),
        (["(" * 99 + "A" + ")" * 99], "nested at most"),
    ]:
        assert message in sweep(parameters, constraints).stderr, message
    assert "at most" in sweep({f"P{i}": [*range(10)] for i in range(12)}, []).stderr


def check_measured(directory):
    """The constraints say what those of the kernels' authors do."""
    for name, constraints in {
        "convolution-mi250x": [
            "block_size_x * block_size_y <= 1024",
            "!use_padding || (use_shmem && block_size_x % 32)",
            "not use_shmem or (block_size_x * tile_size_x + 14)"
            " * (block_size_y * tile_size_y + 14) < 12288",
        ],
        "dedispersion-mi250x": [
            "32 <= block_size_x * block_size_y <= 1024",
            "tile_stride_x < tile_size_x and tile_stride_y < tile_size_y",
        ],
    }.items():
        header, *rows = csv.reader((directory / f"{name}.csv").read_text().splitlines())
        points = sorted(tuple(map(int, row[:-1])) for row in rows)
        values = [sorted(set(column)) for column in zip(*points, strict=True)]
        assert listed(dict(zip(header, values, strict=False)), constraints) == points


if sys.argv[2:]:
    check_measured(Path(sys.argv[2]))
else:
    check_against_python()
