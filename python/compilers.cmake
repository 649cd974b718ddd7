# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# Builds the wheel with clang 22 where there is one, unless the user has named a
# compiler.
if(NOT CMAKE_C_COMPILER AND NOT CMAKE_CXX_COMPILER AND NOT CMAKE_TOOLCHAIN_FILE
   AND "$ENV{CC}$ENV{CXX}" STREQUAL "")
  find_program(clang clang-22 NO_CACHE)
  find_program(clangxx clang++-22 NO_CACHE)
  if(clang AND clangxx)
    set(CMAKE_C_COMPILER ${clang} CACHE FILEPATH "C compiler")
    set(CMAKE_CXX_COMPILER ${clangxx} CACHE FILEPATH "C++ compiler")
  endif()
endif()
