// `wavetune verify`: checks AMD kernels in the emulator.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Inputs.h"
#include "KernelChoice.h"

#include "wavetune/Gemm/Space.h"
#include "wavetune/Tuner/CheckKernel.h"

using namespace wavetune;

static Error verifyOne(const GemmProblem &problem, const GemmParams &params,
                       const Target &target, Row &row) {
  row["params"] = toString(params);
  WT_TRY(KernelCheck check, checkKernel(problem, params, target));
  const Verification &emulation = check.emulation;
  row["bank_conflicts"] = emulation.conflicts.total();
  row["read_conflicts"] = emulation.conflicts.reads;
  row["write_conflicts"] = emulation.conflicts.writes;
  row["tiles"] = emulation.tiles;
  row["tiles_checked"] = emulation.tilesChecked;
  row["spills"] = check.spills;
  return check.findings.empty()
             ? Error::success()
             : llvm::createStringError(llvm::join(check.findings, "; "));
}

static Expected<uint64_t> readSeed(const Arguments &args) {
  uint64_t seed = 0;
  if (args.value(OPT_seed, "0").getAsInteger(10, seed))
    return usageError("--seed must be a number from 0 up, not '{0}'",
                      args.value(OPT_seed));
  return seed;
}

Error wavetune::runVerify(const Arguments &args) {
  WT_TRY(std::optional<int64_t> sample, args.positive(OPT_sample));
  WT_TRY(uint64_t seed, readSeed(args));
  if (sample && args.has(OPT_params))
    return usageError("give --params or --sample, not both");
  WT_TRY(std::vector<GemmProblem> problems, readProblems(args));
  WT_TRY(KernelChooser chooser, KernelChooser::open(args));
  if (chooser.target.isHost())
    return usageError("the emulator is for AMD targets; 'tune' and 'bench' "
                      "check host kernels by running them");

  Failures failures;
  std::vector<Row> rows;
  auto record = [&](const GemmProblem &problem, Row row, Error error) {
    row["ok"] = !error;
    row.try_emplace("bank_conflicts", nullptr);
    if (error)
      row["reason"] = textField(failures.add(problem.key(), std::move(error)));
    rows.push_back(std::move(row));
  };
  for (const GemmProblem &problem : problems) {
    Row base = chooser.makeRow(problem);
    auto choose = [&]() -> Expected<std::vector<GemmParams>> {
      if (sample)
        return sampleParams(problem, chooser.target, *sample, seed);
      WT_TRY(GemmParams params, chooser.choose(problem, base));
      return std::vector{params};
    };
    Expected<std::vector<GemmParams>> chosen = choose();
    if (!chosen) {
      record(problem, base, chosen.takeError());
      continue;
    }
    for (const GemmParams &params : *chosen) {
      Row row = base;
      Error error = verifyOne(problem, params, chooser.target, row);
      record(problem, std::move(row), std::move(error));
    }
  }
  printRows(args,
            {"problem", "ok", "bank_conflicts", "spills", "tiles_checked",
             "params", "reason"},
            rows);
  return failures.summarize(rows.size());
}
