// `wavetune metrics`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Output.h"

#include "wavetune/Report/Metrics.h"

using namespace wavetune;

static Expected<GpuOptions> readGpuOptions(const Arguments &args) {
  GpuOptions options;
  if (args.has(OPT_target)) {
    WT_TRY(options.target, asUsageError(Target::parse(args.value(OPT_target))));
    if (options.target->isHost())
      return usageError("--target must be an AMD GPU, such as MI300X");
  }
  for (auto [option, name, count] :
       {std::tuple(OPT_num_cu, "--num-cu", &options.numCu),
        std::tuple(OPT_num_xcd, "--num-xcd", &options.numXcd)}) {
    WT_TRY(std::optional<int64_t> given, args.positive(option));
    if (given > UINT16_MAX)
      return usageError("{0} may be at most {1}", name, UINT16_MAX);
    *count = given;
  }
  return options;
}

template <typename T>
static void setIfKnown(Row &row, StringRef field,
                       const std::optional<T> &value) {
  if (value)
    row[field] = *value;
}

static void addLimit(Row &row, const OccupancyLimit &limit, int numEus) {
  row["allowed_waves_per_eu"] = limit.wavesPerEu;
  row["allowed_occupancy"] = limit.wavesPerEu * numEus;
  row["limited_by"] = limit.cause;
  setIfKnown(row, "vgprs", limit.resources.vgprs);
  setIfKnown(row, "agprs", limit.resources.agprs);
  setIfKnown(row, "sgprs", limit.resources.sgprs);
  setIfKnown(row, "lds_bytes", limit.resources.ldsBytes);
  setIfKnown(row, "block", limit.resources.threads);
}

static Row makeRow(const KernelMetrics &metrics) {
  Row row{{"kernel", textField(metrics.kernel)},
          {"num_cu", metrics.gpu.numCu},
          {"num_xcd", metrics.gpu.numXcd},
          {"dispatches", metrics.dispatches}};
  if (!metrics.gpu.processor.empty())
    row["target"] = metrics.gpu.processor;
  setIfKnown(row, "time_percent", metrics.timeShare);
  setIfKnown(row, "valu_utilization", metrics.valuUtilization);
  setIfKnown(row, "mfma_utilization", metrics.mfmaUtilization);
  setIfKnown(row, "wavefront_occupancy", metrics.wavefrontOccupancy);
  setIfKnown(row, "waves_per_eu", metrics.wavesPerEu());
  if (std::optional<int> eus = metrics.numEus(); eus && metrics.limit)
    addLimit(row, *metrics.limit, *eus);
  if (std::optional<SweepHint> hint = sweepHint(metrics)) {
    row["worth_sweep"] = hint->worthwhile;
    row["hint"] = hint->reason;
  }
  return row;
}

Error wavetune::runMetrics(const Arguments &args) {
  WT_TRY(GpuOptions options, readGpuOptions(args));
  WT_TRY(std::vector<KernelMetrics> kernels,
         computeMetrics(args.operands().front(), options,
                        [](StringRef message) { reportWarning(message); }));
  std::vector<Row> rows;
  llvm::transform(kernels, std::back_inserter(rows), makeRow);
  // A kernel's name may fill a line, so it comes last.
  printRows(args,
            {"time_percent", "dispatches", "num_xcd", "valu_utilization",
             "mfma_utilization", "wavefront_occupancy", "allowed_occupancy",
             "limited_by", "worth_sweep", "kernel"},
            rows);
  return Error::success();
}
