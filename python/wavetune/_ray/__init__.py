# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Tuning on a Ray cluster. Ray places the tasks, and retries those of a lost node."""
