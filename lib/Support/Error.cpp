// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/WithColor.h"

#include <map>
#include <mutex>
#include <unistd.h>

using namespace wavetune;

Error wavetune::withContext(const llvm::Twine &context, Error error) {
  if (!error)
    return Error::success();
  return makeError("{0}: {1}", context.str(), toString(std::move(error)));
}

/// The edit distance, except that swapping two neighbours is a single slip.
static unsigned typingDistance(StringRef meant, std::string typed) {
  unsigned least = meant.edit_distance_insensitive(typed);
  for (size_t i = 1; i < typed.size(); ++i) {
    std::swap(typed[i - 1], typed[i]);
    least = std::min(least, 1 + meant.edit_distance_insensitive(typed));
    std::swap(typed[i - 1], typed[i]);
  }
  return least;
}

Error wavetune::unknownName(StringRef what, StringRef name,
                            ArrayRef<StringRef> known) {
  constexpr size_t longestShown = 64;
  std::string shown;
  llvm::raw_string_ostream(shown).write_escaped(name.take_front(longestShown));
  if (name.size() > longestShown)
    shown += "...";

  StringRef nearest;
  unsigned least = std::max<unsigned>(2, shown.size() / 3) + 1;
  for (StringRef candidate : known) {
    if (llvm::AbsoluteDifference(candidate.size(), shown.size()) >= least)
      continue;
    unsigned distance = typingDistance(candidate, shown);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  if (!nearest.empty())
    return makeError("unknown {0} '{1}'; did you mean '{2}'?", what, shown,
                     nearest);
  return makeError("unknown {0} '{1}'; expected one of: {2}", what, shown,
                   llvm::join(known, ", "));
}

Error wavetune::asUsageError(Error error) {
  if (!error)
    return Error::success();
  return llvm::make_error<UsageError>(toString(std::move(error)));
}

void wavetune::reportError(Error error) {
  llvm::WithColor::error() << toString(std::move(error)) << '\n';
}

namespace {
struct WarningCounts {
  std::mutex mutex;
  bool isOn = false;
  std::map<std::string, size_t> byKind;
};
} // namespace

static constexpr size_t warningsShown = 5;

static WarningCounts &warningCounts() {
  static WarningCounts counts;
  return counts;
}

/// The first words, with "..." for each run of quoted texts, flags and values.
static std::string kindOf(StringRef message) {
  constexpr size_t mostWords = 6;
  SmallVector<StringRef> words;
  bool isQuoted = false;
  for (StringRef word : llvm::split(message, ' ')) {
    bool isValue = isQuoted || word.contains('\'') || word.starts_with("-") ||
                   llvm::any_of(word, llvm::isDigit) || word == "true" ||
                   word == "false";
    if (word.starts_with("'") || isQuoted)
      isQuoted = !word.substr(!isQuoted).contains('\'');
    if (words.size() < mostWords &&
        (!isValue || words.empty() || words.back() != "..."))
      words.push_back(isValue ? "..." : word);
  }
  return llvm::join(words, " ");
}

void wavetune::reportWarning(const llvm::Twine &message) {
  WarningCounts &counts = warningCounts();
  std::scoped_lock lock(counts.mutex);
  if (!counts.isOn || ++counts.byKind[kindOf(message.str())] <= warningsShown)
    llvm::WithColor::warning() << message << '\n';
}

void wavetune::startCountingWarnings() { warningCounts().isOn = true; }

void wavetune::reportCountedWarnings() {
  for (const auto &[kind, count] : warningCounts().byKind)
    if (count > warningsShown)
      llvm::WithColor::warning() << llvm::formatv(
          "{0} more that start \"{1}\"; --wide shows them all\n",
          count - warningsShown, kind);
}

void wavetune::printNotice(const std::string &line) {
  std::string text = (isatty(STDERR_FILENO) ? "\r\x1b[K" : "") + line + "\n";
  std::fputs(text.c_str(), stderr);
}
