// `wavetune device`.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Commands.h"
#include "Measure.h"
#include "Testbed.h"
#include "wavetune/Formats/Rocminfo.h"
#include "wavetune/Target/Kfd.h"
#include "wavetune/Target/VisibleDevices.h"

using namespace wavetune;

static void print(const Arguments &args, ArrayRef<Row> rows) {
  printRows(args,
            {"device", "node", "target", "name", "num_cu", "num_xcd",
             "partition", "pci", "runtime", "note"},
            rows);
}

static Error describeRocminfo(const Arguments &args, StringRef path) {
  WT_TRY(std::vector<RocminfoAgent> agents, readRocminfo(path));
  if (agents.empty())
    return makeError("{0}: no agent is a GPU; save the output of rocminfo "
                     "where the GPUs are visible",
                     path);
  std::vector<Row> rows;
  for (const RocminfoAgent &agent : agents) {
    GpuFacts gpu;
    gpu.source = "rocminfo";
    gpu.target = agent.target.str();
    gpu.deviceString = agent.marketingName;
    gpu.uuid = agent.uuid;
    gpu.chipId = agent.chipId;
    gpu.numCu = agent.numCu;
    gpu.memoryBytes = agent.memoryBytes;
    gpu.node = agent.node;
    rows.push_back(Identity(std::move(gpu)).toRow());
  }
  print(args, rows);
  return Error::success();
}

/// The visible GPUs, of which there may be none.
static Expected<std::vector<Row>> readSysfs(StringRef root) {
  std::vector<std::string> warnings;
  WT_TRY(std::vector<KfdNode> nodes, readKfdNodes(root, &warnings));
  std::vector<GpuFacts> gpus;
  for (const KfdNode &node : nodes) {
    if (!node.isGpu())
      continue;
    WT_CHECK(node.checkWhole());
    gpus.push_back(node.describe(root));
  }
  std::vector<Row> rows;
  if (!gpus.empty())
    for (GpuFacts &gpu : selectVisible(std::move(gpus), warnings))
      rows.push_back(Identity(std::move(gpu)).toRow());
  for (const std::string &warning : warnings)
    reportWarning(warning);
  return rows;
}

static Error describeSysfs(const Arguments &args, StringRef root) {
  if (!llvm::sys::fs::is_directory(kfdNodesPath(root)))
    return makeError("there is no '{0}'; --sysfs takes /sys, or a copy of it, "
                     "from a machine whose amdgpu driver is loaded",
                     kfdNodesPath(root));
  WT_TRY(std::vector<Row> rows, readSysfs(root));
  if (rows.empty())
    reportWarning("no GPU is visible in '" + kfdNodesPath(root) + "'");
  print(args, rows);
  return Error::success();
}

/// Where HIP cannot be used, the driver may still say what the GPUs are.
static Error describeWithoutRuntime(const Arguments &args, Error failure) {
  auto rows = llvm::expectedToOptional(readSysfs(sysfsRoot()));
  if (!rows || rows->empty())
    return failure;
  reportWarning("kernels cannot run: " + toString(std::move(failure)));
  print(args, *rows);
  return Error::success();
}

/// A row for each of the runtime's GPUs, or one for the host.
static std::vector<Row> rowsOf(const DeviceInfo &device) {
  std::vector<Row> rows;
  for (const llvm::json::Value &gpu : device.gpus)
    if (const Row *row = gpu.getAsObject()) {
      rows.push_back(*row);
      rows.back()["device"] = "hip:" + std::to_string(rows.size() - 1);
    }
  if (device.target.isHost())
    rows.push_back(Row{{"device", "host"},
                       {"target", device.target.str()},
                       {"name", device.stem},
                       {"num_cu", nullptr},
                       {"num_xcd", nullptr}});
  for (Row &row : rows)
    row["runtime"] = textField(device.runtime);
  return rows;
}

static Error describeAllGpus(const Arguments &args) {
  if (wantsPeaks(args))
    return usageError("peaks are measured on one GPU; choose it, as in "
                      "--device hip:0");
  WT_TRY(std::unique_ptr<Runner> runner, startRunnerOn("hip"));
  print(args, rowsOf(runner->device()));
  return Error::success();
}

static Error describeThisMachine(const Arguments &args) {
  if (wantsAllGpus(args))
    return describeAllGpus(args);
  WT_TRY(DeviceName asked,
         asUsageError(DeviceName::parse(args.value(OPT_device, "auto"))));
  bool listsAll = asked.kind == DeviceName::Auto && !wantsPeaks(args);
  Expected<std::unique_ptr<Runner>> runner = startRunner(args);
  if (!runner)
    return listsAll ? describeWithoutRuntime(args, runner.takeError())
                    : runner.takeError();
  DeviceInfo device = (*runner)->device();
  std::vector<Row> rows = rowsOf(device);
  if (!listsAll)
    rows = {rows.at(asked.index)};
  std::vector<std::string> peaks;
  if (wantsPeaks(args)) {
    WT_TRY(peaks, addPeaks(args, **runner, device.stem, rows.front()));
  }
  print(args, rows);
  printPeaks(args, rows.front(), peaks);
  return Error::success();
}

Error wavetune::runDevice(const Arguments &args) {
  bool sysfs = args.has(OPT_sysfs), rocminfo = args.has(OPT_rocminfo);
  if (!sysfs && !rocminfo)
    return describeThisMachine(args);
  if (sysfs && rocminfo)
    return usageError("give --sysfs or --rocminfo, not both");
  if (wantsPeaks(args) || args.has(OPT_device))
    return usageError("{0} only describes a machine; leave it out to use "
                      "--device, --measure or --arch-json on this one",
                      sysfs ? "--sysfs" : "--rocminfo");
  return sysfs ? describeSysfs(args, args.value(OPT_sysfs))
               : describeRocminfo(args, args.value(OPT_rocminfo));
}
