#!/bin/sh
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Runs a command so that file modes bind it, even as root.
if [ "$(id -u)" -eq 0 ]; then
  exec setpriv --inh-caps=-dac_override --bounding-set=-dac_override "$@"
fi
exec "$@"
