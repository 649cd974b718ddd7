// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Formats/Profile.h"

#include "Rocpd.h"
#include "wavetune/Database/TextFormat.h"
#include "wavetune/Support/Lines.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace wavetune;
namespace fs = llvm::sys::fs;
namespace paths = llvm::sys::path;

static constexpr StringRef workloadCounters = "pmc_perf.csv";
static constexpr StringRef rocprofSuffix = "counter_collection.csv";
static constexpr StringRef archColumn = "gpu_arch|Name";

static std::string inside(StringRef directory, const llvm::Twine &name) {
  llvm::SmallString<128> path = directory;
  paths::append(path, name);
  return std::string(path);
}

static StringRef plainName(StringRef path) {
  StringRef name = paths::filename(path);
  name.consume_back(".gz");
  return name;
}

/// A profiler writes 0 for what it does not know.
static Expected<std::optional<int>> readKnown(const CsvRow &row,
                                              StringRef column) {
  WT_TRY(StringRef text, row.text(column));
  uint16_t hex = 0;
  if (text.consume_front_insensitive("0x") && !text.getAsInteger(16, hex))
    return hex ? std::optional<int>(hex) : std::nullopt;
  WT_TRY(std::optional<int> value, row.count(column, UINT16_MAX));
  return value == 0 ? std::nullopt : value;
}

static Expected<GpuFile::Entry> readEntry(const CsvRow &row) {
  GpuFile::Entry entry;
  RecordedGpu &gpu = entry.gpu;
  WT_TRY(gpu.arch, row.text(archColumn));
  WT_TRY(gpu.partition, row.text("compute_partition"));
  WT_TRY(gpu.chipId, readKnown(row, "gpu_chip_id|chip_id|Device_Id"));
  WT_TRY(gpu.numCu, readKnown(row, "cu_per_gpu|Cu_Count"));
  WT_TRY(gpu.numXcd, readKnown(row, "num_xcd|Num_Xcc"));
  gpu.fromDriver = row.has("Num_Xcc");
  WT_TRY(entry.node, row.count("Node_Id"));
  WT_TRY(entry.logicalNode, row.count("Logical_Node_Id"));
  return entry;
}

static Expected<GpuFile> readGpuFile(const std::string &path,
                                     StringRef required) {
  if (!fs::exists(path) && fs::exists(path + ".gz"))
    return readGpuFile(path + ".gz", required);
  GpuFile file{path, {}};
  if (!fs::exists(path))
    return file;
  auto add = [&](const CsvRow &row) -> Error {
    WT_TRY(StringRef type, row.text("Agent_Type"));
    if (type.empty() || type.equals_insensitive("GPU")) {
      WT_TRY(file.entries.emplace_back(), readEntry(row));
    } else if (!type.equals_insensitive("CPU") &&
               !type.equals_insensitive("UNK")) {
      return makeError("Agent_Type is {0}, and not CPU or GPU", quote(type));
    }
    return Error::success();
  };
  WT_CHECK(isSqliteFile(path) ? forEachRocpdAgent(path, add)
                              : forEachCsvRow(path, required, add));
  if (file.entries.empty())
    return makeError("{0}: no row describes a GPU; is the file cut short?",
                     path);
  return file;
}

// By rocprofv3's --agent-index, "Agent N" is a node or a logical node, and
// "GPU N" counts the GPUs.
Expected<RecordedGpu> GpuFile::find(StringRef agent) const {
  if (entries.empty())
    return RecordedGpu();
  StringRef digits = agent.substr(agent.find_first_of("0123456789"));
  int64_t number = -1;
  bool numbered = !digits.getAsInteger(10, number);
  bool countsGpus = agent.starts_with_insensitive("GPU");
  SmallVector<RecordedGpu> named, all;
  for (const auto &[index, entry] : llvm::enumerate(entries)) {
    all.push_back(entry.gpu);
    if (numbered &&
        (countsGpus ? int64_t(index) == number
                    : entry.node == number || entry.logicalNode == number))
      named.push_back(entry.gpu);
  }
  ArrayRef<RecordedGpu> possible = named.empty() ? all : named;
  if (!llvm::all_equal(possible))
    return makeError("{0} lists different GPUs, and does not tell which is the "
                     "agent {1}; keep only that one's row",
                     path, quote(agent));
  RecordedGpu gpu = possible.front();
  gpu.assumed = numbered && named.empty() && entries.front().node;
  return gpu;
}

