# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Compiles nothing, and installs what the build in FINISHED installs.
cmake_minimum_required(VERSION 3.22)
project(Prebuilt NONE)
install(SCRIPT ${FINISHED}/cmake_install.cmake ALL_COMPONENTS)
