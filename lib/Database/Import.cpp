// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Database/Import.h"

#include "Rows.h"
#include "Schema.h"
#include "Staging.h"
#include "Tables.h"
#include "wavetune/Database/JsonLines.h"
#include "wavetune/Formats/RocMlirTsv.h"

#include <future>

using namespace wavetune;

struct Import::Impl {
  Error addJsonLine(StringRef line) {
    WT_TRY(Record record, parseRecord(line));
    ++rowsRead;
    if (auto *kernel = std::get_if<KernelEntry>(&record)) {
      kernels.push_back(std::move(*kernel));
      return Error::success();
    }
    if (auto *other = std::get_if<OtherEntry>(&record))
      return stage(*other, Claim::Replaces);
    return stage(std::get<Trial>(record), Claim::Verbatim);
  }

  Error addTuningRow(const TuningRow &row) {
    if (row.params.empty()) {
      ++rowsWithoutResult;
      ++rowsRead;
      return Error::success();
    }
    Claim claim = row.timingFailed ? Claim::Fallback : Claim::Replaces;
    WT_CHECK(row.problem ? addGemm(row, claim) : addOther(row, claim));
    ++rowsRead;
    return Error::success();
  }

  Error addGemm(const TuningRow &row, Claim claim) {
    Trial trial{.target = row.target,
                .problem = row.problem.value_or(GemmProblem()),
                .family = row.isOwn ? Family::Wavetune : Family::RocMlir,
                .params = row.params.str(),
                .winner = true,
                .origin = Origin::Imported,
                .created = row.created,
                .compiler = row.commitId.str()};
    if (row.isOwn)
      trial.params.insert(0, ownParamsPrefix);
    if (isStorableTime(row.microseconds().value_or(0)))
      trial.microseconds = row.microseconds();
    WT_CHECK(verifyTrial(trial));
    return stage(trial, claim);
  }

  Error addOther(const TuningRow &row, Claim claim) {
    OtherEntry entry{row.target, row.testVector.str(), row.params.str(),
                     row.tflops, row.created,          row.commitId.str()};
    WT_CHECK(verifyOtherEntry(entry));
    return stage(entry, claim);
  }

  template <typename T>
  Error stage(const T &row, Claim claim) {
    Error error = staging.add(row, claim);
    stagingFailed = bool(error);
    return error;
  }

  Staging staging;
  std::vector<KernelEntry> kernels;
  int64_t rowsRead = 0, rowsWithoutResult = 0;
  /// Such an error is no row's fault, so it cannot be skipped.
  bool stagingFailed = false;
};

