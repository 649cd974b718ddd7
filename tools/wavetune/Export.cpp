// `wavetune export`: writes the problems' kernels as a library for C and C++.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Export/Export.h"

#include "Commands.h"
#include "Inputs.h"
#include "Output.h"
#include "wavetune/Driver/CodeFiles.h"

using namespace wavetune;

Error wavetune::runExport(const Arguments &args) {
  WT_TRY(StringRef directory, args.required(OPT_output));
  WT_TRY(std::vector<Target> targets, readTargets(args));
  WT_TRY(Export library, asUsageError(Export::create(
                             args.value(OPT_name, "wavetune"), targets)));
  WT_TRY(ProblemList list, readProblemsToBuild(args));
  list.fitTo(library.targets.front());
  std::vector<KernelChooser> choosers;
  for (const Target &target : library.targets) {
    WT_TRY(KernelChooser chooser, openChooser(args, target));
    choosers.push_back(std::move(chooser));
  }

  return exportAll(
      library, list, choosers, directory, args.has(OPT_strict),
      [&](ArrayRef<Row> rows) {
        bool isWritten = llvm::any_of(
            rows, [](const Row &row) { return row.get("library"); });
        SmallVector<StringRef> columns = {isWritten ? "function" : "problem",
                                          "target",
                                          "match",
                                          "workspace_bytes",
                                          "library",
                                          "reason"};
        // A range's buckets share a function.
        if (isWritten &&
            llvm::any_of(list.problems, std::mem_fn(&GemmProblem::hasRange)))
          columns.insert(columns.begin(), "problem");
        printRows(args, columns, rows);
        return Error::success();
      });
}
