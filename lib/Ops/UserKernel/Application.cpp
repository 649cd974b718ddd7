// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Application.h"

#include "Command.h"
#include "wavetune/Database/KernelNames.h"
#include "wavetune/Runtime/DeviceBroken.h"
#include "wavetune/Runtime/DeviceLock.h"
#include "wavetune/Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace wavetune;
namespace fs = llvm::sys::fs;

constexpr double defaultTimeoutSeconds = 3600;

Application::Application(const SweepSpec &spec, const SweepOptions &options)
    : spec(spec), application(std::get<ApplicationSpec>(spec.mode)),
      options(options) {
  exportOptions.warn = [this](const std::string &text) {
    if (!seen.empty() && this->options.report && warned.insert(text).second)
      this->options.report("warning: " + text);
  };
}

Expected<std::unique_ptr<Application>>
Application::create(const SweepSpec &spec, const SweepOptions &options) {
  std::unique_ptr<Application> self(new Application(spec, options));
  llvm::SmallString<128> scratch;
  std::error_code code = fs::createUniqueDirectory("wavetune-sweep", scratch);
  if (code || (code = fs::make_absolute(scratch)))
    return makeError("cannot make a scratch directory: {0}; check TMPDIR",
                     code.message());
  self->databaseFile = (scratch + "/candidate.db").str();
  self->receiptFile = (scratch + "/receipt.jsonl").str();
  self->setup = {.directory = spec.directory,
                 .environment = {{"WAVETUNE_DB", self->databaseFile},
                                 {"WAVETUNE_OVERRIDE", "1"},
                                 {"WAVETUNE_RECEIPT", self->receiptFile}},
                 .timeoutSeconds =
                     spec.timeoutSeconds.value_or(defaultTimeoutSeconds),
                 .scratch = scratch.str().str()};
  WT_TRY(self->setup.janitor, Janitor::start(scratch));
  // A run that itself calls wavetune must not wait for this sweep's lock.
  self->setup.environment["WAVETUNE_LOCK_DIR"] = self->setup.scratch;
  self->setParameters(spec.space.valuesAt(0));

  for (ExportedFile file :
       {ExportedFile{self->application.header, makeAttributeHeader, {}},
        ExportedFile{self->application.json, makeAttributeJson, {}}}) {
    if (file.path.empty())
      continue;
    if (fs::exists(file.path)) {
      WT_TRY(file.original, readWholeFile(file.path));
    }
    self->exported.push_back(std::move(file));
  }
  return self;
}

void Application::setParameters(const ParameterValues &values) {
  if (std::exchange(parameters, values) == values)
    return;
  for (const auto &[name, value] : values)
    setup.environment[name] = value;
  current.reset();
  codes.clear();
}

Expected<std::string> Application::builtDigest() const {
  std::string built;
  for (const Evidence &evidence : seen)
    for (const Receipt &receipt : evidence.receipts)
      built += receipt.fingerprint;
  if (fs::exists(application.codeObject)) {
    WT_TRY(std::string bytes, readWholeFile(application.codeObject));
    built += bytes;
  }
  return built.empty() ? built : digestOf(built);
}

/// Whether the kernels have another bound than `threads` by themselves, which
/// an export's would replace.
static bool haveOwnBounds(const Evidence &evidence, int threads) {
  auto isOther = [&](int bound) {
    return isOwnBound(bound) && bound != threads;
  };
  return llvm::all_of(evidence.receipts,
                      [&](const Receipt &receipt) {
                        return isOther(receipt.bounds.maxThreads);
                      }) &&
         llvm::all_of(evidence.facts, [&](const KernelFacts &facts) {
           return isOther(facts.maxBlockSize);
         });
}

KernelEntry Application::entryFor(size_t kernel,
                                  std::optional<WavesPerEu> pair) const {
  const KernelSpec &named = spec.kernels[kernel];
  std::optional<int> threads = pair ? named.maxThreads : std::nullopt;
  if (threads && !seen.empty() && !seen[kernel].empty() &&
      haveOwnBounds(seen[kernel], *threads))
    threads.reset();
  return {.target = options.target,
          .kernel = named.name,
          .wavesPerEu = pair,
          .maxThreads = threads,
          .parameters = parameters,
          .parameterUse = parameters.empty() ? ParameterUse::Macros
                                             : ParameterUse::Environment};
}

std::vector<KernelEntry> Application::entriesFor(const Setting &setting) const {
  std::vector<KernelEntry> entries = options.stored;
  for (auto [kernel, pair] : llvm::enumerate(setting)) {
    KernelEntry entry = entryFor(kernel, pair);
    llvm::erase_if(entries, [&](const KernelEntry &stored) {
      return stored.kernel == entry.kernel &&
             relate(stored.target, entry.target) != Relation::Unrelated;
    });
    entries.push_back(std::move(entry));
  }
  return entries;
}

std::string Application::describe(const Setting &setting) const {
  std::vector<std::string> parts;
  for (auto [pair, kernel] : llvm::zip_equal(setting, spec.kernels))
    if (pair)
      parts.push_back(llvm::formatv("{0} for '{1}'", pair->str(), kernel.name));
  if (!parameters.empty())
    parts.push_back(toString(parameters));
  return parts.empty() ? "the untuned kernels" : llvm::join(parts, " and ");
}

Error Application::stage(ArrayRef<KernelEntry> entries) {
  // With no kernel to tune, what is stored never changes.
  if (spec.kernels.empty() && fs::exists(databaseFile))
    return Error::success();
  for (const std::string &path : {databaseFile, receiptFile})
    if (std::error_code code = fs::remove(path))
      return llvm::createFileError(path, code);
  WT_TRY(Database database, Database::openForWriting(databaseFile));
  WT_CHECK(database.add({}, entries));
  for (const ExportedFile &file : exported) {
    WT_TRY(std::string text, file.make(entries, exportOptions));
    std::ignore =
        fs::create_directories(llvm::sys::path::parent_path(file.path));
    WT_CHECK(writeWholeFile(file.path, text));
  }
  return Error::success();
}

