# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Prints one count for lit's tests and the linters, and fails if any failed."""

import argparse
import json
import os
import sys
from pathlib import Path

PASSING = {"PASS"}
SKIPPING = {"UNSUPPORTED", "SKIPPED", "EXCLUDED", "XFAIL"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what `lit --output` wrote")
    parser.add_argument("--passed", action="append", default=[], metavar="LINTER")
    parser.add_argument("--failed", action="append", default=[], metavar="LINTER")
    args = parser.parse_args()

    passed: list[str] = args.passed
    failed: list[str] = args.failed
    for test in json.loads(args.results.read_bytes())["tests"]:
        if test["code"] in PASSING:
            passed.append(test["name"])
        elif test["code"] not in SKIPPING:
            failed.append(test["name"])
        elif os.environ.get("CI") == "true":
            failed.append(f"{test['name']} (skipped, which CI does not allow)")
        else:
            print(f"skipped: {test['name']}")

    for name in failed:
        print(f"failed: {name}")
    print(f"{len(passed)} passed, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
