# shellcheck shell=bash
# What utils/quickstart and utils/check share: packages, and the build.
#
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${WAVETUNE_BUILD_DIR:-$root/build}")

build_packages=(
  ccache clang-22 cmake libamdhip64-dev libgmock-dev libgomp1 libgtest-dev
  gcc liblld-22-dev
  libmlir-22-dev libsqlite3-dev libzstd-dev lld-22 llvm-22-dev llvm-22-tools
  libeigen3-dev mlir-22-tools ninja-build python3 rocm-device-libs zlib1g-dev
)

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

is_installed() {
  [[ $(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# Installs those of the given Debian packages that are missing.
install_packages() {
  command -v apt-get >/dev/null ||
    die "this script needs apt-get. Elsewhere, install the equivalents of" \
      "$* and run cmake with -DMLIR_DIR"
  local package missing=() sudo=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      die "there is no sudo. As root, run: apt-get install ${missing[*]}"
    sudo=(sudo)
  fi
  say "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}"
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2 ||
    die "apt-get failed. On Debian 12, LLVM 22 comes from bookworm-security;" \
      "check that apt's sources include it"
}

# Configures $build, with any further arguments for CMake.
configure() {
  say "Configuring $build"
  # Without these settings, ccache ignores what uses a precompiled header.
  local ccache="env;CCACHE_SLOPPINESS=pch_defines,time_macros;ccache"
  cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING \
    -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_{C,CXX}_COMPILER_LAUNCHER="$ccache" \
    -DCMAKE_{EXE,MODULE,SHARED}_LINKER_FLAGS=-fuse-ld=lld "$@" >&2
}

# Builds the given targets, or all. A build directory that is already configured
# keeps its settings.
build_targets() {
  [[ -f $build/build.ninja ]] || configure
  say "Building"
  ninja -C "$build" "$@" >&2
}
