// The columns and flags of hipblaslt-bench and rocblas-bench.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "BlasFields.h"

#include "wavetune/Formats/Lines.h"

using namespace wavetune;

static Error readSizes(const CsvRow &row, BlasCall &call) {
  for (auto [column, size] :
       {std::pair("m|sizem", &call.m), std::pair("n|sizen", &call.n),
        std::pair("k|sizek", &call.k),
        std::pair("batch_count|batch", &call.batch)}) {
    if (size == &call.batch && !row.has(column))
      continue;
    WT_TRY(std::optional<int64_t> value,
           row.count(column, GemmProblem::maxSize));
    if (!value)
      return makeError("the size {0} is missing; is the line cut short?",
                       StringRef(column).split('|').first);
    *size = *value;
  }
  return Error::success();
}

static Error readLayout(const CsvRow &row, BlasCall &call) {
  for (auto [column, flag] : {std::pair("transA|transposeA", &call.transA),
                              std::pair("transB|transposeB", &call.transB)}) {
    if (!row.has(column))
      continue;
    WT_TRY(StringRef text, row.text(column));
    if (!isTransposeLetter(text))
      return makeError("{0} is {1}, and not N, T or C",
                       StringRef(column).split('|').first, quote(text));
    *flag = !text.equals_insensitive("n");
  }
  for (auto [column, field] :
       {std::pair("lda", &call.lda), std::pair("ldb", &call.ldb),
        std::pair("ldc", &call.ldc), std::pair("ldd", &call.ldd),
        std::pair("stride_a", &call.strideA),
        std::pair("stride_b", &call.strideB),
        std::pair("stride_c", &call.strideC),
        std::pair("stride_d", &call.strideD)}) {
    WT_TRY(*field, row.count(column));
  }
  return Error::success();
}

static Expected<bool> isAnyOn(const CsvRow &row, ArrayRef<StringRef> columns) {
  for (StringRef column : columns) {
    WT_TRY(StringRef text, row.text(column));
    if (!text.ltrim("0.").empty() && !text.equals_insensitive("false") &&
        !text.equals_insensitive("none"))
      return true;
  }
  return false;
}

static Error readExtras(const CsvRow &row, BlasCall &call) {
  for (auto [column, factor] :
       {std::pair("alpha", &call.alpha), std::pair("beta", &call.beta)}) {
    WT_TRY(std::optional<double> value, row.number(column));
    *factor = value.value_or(*factor);
  }
  WT_TRY(call.bias, isAnyOn(row, {"bias_vector"}));
  WT_TRY(call.scale, isAnyOn(row, {"scaleA", "scaleB", "scaleC", "scaleD",
                                   "scaleAlpha_vector", "amaxD"}));
  WT_TRY(call.swizzle, isAnyOn(row, {"swizzle_a", "swizzle_b"}));
  WT_TRY(call.grouped, isAnyOn(row, {"grouped_gemm"}));
  WT_TRY(bool activates, isAnyOn(row, {"activation_type"}));
  if (activates) {
    WT_TRY(call.activation, row.text("activation_type"));
  }
  return Error::success();
}

static Error readCacheState(const CsvRow &row, BlasRecord &record) {
  for (auto [column, mostIfWarm] :
       {std::pair("rotating_buffer|rotating|flush_memory_size", 0),
        std::pair("flush_batch_count", 1)}) {
    WT_TRY(std::optional<int64_t> value, row.count(column));
    if (value)
      record.cold = record.cold.value_or(false) || *value > mostIfWarm;
  }
  return Error::success();
}

Error wavetune::readCallFields(const CsvRow &row, BlasRecord &record) {
  BlasCall &call = record.call;
  WT_CHECK(readSizes(row, call));
  WT_CHECK(readLayout(row, call));
  WT_CHECK(readExtras(row, call));
  for (auto [column, field] :
       {std::pair("a_type|precision|r", &call.aType),
        std::pair("b_type|precision|r", &call.bType),
        std::pair("d_type|c_type|precision|r", &call.dType),
        std::pair("compute_type", &call.computeType),
        std::pair("gcnArchName", &record.arch),
        // Some releases misspell it.
        std::pair("solution_index|soulution_index", &record.solution)}) {
    WT_TRY(StringRef text, row.text(column));
    if (!text.empty())
      *field = text;
  }
  WT_TRY(record.numCu, row.count("CUs", UINT16_MAX));
  return readCacheState(row, record);
}

Expected<std::optional<double>> wavetune::readPositive(const CsvRow &row,
                                                       StringRef column) {
  WT_TRY(StringRef text, row.text(column));
  text = text.ltrim("+-");
  if (text.starts_with_insensitive("nan") ||
      text.starts_with_insensitive("inf"))
    return std::nullopt;
  WT_TRY(std::optional<double> value, row.number(column));
  return value > 0 ? value : std::nullopt;
}

double wavetune::megaflopsOver(const BlasCall &call, double divisor) {
  return 2e-6 * double(call.m * call.n) * double(call.k * call.batch) / divisor;
}

void wavetune::setFigures(BlasRecord &record, double tflops, double us) {
  if (!std::isnormal(tflops) || !std::isnormal(us))
    return;
  record.tflops = tflops;
  record.us = us;
}

Error wavetune::readBenchTime(const CsvRow &row, BlasRecord &record) {
  for (StringRef column : {"atol", "rtol", "status"}) {
    WT_TRY(StringRef verdict, row.text(column));
    if (verdict.starts_with_insensitive("fail") ||
        verdict.starts_with_insensitive("error"))
      return Error::success();
  }
  constexpr StringRef usColumn = "us|hipblaslt-us|rocblas-us";
  WT_TRY(std::optional<double> gflops, readPositive(row, gflopsColumn));
  WT_TRY(std::optional<double> us, readPositive(row, usColumn));
  if (!gflops || (!us && row.has(usColumn)))
    return Error::success();
  setFigures(record, *gflops / 1000,
             us.value_or(megaflopsOver(record.call, *gflops / 1000)));
  return Error::success();
}
