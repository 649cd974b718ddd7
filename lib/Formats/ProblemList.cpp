// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Formats/ProblemList.h"

#include "wavetune/Ops/Gemm/Ranges.h"

using namespace wavetune;

void ProblemList::add(GemmProblem problem, RowDetails details) {
  if (problem.encoding != Fp8Kind::None)
    details.fp8 = std::exchange(problem.encoding, Fp8Kind::None);
  insert(problem, std::move(details));
}

ProblemList ProblemList::inBuckets() const {
  ProblemList cut;
  cut.firstLeftOut = firstLeftOut;
  cut.summaries = summaries;
  for (const GemmProblem &problem : problems) {
    std::vector<GemmProblem> buckets = bucketsOf(problem);
    for (const GemmProblem &bucket : buckets) {
      for (RowDetails details : rows.at(problem)) {
        details.calls /= double(buckets.size());
        cut.insert(bucket, std::move(details));
      }
      if (problem.hasRange())
        cut.bucketCounts[bucket] =
            std::max(cut.bucketCounts[bucket], buckets.size());
    }
  }
  return cut;
}

void ProblemList::fitTo(const Target &target) {
  if (!target.isHost())
    return;
  auto stated = std::exchange(rows, {});
  for (const GemmProblem &problem : std::exchange(problems, {})) {
    for (RowDetails &details : stated.at(problem)) {
      GemmProblem own = problem;
      if (details.fp8 == Fp8Kind::Fnuz)
        own.encoding = Fp8Kind::Fnuz;
      if (problem.hasRange())
        bucketCounts[own] = bucketsBeside(problem);
      insert(own, std::move(details));
    }
  }
}

static double statedCalls(ArrayRef<RowDetails> rows) {
  return llvm::sum_of(llvm::map_range(rows, std::mem_fn(&RowDetails::calls)));
}

double ProblemList::callsOf(const GemmProblem &problem) const {
  double calls = statedCalls(rows.at(problem));
  return calls > 0 ? calls : 1;
}

void ProblemList::addPackedForms(const Target &target) {
  if (!target.isHost())
    return;
  for (const GemmProblem &problem : std::vector(problems))
    if (llvm::any_of(rows.at(problem), std::mem_fn(&RowDetails::packsB)))
      insert(problem.withPackedB(true),
             {.calls = statedCalls(rows.at(problem))});
}

void ProblemList::insert(const GemmProblem &problem, RowDetails details) {
  auto [entry, isNew] = rows.try_emplace(problem);
  if (isNew)
    problems.push_back(problem);
  if (!problem.hasFloat8())
    details.fp8 = Fp8Kind::None;
  if (details.lacks.empty() && details.fp8 == Fp8Kind::None)
    details.place = std::string();
  hasCalls |= details.calls > 0;
  auto alike = llvm::find_if(entry->second, [&](const RowDetails &known) {
    return known.lacks.empty() == details.lacks.empty() &&
           known.fp8 == details.fp8 && known.packsB == details.packsB;
  });
  if (alike == entry->second.end())
    entry->second.push_back(std::move(details));
  else
    alike->calls += details.calls;
}

void ProblemList::leaveOut(std::string description) {
  if (firstLeftOut.empty())
    firstLeftOut = std::move(description);
}

void ProblemList::append(ProblemList other) {
  leaveOut(other.firstLeftOut);
  llvm::append_range(summaries, other.summaries);
  for (const GemmProblem &problem : other.problems) {
    auto node = other.rows.extract(problem);
    for (RowDetails &details : node.mapped())
      add(problem, std::move(details));
  }
}

static Error checkEncodingOf(const RowDetails &row, const Target &target) {
  if (row.fp8 == Fp8Kind::None || target.fp8() == Fp8Kind::None ||
      row.fp8 == target.fp8())
    return Error::success();
  return makeError("{0} has 8-bit floats in the {1} encoding, but {2} reads "
                   "{3}; convert the data, or choose a target with {1}",
                   row.place, toString(row.fp8), target.cpuName(),
                   toString(target.fp8()));
}

static Error checkRow(const RowDetails &row, const Target &target) {
  if (row.lacks.empty())
    return checkEncodingOf(row, target);
  return makeError("{0} asks for {1}, which no kernel has; leave the row out, "
                   "or write the problem that you want as a config line",
                   row.place, row.lacks);
}

Error ProblemList::checkEncoding(const GemmProblem &problem,
                                 const Target &target) const {
  ArrayRef<RowDetails> all = rows.at(problem);
  if (llvm::any_of(all, [&](const RowDetails &row) {
        return !llvm::errorToBool(checkEncodingOf(row, target));
      }))
    return Error::success();
  return checkEncodingOf(all.front(), target);
}

Error ProblemList::checkEveryRow(const GemmProblem &problem,
                                 const Target &target) const {
  for (const RowDetails &row : rows.at(problem))
    WT_CHECK(checkRow(row, target));
  return Error::success();
}

bool ProblemList::hasFaithfulRow(const GemmProblem &problem,
                                 const Target &target) const {
  return llvm::any_of(rows.at(problem), [&](const RowDetails &row) {
    return !llvm::errorToBool(checkRow(row, target));
  });
}

Error ProblemList::checkComplete() const {
  if (firstLeftOut.empty())
    return Error::success();
  return makeError("a GEMM was left out: {0}", firstLeftOut);
}
