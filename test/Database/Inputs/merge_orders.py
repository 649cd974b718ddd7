# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Merges random files in many orders and groupings: merge_orders.py SEED.

The files share few keys, ages and times, so that their rows conflict and tie.
"""

import json
import random
import subprocess
import sys
from pathlib import Path

TARGETS = ["gfx942", "MI300X", "MI300A"]
GEMMS = [f"-t f16 -transA 0 -transB 0 -m {m} -n 256 -k 256" for m in (128, 256, 1024)]
CONVOLUTIONS = [f"convfp16 -F 1 -n {n} -c 64 -m conv -g 1 -t 1" for n in (1, 2)]
PARAMS = [f"wt1:tile_m={m},tile_n={n}" for m in (64, 128) for n in (64, 128)]
SECONDS = [0, 1, 2]


def wavetune(*words: str) -> str:
    done = subprocess.run(["wavetune", *words], capture_output=True, text=True)
    assert done.returncode == 0, (words, done.stderr)
    return done.stdout


def random_record(dice: random.Random) -> dict[str, object]:
    pick = dice.choice
    record = {"target": pick(TARGETS), "created": pick(SECONDS) * 10**6}
    kind = pick(["trial", "trial", "trial", "failure", "kernel", "other"])
    if kind == "other":
        record |= {"target": "gfx942", "test_vector": pick(CONVOLUTIONS)}
        return record | {"params": pick(["v3:1", "v3:2"]), "tflops": pick([None, 1, 2])}
    record["origin"] = pick(["measured", "manual"])
    if kind == "kernel":
        record |= {"kernel": pick(["a", "b"]), "waves_per_eu": pick(["2,2", "none"])}
        return record | {"sweep": pick([None, "none 4 0 1 -;8,8 8 12 0.4 -"])}
    record |= {"problem": pick(GEMMS), "params": pick(PARAMS)}
    if kind == "failure":
        return record | {"failure": "wrong result"}
    return record | {"us": pick([None, 10, 20]), "winner": pick([False, True])}


def random_tsv_row(dice: random.Random) -> str:
    pick = dice.choice
    problem = pick(GEMMS + CONVOLUTIONS)
    params = pick(["v3:1", "v3:2"] + (PARAMS if problem in GEMMS else []))
    stamp = pick(["", "1970-01-01T00:00:01Z", "1970-01-01T00:00:02Z"])
    cells = [problem, params, pick(["1", "2", "nan"]), "quick", "abc", stamp, "1"]
    return "\t".join(["gfx942", "304", "8", *cells])


def make_inputs(dice: random.Random) -> list[str]:
    for name in "abcd":
        lines = [json.dumps(random_record(dice)) for _ in range(30)]
        Path(f"{name}.jsonl").write_text("\n".join(lines))
    for name in "efg":
        rows = [random_tsv_row(dice) for _ in range(8)]
        Path(f"{name}.tsv").write_text("\n".join(rows))
    wavetune("db", "import", "a.jsonl", "--db", "a.db")
    wavetune("db", "import", "b.jsonl", "g.tsv", "--db", "b.db")
    return ["a.db", "b.db", "c.jsonl", "d.jsonl", "e.tsv", "f.tsv"]


def answers(database: str) -> list[str]:
    """The export, the entries, and lookups on every rung."""
    wavetune("db", "check", "--db", database)
    asked = [*GEMMS, "-t f16 -transA 0 -transB 0 -m 512 -n 256 -k 256"]
    lookup = ["lookup", "--json", *(f"--config={gemm}" for gemm in asked), "--target"]
    questions = [["export"], ["list", "--json"], [*lookup, "gfx942"]]
    questions += [[*lookup, "MI300X"], [*lookup, "MI300X", "--family=rocmlir"]]
    return [wavetune("db", *words, "--db", database) for words in questions]


def merge_in_groups(dice: random.Random, files: list[str], name: str) -> str:
    """Merges random handfuls, with repeats, into new and used files, down to one."""
    pending = dice.sample(files, len(files)) + dice.sample(files, 2)
    made: list[str] = []
    while len(pending) > 1:
        dice.shuffle(pending)
        group = [pending.pop() for _ in range(min(len(pending), dice.randint(2, 4)))]
        out = next((file for file in group if file in made), f"{name}-{len(made)}.db")
        if out in group and dice.random() < 0.5:
            group.remove(out)
        wavetune("db", "merge", *group, "--db", out)
        made.append(out)
        pending.append(out)
    return pending[0]


def check_nothing_is_lost(files: list[str], export: str) -> None:
    merged = set(export.splitlines())
    for file in files:
        if not file.endswith(".tsv"):
            lines = wavetune("db", "export", "--db", file).splitlines()
            assert {line for line in lines if "test_vector" not in line} <= merged
    for field in ("winner", "failure", "kernel", "sweep", "test_vector"):
        assert f'"{field}":' in export, field


def main() -> None:
    dice = random.Random(int(sys.argv[1]))
    files = make_inputs(dice)
    before = [Path(file).read_bytes() for file in files]
    wavetune("db", "merge", *files, "--db", "forward.db")
    expected = answers("forward.db")
    check_nothing_is_lost(files, expected[0])

    for file in reversed(files):
        wavetune("db", "merge", file, "--db", "backward.db")
    assert answers("backward.db") == expected
    for name in "xy":
        assert answers(merge_in_groups(dice, files, name)) == expected
    assert [Path(file).read_bytes() for file in files] == before


if __name__ == "__main__":
    main()
