# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Compiles app.hip with the given flags to app.hsaco, and lists in `built` the
# value that each kernel has in the compiler's IR.
set -e
echo build >> log
clang++ -x hip -nogpulib -nogpuinc --offload-arch=gfx942 --cuda-device-only \
  -O1 -S -emit-llvm "$@" app.hip -o app.ll
clang --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O1 app.ll -o app.hsaco
awk '/^define/ { split($0, a, /[@(]/); match($0, /#[0-9]+/)
                 group[a[2]] = substr($0, RSTART, RLENGTH) }
     /^attributes/ && match($0, /waves-per-eu"="[0-9,]+/) {
       pair[$2] = substr($0, RSTART + 15, RLENGTH - 15) }
     END { for (k in group) if (group[k] in pair) print k, pair[group[k]] }' \
  app.ll | sort > built
