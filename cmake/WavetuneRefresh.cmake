# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# The build step of wavetune_apply_tuning: writes DIRECTORY/wavetune_kernels.h.
cmake_minimum_required(VERSION 3.22)

set(header ${DIRECTORY}/wavetune_kernels.h)
set(empty ${DIRECTORY}/empty.jsonl)
file(TOUCH ${empty})

if(NOT "$ENV{WAVETUNE_DB}" STREQUAL "")
  set(DATABASE "$ENV{WAVETUNE_DB}")
  message(STATUS "WAVETUNE_DB names the database: ${DATABASE}")
elseif(NOT EXISTS "${DATABASE}")
  message(WARNING "there is no database '${DATABASE}', so no kernel is tuned; "
    "make it with 'wavetune sweep' or 'wavetune db set'")
  set(DATABASE ${empty})
endif()

function(export_database database output)
  execute_process(
    COMMAND ${WAVETUNE} db export --db "${database}" -o "${output}" ${ARGN}
    COMMAND_ERROR_IS_FATAL ANY)
endfunction()

list(TRANSFORM KERNELS PREPEND --kernel=)
list(TRANSFORM CHIP PREPEND --target=)
if(PLUGIN)
  export_database("${DATABASE}" ${DIRECTORY}/kernels.jsonl --kernels)
  # The plugin does the work, so the macros are there but empty.
  export_database(${empty} ${header}.new --format header)
  export_database("${DATABASE}" ${header}.macros --format macros ${CHIP} ${KERNELS})
  file(READ ${header}.macros macros)
  file(APPEND ${header}.new "${macros}")

  # Neither the build tool nor ccache sees what the plugin reads. A declaration
  # that is named after it reaches both, and outlives preprocessing.
  file(SHA256 ${DIRECTORY}/kernels.jsonl state)
  file(TIMESTAMP ${PLUGIN} built "%s" UTC)
  string(APPEND state "|${built}|${CHIP}|$ENV{WAVETUNE_TARGET}"
    "|$ENV{WAVETUNE_OVERRIDE}|$ENV{WAVETUNE_STRICT}")
  if(NOT "$ENV{WAVETUNE_RECEIPT}" STREQUAL "")
    # A cached object leaves no receipt.
    string(RANDOM LENGTH 16 nonce)
    string(APPEND state "|${nonce}")
  endif()
  string(SHA256 state "${state}")
  file(APPEND ${header}.new "struct wavetune_state_${state};\n")
else()
  export_database("${DATABASE}" ${header}.new --format header ${CHIP} ${KERNELS})
endif()
file(COPY_FILE ${header}.new ${header} ONLY_IF_DIFFERENT)