Expected<std::string> Application::build() {
  if (!application.build)
    return "";
  WT_TRY(CommandResult result, runCommand(*application.build, setup));
  disturbed |= result.failure.empty();
  return result.failure.empty() ? "" : "the build " + result.explain();
}

Expected<Sample> Application::run(size_t index) {
  const ApplicationWorkload &workload = application.workloads[index];
  std::optional<DeviceLock> lock;
  if (!options.deviceId.empty()) {
    WT_TRY(lock, DeviceLock::acquire(options.deviceId));
  }
  WT_TRY(CommandResult result, runCommand(workload.run, setup));
  if (!result.failure.empty())
    return Sample{.failure = "the run " + result.explain()};
  if (workload.check) {
    WT_TRY(CommandResult verdict,
           runCommand(*workload.check, setup, result.output));
    if (!verdict.failure.empty())
      return Sample{.failure = "the check " + verdict.explain()};
  }
  return costOf(workload, std::move(result));
}

Expected<std::string> Application::runAll() {
  for (auto [index, workload] : llvm::enumerate(application.workloads)) {
    WT_TRY(Sample sample, run(index));
    if (!sample.failure.empty())
      return llvm::formatv("on '{0}', {1}", workload.name, sample.failure)
          .str();
  }
  return "";
}

Expected<std::vector<Evidence>> Application::look() const {
  std::vector<Evidence> all;
  for (const KernelSpec &kernel : spec.kernels) {
    WT_TRY(all.emplace_back(),
           readEvidence(kernel.name, options.target, receiptFile,
                        application.codeObject));
  }
  return all;
}

/// Changes whenever the file is written.
static auto stampOf(StringRef path) {
  fs::file_status status;
  std::ignore = fs::status(path, status);
  return std::pair(status.getLastModificationTime(), status.getSize());
}

Error Application::start() {
  Setting untuned(spec.kernels.size());
  WT_CHECK(stage(entriesFor(untuned)));
  WT_TRY(std::string failure, build());
  if (failure.empty() && !options.dryRun) {
    auto stamps = [&] {
      return std::pair(stampOf(receiptFile), stampOf(application.codeObject));
    };
    auto built = stamps();
    WT_TRY(failure, runAll());
    compilesInRun =
        !spec.kernels.empty() && (!application.build || built != stamps());
  }
  if (!failure.empty())
    return makeError("{0}: with {1}, {2}", spec.path, describe(untuned),
                     failure);
  WT_CHECK(accept(untuned));
  // A macro cannot match a glob, so the header names what the glob stands for.
  for (auto [kernel, evidence] : llvm::zip_equal(spec.kernels, seen)) {
    if (!isGlob(kernel.name))
      continue;
    for (const KernelFacts &facts : evidence.facts)
      exportOptions.kernels.push_back(facts.symbol);
    for (const Receipt &receipt : evidence.receipts)
      exportOptions.kernels.push_back(receipt.symbol);
  }
  return Error::success();
}

Expected<std::string> Application::apply(const Setting &setting) {
  if (current == setting)
    return "";
  current.reset();
  // A receipt holds until its kernel's value changes, so a build need compile
  // only that kernel again.
  for (auto [pair, evidence] : llvm::zip_equal(setting, seen))
    llvm::erase_if(evidence.receipts, [&](const Receipt &receipt) {
      return receipt.wavesPerEu != (pair ? pair->str() : "");
    });

  WT_CHECK(stage(entriesFor(setting)));
  WT_TRY(std::string failure, build());
  // These runs hold the JIT's own time, so none of them is a sample.
  if (failure.empty() && compilesInRun) {
    WT_TRY(failure, runAll());
  }
  if (failure.empty())
    WT_CHECK(accept(setting));
  return failure;
}

Expected<Sample> Application::applyAndRun(const Setting &setting,
                                          size_t workload) {
  WT_TRY(std::string failure, apply(setting));
  if (!failure.empty())
    return Sample{.failure = failure};
  return run(workload);
}

Expected<Sample> Application::sample(const Setting &setting,
                                     const Setting &known, size_t workload) {
  WT_TRY(Sample own, applyAndRun(setting, workload));
  if (own.failure.empty())
    return own;
  WT_TRY(Sample control, applyAndRun(known, workload));
  if (control.failure.empty())
    return own;
  return llvm::make_error<DeviceBroken>(llvm::formatv(
      "{0}: the device or the program stays broken: '{1}' worked with {2}, but "
      "now {3}",
      spec.path, application.workloads[workload].name, describe(known),
      control.failure));
}

Error Application::restore() {
  setParameters(spec.space.valuesAt(0));
  Error error = stage(options.stored);
  auto note = [&](Error next) {
    error = llvm::joinErrors(std::move(error), std::move(next));
  };
  for (const ExportedFile &file : exported)
    if (file.original)
      note(writeWholeFile(file.path, *file.original));
  if (disturbed) {
    setup.environment.erase("WAVETUNE_OVERRIDE");
    Expected<std::string> failure = build();
    std::string why = failure ? *failure : toString(failure.takeError());
    if (!why.empty())
      note(makeError("the build may still hold a candidate, so run it again "
                     "({0})",
                     why));
  }
  for (const ExportedFile &file : exported)
    if (!file.original)
      std::ignore = fs::remove(file.path);
  return error;
}