Import::Import(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Import::Import(Import &&) noexcept = default;
Import &Import::operator=(Import &&) noexcept = default;
Import::~Import() = default;

Expected<Import> Import::create() {
  auto impl = std::make_unique<Impl>();
  WT_TRY(impl->staging, Staging::create());
  return Import(std::move(impl));
}

int64_t Import::rowsRead() const { return impl->rowsRead; }
int64_t Import::rowsWithoutResult() const { return impl->rowsWithoutResult; }

Error Import::read(StringRef path, BadRowHandler onBadRow) {
  TuningTsvReader tsv;
  std::optional<bool> isJson;
  auto visit = [&](StringRef line) -> Error {
    StringRef text = line.ltrim();
    if (!isJson && !text.empty())
      isJson = text.starts_with("{") || text.starts_with("[") ||
               (hasJsonLinesName(path) && !looksLikeTuningTsv(line));
    if (isJson == true)
      return text.empty() ? Error::success() : impl->addJsonLine(text);
    return tsv.read(
        line, [&](const TuningRow &row) { return impl->addTuningRow(row); });
  };
  WT_CHECK(forEachLineOrSkip(path, visit, [&](Error error) {
    return onBadRow && !impl->stagingFailed ? onBadRow(std::move(error))
                                            : std::move(error);
  }));
  return withContext(path, tsv.finish());
}

namespace {
/// The row of a TSV that counts for one key.
template <typename T>
struct LastRow {
  /// Returns whether `next` is now the row.
  bool offer(T &&next, Claim nextClaim) {
    if (row && nextClaim == Claim::Fallback && claim != Claim::Fallback)
      return false;
    row = std::move(next);
    claim = nextClaim;
    return true;
  }

  std::optional<T> row;
  Claim claim = Claim::Replaces;
};

struct SortedTrial {
  std::string key;
  Trial trial;
  Claim claim;
  int64_t digest;
};

/// Gathers the sorted trials of one key after another, and stores them.
class KeyWriter {
public:
  KeyWriter(Tables &tables, llvm::function_ref<void(const Trial &)> observe)
      : tables(tables), observe(observe) {}

  Error add(SortedTrial &next) {
    auto &[nextKey, trial, claim, digest] = next;
    const Trial *previous = last.row         ? &*last.row
                            : trials.empty() ? nullptr
                                             : &trials.front();
    if (previous && (nextKey != key || trial.family != previous->family ||
                     trial.target != previous->target))
      WT_CHECK(flush());
    key = std::move(nextKey);
    if (claim == Claim::Verbatim) {
      trials.push_back(std::move(trial));
      digests.push_back(digest);
    } else if (last.offer(std::move(trial), claim)) {
      lastDigest = digest;
    }
    return Error::success();
  }

  Error flush() {
    if (!trials.empty()) {
      WT_TRY(bool isNew, tables.insertIfNewKey(key, trials, digests));
      WT_CHECK(isNew ? Error::success() : tables.insert(trials));
    }
    if (last.row) {
      WT_TRY(bool isNew, tables.insertIfNewKey(key, *last.row, lastDigest));
      WT_CHECK(isNew ? Error::success() : challenge(*last.row));
      trials.push_back(std::move(*last.row));
    }
    if (observe)
      llvm::for_each(trials, observe);
    trials.clear();
    digests.clear();
    last.row.reset();
    return Error::success();
  }

private:
  /// Makes `trial` its key's entry, unless it is known, or dated and older.
  Error challenge(Trial &trial) {
    WT_TRY(std::vector<Trial> stored,
           tables.trials(trial.family, trial.target, trial.problem));
    const Trial *entry = bestOf(stored);
    if (entry && (last.claim == Claim::Fallback || repeats(trial, *entry)))
      return Error::success();
    if (entry && trial.created != 0 && trial.created < entry->created)
      return tables.insert(trial);
    for (const Trial &old : stored)
      if (old.winner)
        trial.created =
            std::max(trial.created, std::min(old.created, INT64_MAX - 1) + 1);
    if (llvm::any_of(stored, [&](const Trial &old) {
          return !old.failure.empty() && old.params == trial.params &&
                 old.created >= trial.created;
        }))
      return Error::success();
    return tables.insert(trial);
  }

  /// A file rounds its figures, and knows less than the run that wrote it.
  static bool repeats(const Trial &trial, const Trial &entry) {
    double time = entry.microseconds.value_or(0);
    return trial.params == entry.params &&
           (entry.origin == Origin::Measured ||
            std::abs(trial.microseconds.value_or(time) - time) <= time * 1e-9);
  }

  Tables &tables;
  llvm::function_ref<void(const Trial &)> observe;
  std::string key;
  std::vector<Trial> trials;
  std::vector<int64_t> digests;
  LastRow<Trial> last;
  int64_t lastDigest = 0;
};
} // namespace

static Error storeOthers(Staging &staging, Connection &connection) {
  Tables tables(connection);
  LastRow<OtherEntry> last;
  auto flush = [&]() -> Error {
    std::optional<OtherEntry> entry = std::exchange(last.row, std::nullopt);
    return entry ? tables.insert(*entry, last.claim != Claim::Fallback)
                 : Error::success();
  };
  WT_CHECK(staging.forEachOther([&](OtherEntry &&entry, Claim claim) -> Error {
    if (!last.row)
      WT_CHECK(upgradeSchema(connection));
    else if (last.row->testVector != entry.testVector ||
             last.row->target != entry.target)
      WT_CHECK(flush());
    last.offer(std::move(entry), claim);
    return Error::success();
  }));
  return flush();
}

/// This thread sorts and digests one batch while another stores the one before.
static Error storeTrials(Staging &staging, KeyWriter &writer) {
  constexpr size_t batchSize = 2048;
  std::vector<SortedTrial> filling, storing;
  std::future<Error> stored;
  auto wait = [&] { return stored.valid() ? stored.get() : Error::success(); };
  auto handOver = [&]() -> Error {
    WT_CHECK(wait());
    std::swap(filling, storing);
    filling.clear();
    stored = std::async(std::launch::async, [&]() -> Error {
      for (SortedTrial &next : storing)
        WT_CHECK(writer.add(next));
      return Error::success();
    });
    return Error::success();
  };
  Error error =
      staging.forEachTrial([&](StringRef key, Trial &&trial, Claim claim) {
        int64_t digest = digestOf(trial);
        filling.push_back({key.str(), std::move(trial), claim, digest});
        return filling.size() < batchSize ? Error::success() : handOver();
      });
  if (!error)
    error = handOver();
  WT_CHECK(joinErrors(std::move(error), wait()));
  return writer.flush();
}

Error Import::storeIn(Connection &connection,
                      llvm::function_ref<void(const Trial &)> observe) {
  Tables tables(connection);
  KeyWriter writer(tables, observe);
  WT_CHECK(storeTrials(impl->staging, writer));
  WT_CHECK(storeOthers(impl->staging, connection));
  return tables.insert(impl->kernels);
}
