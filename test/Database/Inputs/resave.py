# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Prints a TSV as a spreadsheet saves it with the given separator."""

import csv
import sys
from pathlib import Path

separator = sys.argv[2]
rows = [line.split("\t") for line in Path(sys.argv[1]).read_text().splitlines()]
width = max(map(len, rows))
sys.stdout.write("\ufeff")
writer = csv.writer(sys.stdout, delimiter=separator)
for row in [["Tuning results"], *rows]:
    if separator == ";":
        row = [cell.replace(".", ",") for cell in row]
    writer.writerows([row + [""] * (width - len(row)), [""] * width])