static Expected<std::vector<CounterFile>> workloadFiles(StringRef directory) {
  WT_TRY(GpuFile gpus,
         readGpuFile(inside(directory, "sysinfo.csv"), "gpu_arch"));
  std::vector<CounterFile> files = {
      {inside(directory, workloadCounters), gpus}};
  std::string waves = inside(directory, "SQ_LEVEL_WAVES.csv");
  if (fs::exists(waves)) {
    files.front().role = CounterFile::Utilization;
    files.push_back({waves, gpus, CounterFile::Occupancy});
  }
  return files;
}

/// rocprofv3 gives the files of one process the same prefix.
static Expected<CounterFile> withGpusBeside(StringRef path) {
  if (isSqliteFile(path)) {
    WT_TRY(GpuFile gpus, readGpuFile(path.str(), ""));
    return CounterFile{path.str(), gpus};
  }
  StringRef directory = paths::parent_path(path);
  StringRef prefix = plainName(path);
  if (!prefix.consume_back(rocprofSuffix))
    prefix = "";
  std::string agents = inside(directory, prefix + "agent_info.csv");
  for (const auto &[other, required] :
       {std::pair(agents, "Name"),
        std::pair(inside(directory, "agent_info.csv"), "Name"),
        std::pair(inside(directory, "sysinfo.csv"), "gpu_arch")}) {
    WT_TRY(GpuFile gpus, readGpuFile(other, required));
    if (!gpus.entries.empty())
      return CounterFile{path.str(), gpus};
  }
  return CounterFile{path.str(), {agents, {}}};
}

/// The files at most `deepest` directories below `root` that are named so,
/// gzipped or not.
static Expected<std::vector<std::string>>
listFiles(StringRef root, int deepest, StringRef prefix, StringRef suffix) {
  std::vector<std::string> found;
  std::error_code code;
  for (fs::recursive_directory_iterator
           entry(root, code, /*follow_symlinks=*/false),
       end;
       !code && entry != end; entry.increment(code)) {
    if (entry.level() == deepest)
      entry.no_push();
    if (StringRef name = plainName(entry->path());
        name.starts_with(prefix) && name.ends_with(suffix))
      found.push_back(entry->path());
  }
  if (code)
    return makeError("cannot list '{0}': {1}", root, code.message());
  llvm::sort(found);
  return found;
}

static Expected<std::vector<std::string>> listRocprofFiles(StringRef root) {
  constexpr int deepest = 3;
  // One run may be written in both forms.
  for (StringRef suffix : {rocprofSuffix, StringRef("results.db")}) {
    WT_TRY(std::vector<std::string> found,
           listFiles(root, deepest, "", suffix));
    if (!found.empty())
      return found;
  }
  return makeError("'{0}' has no {1}, results_*.csv, *{2} or *results.db; name "
                   "the directory "
                   "of one workload, or of a run of rocprofv3",
                   root, workloadCounters, rocprofSuffix);
}

Expected<std::vector<CounterFile>> wavetune::findCounterFiles(StringRef path) {
  if (paths::filename(path) == workloadCounters)
    return workloadFiles(paths::parent_path(path));
  if (fs::exists(inside(path, workloadCounters)))
    return workloadFiles(path);
  std::vector<std::string> names = {path.str()};
  if (fs::is_directory(path)) {
    WT_TRY(std::vector<std::string> passes,
           listFiles(path, 0, "results_pmc_perf", ".csv"));
    if (!passes.empty()) {
      WT_TRY(GpuFile gpus,
             readGpuFile(inside(path, "sysinfo.csv"), "gpu_arch"));
      return std::vector<CounterFile>{
          {path.str(), gpus, CounterFile::Everything, passes}};
    }
    WT_TRY(names, listRocprofFiles(path));
  }
  std::vector<CounterFile> files;
  for (const std::string &name : names) {
    WT_TRY(files.emplace_back(), withGpusBeside(name));
  }
  return files;
}
