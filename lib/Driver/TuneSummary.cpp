// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Driver/TuneSummary.h"

#include "wavetune/Database/Database.h"
#include "wavetune/Database/Standing.h"
#include "wavetune/Report/Gain.h"
#include "wavetune/Report/ShortNames.h"
#include "wavetune/Support/Statistics.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

std::string wavetune::shellWord(StringRef text) {
  auto isPlain = [](char c) {
    return llvm::isAlnum(c) || StringRef("_-./").contains(c);
  };
  return llvm::all_of(text, isPlain)
             ? text.str()
             : "'" + llvm::join(llvm::split(text, '\''), R"('\'')") + "'";
}

static Error printGain(llvm::raw_ostream &os, const Database &database,
                       const ProblemList &list, const Target &target) {
  std::vector<double> gains;
  bool scripted = false;
  for (const GemmProblem &problem : list.problems) {
    WT_TRY(std::vector<Trial> trials, database.trials(target, problem));
    const Trial *entry = bestOf(trials);
    if (std::optional<double> gain =
            entry ? gainOverUntuned(*entry, trials) : std::nullopt) {
      gains.push_back(*gain);
      scripted |= isScripted(*entry);
    }
  }
  if (std::optional<double> mean = geometricMean(gains))
    os << llvm::formatv("Gain over the untuned choice on {0}: {1:f2}× "
                        "(geometric mean), at most {2:f2}×{3}.\n",
                        target.cpuName(), *mean, *llvm::max_element(gains),
                        scripted ? ", by scripted times" : "");
  return Error::success();
}

/// Names the first few `rows` that have `field`, and returns how many do.
static size_t printMarked(llvm::raw_ostream &os, StringRef label,
                          ArrayRef<Row> rows, StringRef field) {
  constexpr size_t mostNamed = 3;
  size_t count = 0;
  for (const Row &row : rows)
    if (row.get(field) && ++count <= mostNamed)
      os << label << ": " << shortProblem(row.getString("problem").value_or(""))
         << '\n';
  if (count > mostNamed)
    os << label << ": " << count - mostNamed << " more\n";
  return count;
}

Expected<std::string> wavetune::summarizeTuning(StringRef databasePath,
                                                const ProblemList &list,
                                                ArrayRef<Target> targets,
                                                ArrayRef<Row> rows) {
  std::string details;
  llvm::raw_string_ostream os(details);
  WT_TRY(Database database, Database::openForReading(databasePath));
  for (const Target &target : targets)
    WT_CHECK(printGain(os, database, list, target));
  size_t failed = printMarked(os, "Failed", rows, "reason");
  size_t noisy = printMarked(os, "Too noisy", rows, "noisy");
  size_t cutShort = llvm::count_if(
      rows, [](const Row &row) { return row.getBoolean("timed_out") == true; });
  if (llvm::errorToBool(list.checkComplete()))
    os << "Some of the list's GEMMs were left out; the first warnings say "
          "why.\n";
  if (cutShort)
    os << "Out of time: " << cutShort << '\n';
  if (noisy || cutShort)
    os << "Next: the same command, which goes on from here\n";
  else if (failed == rows.size())
    os << "Next: wavetune selftest\n";
  else
    os << "Next: wavetune report --db " << shellWord(databasePath)
       << " -o report.html\n";
  return llvm::formatv(
             "Tuned {0} of {1} problem{2}.\n{3}", rows.size() - failed - noisy,
             list.problems.size() * targets.size(),
             list.problems.size() * targets.size() == 1 ? "" : "s", details)
      .str();
}
