# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
# Prints a scripted figure for the workload $1: 100, plus the last column of each
# line `WORKLOAD KERNEL PAIR CHANGE` of `costs` whose pair was built.
echo run >> log
awk -v workload="$1" 'FILENAME == "built" { pair[$1] = $2; next }
  $1 == workload && pair[$2] == $3 { sum += $4 }
  END { print "warm-up: score 1"; print "score", 100 + sum }' built costs
