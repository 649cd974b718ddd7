# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#
# The Debian package that `cpack` makes of everything that is installed.
set(llvm ${LLVM_VERSION_MAJOR})

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME wavetune)
set(CPACK_PACKAGE_CONTACT "The wavetune authors" CACHE STRING
  "The maintainer of the package, as 'Name <address>'")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "autotuner for AMD GPU kernels")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "wavetune compiles, checks and times kernels, and stores the best parameters.
Its plugins apply them in mlir-opt, opt and clang ${llvm}. The package also has
the headers, static libraries and CMake package.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/WavetunePackageModes.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see that threaded host kernels load OpenMP, and at random
# loses libLLVM, which it reaches through a link that another package owns.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libgomp1, libllvm${llvm} (>= 1:${llvm}.${LLVM_VERSION_MINOR})")
# The plugins' hosts, and what find_package(Wavetune) looks for.
set(suggested clang-${llvm} mlir-${llvm}-tools llvm-${llvm}-dev
  libmlir-${llvm}-dev liblld-${llvm}-dev libsqlite3-dev libzstd-dev zlib1g-dev)
list(JOIN suggested ", " CPACK_DEBIAN_PACKAGE_SUGGESTS)
include(CPack)
