// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Ops/Gemm/Linalg/GemmOperands.h"

#include "wavetune/Ops/Gemm/Linalg/MlirGemms.h"
#include "wavetune/Support/Lines.h"

using namespace wavetune;

static constexpr size_t maxCombinations = 4096;

namespace {
/// `least` is 0 for one size.
struct Size {
  int64_t least = 0, most = 0;
};
} // namespace

/// The values of each named size, and last, those for all others but the batch.
using Values = std::array<std::vector<Size>, sizeNames.size() + 1>;
constexpr size_t rowsAt = 1;

static Error addValues(StringRef text, Values &values) {
  size_t which = sizeNames.size();
  for (StringRef item : llvm::split(text, ',')) {
    if (item.contains('=')) {
      auto [name, rest] = item.split('=');
      which = llvm::find(sizeNames, name.trim().lower()) - sizeNames.begin();
      if (which == sizeNames.size())
        return makeError("{0} is not one of g, m, n and k", quote(name));
      item = rest;
    }
    auto read = [](StringRef digits, int64_t &size) {
      return !digits.trim().getAsInteger(10, size) && size >= 1 &&
             size <= GemmProblem::maxSize;
    };
    Size size;
    auto [least, most] = item.split(':');
    if (item.contains(':') &&
        (which != rowsAt || !read(least, size.least) ||
         !read(most, size.most) || size.least > size.most))
      return makeError("only m may be a range, as in m=1:512, not {0}",
                       quote(text));
    if (!size.least && !read(item, size.most))
      return makeError("expected a size from 1 to {0}, as in 128 or m=128, "
                       "not {1}",
                       GemmProblem::maxSize, quote(item));
    values[which].push_back(size);
  }
  return Error::success();
}

Expected<std::vector<DynamicSizes>>
wavetune::parseDims(ArrayRef<StringRef> dims) {
  Values values;
  for (StringRef text : dims)
    WT_CHECK(withContext("--dim", addValues(text, values)));
  if (values.back().empty())
    values.back().emplace_back();
  std::vector<DynamicSizes> all;
  // A dynamic batch is often a product, as of sequences and heads, and so is
  // seldom the number of tokens.
  for (Size size : values.back())
    all.push_back({{0, size.most, size.most, size.most}});
  for (size_t which = 0; which < sizeNames.size(); ++which) {
    if (all.size() * std::max<size_t>(values[which].size(), 1) >
        maxCombinations)
      return makeError("--dim may give at most {0} combinations of sizes",
                       maxCombinations);
    if (values[which].empty())
      continue;
    for (DynamicSizes sizes : std::exchange(all, {})) {
      for (Size size : values[which]) {
        sizes.values[which] = size.most;
        if (which == rowsAt)
          sizes.leastM = size.least;
        all.push_back(sizes);
      }
    }
  }
  return all;
}

Error wavetune::checkDims(ArrayRef<StringRef> dims) {
  return parseDims(dims).takeError();
}
