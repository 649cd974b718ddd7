# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A tuning database, through the `wavetune db` commands."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING

from ._errors import Record
from ._matmul import forget_kernels
from ._options import (
    CountOptions,
    ExportOptions,
    ListOptions,
    LookupOptions,
    Problems,
    StrPath,
    option_words,
    path_word,
    problem_words,
)
from ._program import records, text

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Database:
    """Names a database: `path`, else `$WAVETUNE_DB`, else `wavetune.db`.

    It keeps nothing open, so each call sees the latest results.
    """

    def __init__(self, path: StrPath | None = None) -> None:
        self.path = path

    def __repr__(self) -> str:
        return f"Database({self.path!r})"

    def _words(self, command: str, **options: object) -> builtins.list[str]:
        return ["db", command, *option_words({"db": self.path, **options})]

    def lookup(
        self,
        problems: Problems,
        target: str,
        *,
        check: bool = True,
        **options: Unpack[LookupOptions],
    ) -> builtins.list[Record]:
        """The `params` that each problem would get on `target`, and their `match`."""
        files, lines = problem_words(problems)
        words = self._words("lookup", target=target, **options)
        return records([*words, *files], lines, check=check)

    def lookup_kernel(
        self,
        symbol: str,
        target: str,
        *,
        strict: bool = False,
        **options: Unpack[CountOptions],
    ) -> Record:
        """The `waves_per_eu` that a kernel would get on `target`, and its `match`."""
        words = self._words(
            "lookup", kernel=symbol, target=target, strict=strict, **options
        )
        return records(words)[0]

    def list(self, **options: Unpack[ListOptions]) -> builtins.list[Record]:
        """The entry of each problem and kernel, or with `all` every trial."""
        return records(self._words("list", **options))

    def merge(self, *files: StrPath) -> Record:
        """Adds other databases, exports or tuning files, and returns the counts."""
        forget_kernels()
        return records([*self._words("merge"), *map(path_word, files)])[0]

    def export(self, **options: Unpack[ExportOptions]) -> str:
        """The database as text; by default, as sorted JSON Lines."""
        return text(self._words("export", **options))
