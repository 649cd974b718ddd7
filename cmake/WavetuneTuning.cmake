# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# wavetune_apply_tuning(<target> DATABASE <file> [MODE header|plugin]
#                       [CHIP <target>] [KERNELS <name>...])
#
# Gives the kernels of <target> their stored parameters and waves per EU, and
# compiles it again when those change. docs/your-kernels.md describes the arguments.
function(wavetune_apply_tuning target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "DATABASE;MODE;CHIP" "KERNELS")
  if(NOT ARG_MODE)
    set(ARG_MODE header)
  endif()
  if(NOT ARG_DATABASE OR ARG_UNPARSED_ARGUMENTS
     OR NOT ARG_MODE MATCHES "^(header|plugin)$")
    message(FATAL_ERROR "usage: wavetune_apply_tuning(<target> DATABASE <file> "
      "[MODE header|plugin] [CHIP <target>] [KERNELS <name>...])")
  endif()
  cmake_path(ABSOLUTE_PATH ARG_DATABASE)
  find_program(WAVETUNE_EXECUTABLE wavetune REQUIRED)
  set(directory ${CMAKE_CURRENT_BINARY_DIR}/${target}.wavetune)
  set(header ${directory}/wavetune_kernels.h)
  file(MAKE_DIRECTORY ${directory})
  target_include_directories(${target} PRIVATE ${directory})
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX,HIP>:-include${header}>")
  _wavetune_add_dependency(${target} ${header})

  set(plugin "")
  if(ARG_MODE STREQUAL "plugin")
    _wavetune_load_plugin(${target} ${directory} "${ARG_CHIP}")
    set(plugin ${WAVETUNE_LLVM_PLUGIN})
  endif()

  # It runs on every build, since a sweep names its database in the environment.
  # The header changes only when its content does.
  add_custom_target(${target}-wavetune
    COMMAND ${CMAKE_COMMAND} "-DWAVETUNE=${WAVETUNE_EXECUTABLE}"
      "-DDATABASE=${ARG_DATABASE}" "-DDIRECTORY=${directory}"
      "-DPLUGIN=${plugin}" "-DCHIP=${ARG_CHIP}" "-DKERNELS=${ARG_KERNELS}"
      -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WavetuneRefresh.cmake
    BYPRODUCTS ${header}
    COMMENT "Reading the tuning of ${target}"
    VERBATIM)
  add_dependencies(${target} ${target}-wavetune)
endfunction()

# clang writes no dependency file when it compiles only device code.
function(_wavetune_add_dependency target header)
  if(NOT EXISTS ${header})
    file(TOUCH ${header})
  endif()
  get_target_property(base ${target} SOURCE_DIR)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  string(GENEX_STRIP "${sources}" sources)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base})
    set_property(SOURCE ${source} TARGET_DIRECTORY ${target}
      APPEND PROPERTY OBJECT_DEPENDS ${header})
  endforeach()
endfunction()

function(_wavetune_load_plugin target directory chip)
  if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
    message(FATAL_ERROR "MODE plugin needs Ninja or Make; use MODE header")
  endif()
  cmake_path(GET WAVETUNE_EXECUTABLE PARENT_PATH bin)
  find_file(WAVETUNE_LLVM_PLUGIN WavetuneLLVMPlugin.so HINTS ${bin}/../lib
    REQUIRED)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX,HIP>:-fpass-plugin=${WAVETUNE_LLVM_PLUGIN}>")

  set(environment WAVETUNE_DB=${directory}/kernels.jsonl)
  if(chip)
    list(APPEND environment WAVETUNE_TARGET=${chip})
  endif()
  foreach(language CXX HIP)
    get_property(launcher TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
    set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env ${environment} ${launcher})
  endforeach()
endfunction()
