// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Formats/TuningExport.h"

#include "wavetune/Database/Ladder.h"
#include "wavetune/Database/OtherEntry.h"
#include "wavetune/Database/RocMlirTsv.h"
#include "wavetune/Ops/Gemm/Problem.h"

#include "llvm/ADT/StringSet.h"

#include <set>

using namespace wavetune;

/// To rocMLIR a GEMM is one more test vector.
using Entries = std::vector<OtherEntry>;

static OtherEntry asTestVector(Trial trial, bool forTriton) {
  OtherEntry entry{
      trial.target, trial.problem.key(), std::move(trial.params),
      std::nullopt, trial.created,       std::move(trial.compiler)};
  if (forTriton) {
    entry.testVector.insert(entry.testVector.find(" -g "), " -transO false");
    entry.testVector += " -supportsSplitK true";
  }
  if (trial.microseconds)
    entry.tflops = trial.problem->flops() / *trial.microseconds * 1e-6;
  return entry;
}

static Expected<Entries> readEntries(const Database &database,
                                     const TuningExportOptions &options) {
  Entries entries;
  size_t own = 0;
  WT_CHECK(database.snapshot([&]() -> Error {
    WT_TRY(std::vector<Trial> trials, database.allEntries());
    for (Trial &trial : trials) {
      if (trial.family == Family::Wavetune ||
          StringRef(trial.params).starts_with_insensitive(ownParamsPrefix)) {
        ++own;
        continue;
      }
      // rocMLIR has no such flag, and either twin serves the other in a lookup.
      if (const GemmProblem *gemm = asGemm(trial.problem)) {
        GemmProblem plain = *gemm;
        plain.accumulate = false;
        trial.problem = plain;
      }
      entries.push_back(asTestVector(std::move(trial), options.forTriton));
    }
    WT_TRY(Entries others, database.allOtherEntries());
    // A database of 0.1.0 has such keys here, and a later import has replaced
    // them.
    llvm::StringSet<> keys;
    for (const OtherEntry &entry : entries)
      keys.insert(entry.target.str() + entry.testVector);
    for (OtherEntry &other : others)
      if (!keys.contains(other.target.str() + other.testVector))
        entries.push_back(std::move(other));
    return Error::success();
  }));
  if (own > 0)
    options.warn(llvm::formatv("left out {0} of wavetune's own entries: their "
                               "parameters are no perfConfig",
                               own));
  return entries;
}

/// `asked`, with the features and counts that only `stored` states.
static Expected<Target> complete(const Target &asked, const Target &stored) {
  WT_TRY(Target target,
         Target::fromLlvm(asked.cpuName(),
                          asked.llvmFeatures() + "," + stored.llvmFeatures()));
  WT_TRY(target, target.withCounts(stored.numCu(), stored.numXcd()));
  return target.withCounts(asked.numCu(), asked.numXcd());
}

static Expected<Entries> chooseFor(const Target &target, Entries entries) {
  llvm::erase_if(entries, [&](const OtherEntry &entry) {
    return relate(target, entry.target) > Relation::Compatible;
  });
  llvm::sort(entries, [&](const OtherEntry &a, const OtherEntry &b) {
    if (a.testVector != b.testVector)
      return a.testVector < b.testVector;
    return std::pair(distanceBetween(target, a.target), a.target.describe()) <
           std::pair(distanceBetween(target, b.target), b.target.describe());
  });
  entries.erase(llvm::unique(entries,
                             [](const OtherEntry &a, const OtherEntry &b) {
                               return a.testVector == b.testVector;
                             }),
                entries.end());
  for (OtherEntry &entry : entries) {
    WT_TRY(entry.target, complete(target, entry.target));
  }
  return entries;
}

/// Whether HIP would name the device with a feature that `target` leaves open.
static bool lacksFeature(const Target &target) {
  auto isOpen = [&](Feature setting, StringRef feature) {
    return setting == Feature::Any && llvm::expectedToOptional(Target::fromLlvm(
                                          target.cpuName(), feature));
  };
  return target.isKnownToLlvm() && (isOpen(target.sramEcc(), "+sramecc") ||
                                    isOpen(target.xnack(), "+xnack"));
}

static void warnOfMisses(const Entries &entries,
                         const TuningExportOptions &options) {
  std::set<std::string> partial;
  llvm::StringSet<> keys;
  size_t hidden = 0;
  const Target *checked = nullptr;
  for (const OtherEntry &entry : entries) {
    std::string arch = entry.target.str();
    if ((!checked || *checked != entry.target) && lacksFeature(entry.target))
      partial.insert(arch);
    checked = &entry.target;
    hidden += !keys.insert(arch + entry.testVector).second;
  }
  for (const std::string &arch : partial)
    options.warn(llvm::formatv(
        "perfRunner.py looks up the full arch string, so it will not find the "
        "rows under '{0}'; give --target as 'wavetune device' prints it, with "
        "sramecc and xnack",
        arch));
  if (hidden > 0)
    options.warn(llvm::formatv(
        "perfRunner.py ignores CU counts, so {0} of the rows will be hidden by "
        "later ones; choose a device with --target and --num-cu",
        hidden));
}

Expected<std::string>
wavetune::makeTuningTsv(const Database &database,
                        const TuningExportOptions &options) {
  WT_TRY(Entries entries, readEntries(database, options));
  if (options.target) {
    WT_TRY(entries, chooseFor(*options.target, std::move(entries)));
  }
  if (entries.empty())
    options.warn("the database has no perfConfig of rocMLIR's" +
                 (options.target ? " for " + options.target->describe() : ""));
  warnOfMisses(entries, options);
  TuningColumns columns =
      options.forTriton ? TuningColumns::Ten : TuningColumns::Five;
  std::string text;
  llvm::raw_string_ostream os(text);
  writeTuningHeader(os, columns);
  for (const OtherEntry &entry : entries)
    writeTuningRow(os,
                   {.target = entry.target,
                    .testVector = entry.testVector,
                    .params = entry.params,
                    .tflops = entry.tflops,
                    .commitId = entry.compiler,
                    .created = entry.created},
                   columns);
  return text;
}
