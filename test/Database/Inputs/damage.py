# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Changes a database as faults and other programs do: damage.py FILE HOW."""

import os
import signal
import sqlite3
import sys
from pathlib import Path


def zero_table(path: Path, connection: sqlite3.Connection) -> None:
    (size,) = connection.execute("PRAGMA page_size").fetchone()
    query = "SELECT rootpage FROM sqlite_master WHERE name = 'trials'"
    (page,) = connection.execute(query).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


def die_while_writing(connection: sqlite3.Connection) -> None:
    """A tiny cache makes uncommitted pages reach the file before the kill."""
    connection.executescript(
        "PRAGMA cache_size = 1; BEGIN; DELETE FROM trials; DELETE FROM keys;"
        "CREATE TABLE filler AS SELECT zeroblob(1000000);"
    )
    os.kill(os.getpid(), signal.SIGKILL)


def main() -> None:
    path, how = Path(sys.argv[1]), sys.argv[2]
    if how == "kill" and os.fork():
        os.wait()
        return
    connection = sqlite3.connect(path, isolation_level=None)
    if how == "kill":
        die_while_writing(connection)
    elif how == "truncate":
        os.truncate(path, path.stat().st_size // 2)
    elif how == "zero":
        zero_table(path, connection)
    else:
        connection.executescript(how)


if __name__ == "__main__":
    main()
