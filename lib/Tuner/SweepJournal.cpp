// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/SweepJournal.h"

#include "Command.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

using namespace wavetune;
namespace fs = llvm::sys::fs;

std::string wavetune::digestOf(StringRef bytes) {
  return llvm::utohexstr(llvm::xxh3_64bits(bytes), /*LowerCase=*/true, 16);
}

Expected<SweepJournal> SweepJournal::open(StringRef path, StringRef context) {
  SweepJournal journal;
  journal.path = path;
  journal.context = digestOf(context);
  if (!fs::exists(path))
    return journal;
  WT_TRY(std::string text, readWholeFile(path));
  journal.endsMidLine = !text.empty() && text.back() != '\n';
  // A line that was cut short fails its digest, and is measured again.
  for (StringRef line : llvm::split(text, '\n')) {
    auto [record, digest] = line.rsplit(' ');
    auto [key, rest] = record.split(' ');
    auto [cost, failure] = rest.split(' ');
    Sample sample;
    if (digest == digestOf(record) && llvm::to_float(cost, sample.cost) &&
        llvm::tryGetFromHex(failure, sample.failure))
      journal.stored[key].push_back(std::move(sample));
  }
  return journal;
}

Error SweepJournal::append(StringRef key, const Sample &sample) {
  std::string record = llvm::formatv("{0} {1:e17} {2}", key, sample.cost,
                                     llvm::toHex(sample.failure));
  std::error_code code;
  llvm::raw_fd_ostream file(path, code, fs::OF_Append);
  if (!code) {
    file << (std::exchange(endsMidLine, false) ? "\n" : "") << record << ' '
         << digestOf(record) << '\n';
    file.close();
    code = file.error();
    file.clear_error();
  }
  return withContext("cannot write the sweep's samples to '" + path + "'",
                     llvm::errorCodeToError(code));
}

Expected<Sample>
SweepJournal::take(const llvm::Twine &subject,
                   llvm::function_ref<Expected<Sample>()> measure) {
  std::string key = digestOf(context + subject.str());
  std::deque<Sample> &left = stored[key];
  if (left.empty()) {
    WT_TRY(Sample sample, measure());
    WT_CHECK(append(key, sample));
    return sample;
  }
  if (onResume)
    std::exchange(onResume, nullptr)();
  Sample sample = std::move(left.front());
  left.pop_front();
  return sample;
}

void SweepJournal::discard() const { std::ignore = fs::remove(path); }
