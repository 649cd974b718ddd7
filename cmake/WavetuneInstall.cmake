# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# What `cmake --install` copies. The programs find each other, and the CMake
# helpers find the plugin, by relative paths, so the layout is fixed.
include(CMakePackageConfigHelpers)

set(package lib/cmake/Wavetune)
set(helpers cmake/WavetuneRefresh.cmake cmake/WavetuneTuning.cmake)

# Installs <target> as a part of Runtime, to be imported as Wavetune::<name>.
function(wavetune_install_tool target name)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} EXPORT WavetuneTools
    RUNTIME DESTINATION bin COMPONENT Runtime
    LIBRARY DESTINATION lib COMPONENT Runtime)
endfunction()

wavetune_install_tool(wavetune Program)
wavetune_install_tool(wavetune-opt Opt)
wavetune_install_tool(wavetune-runner RunnerProgram)
wavetune_install_tool(WavetuneLLVMPlugin LLVMPlugin)
wavetune_install_tool(WavetuneMLIRPlugin MLIRPlugin)
wavetune_install_tool(WavetuneRocmRuntime RocmRuntime)
target_include_directories(WavetuneRocmRuntime INTERFACE
  $<INSTALL_INTERFACE:include>)
install(FILES LICENSE DESTINATION share/doc/wavetune COMPONENT Runtime)
install(FILES ${PROJECT_BINARY_DIR}/completion.bash RENAME wavetune
  DESTINATION share/bash-completion/completions COMPONENT Runtime)
install(FILES ${PROJECT_BINARY_DIR}/completion.zsh RENAME _wavetune
  DESTINATION share/zsh/vendor-completions COMPONENT Runtime)

get_property(libraries GLOBAL PROPERTY WAVETUNE_LIBRARIES)
add_library(Wavetune INTERFACE)
target_link_libraries(Wavetune INTERFACE ${libraries})
target_include_directories(WavetuneSupport INTERFACE
  $<INSTALL_INTERFACE:include>)
install(TARGETS Wavetune ${libraries} EXPORT WavetuneLibraries
  ARCHIVE DESTINATION lib COMPONENT Development)
install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ DESTINATION include
  COMPONENT Development FILES_MATCHING REGEX "\\.(h|def|inc)$")

foreach(set WavetuneTools WavetuneLibraries)
  install(EXPORT ${set} NAMESPACE Wavetune:: DESTINATION ${package}
    COMPONENT Development)
endforeach()
configure_file(cmake/WavetuneConfig.cmake.in cmake/WavetuneConfig.cmake @ONLY)
write_basic_package_version_file(cmake/WavetuneConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES ${helpers}
  ${PROJECT_BINARY_DIR}/cmake/WavetuneConfig.cmake
  ${PROJECT_BINARY_DIR}/cmake/WavetuneConfigVersion.cmake
  DESTINATION ${package} COMPONENT Development)

install(FILES README.md CHANGELOG.md DESTINATION share/doc/wavetune COMPONENT Documentation)
install(DIRECTORY docs examples DESTINATION share/doc/wavetune
  COMPONENT Documentation)
# The HIP example includes them by a relative path.
install(FILES ${helpers} DESTINATION share/doc/wavetune/cmake
  COMPONENT Documentation)
