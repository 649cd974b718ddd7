# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Fails unless the gpu.binary on standard input holds the file in argv[1]."""

import re
import sys
from pathlib import Path

text = re.search(r'bin = "(.*)">', sys.stdin.read()).group(1).encode()
code = re.sub(
    rb"\\(\\|..)",
    lambda m: b"\\" if m[1] == b"\\" else bytes.fromhex(m[1].decode()),
    text,
)
sys.exit(code != Path(sys.argv[1]).read_bytes())
