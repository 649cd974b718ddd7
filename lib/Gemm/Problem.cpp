// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Gemm/Problem.h"

using namespace wavetune;

Error GemmProblem::verifySizes() const {
  for (auto [name, size] : {std::pair("g", batch), std::pair("m", m),
                            std::pair("n", n), std::pair("k", k)})
    if (size < 1 || size > maxSize)
      return makeError("the size {0} must be from 1 to {1}, not {2}", name,
                       maxSize, size);
  for (auto [name, elements] :
       {std::pair("A", m * k), std::pair("B", k * n), std::pair("C", m * n)})
    if (elements > maxElements / batch)
      return makeError("{0} is too large for any memory: a tensor may have at "
                       "most {1} elements",
                       name, maxElements);
  return Error::success();
}

std::string GemmProblem::inputTypes() const {
  if (aType == bType)
    return toString(aType).str();
  return (toString(aType) + "_" + toString(bType)).str();
}

std::string GemmProblem::key() const {
  std::string text;
  llvm::raw_string_ostream(text)
      << "-t " << inputTypes() << " -out_datatype " << toString(cType)
      << " -transA " << (transA ? "true" : "false") << " -transB "
      << (transB ? "true" : "false") << " -g " << batch << " -m " << m << " -n "
      << n << " -k " << k << (accumulate ? " -accumulate true" : "");
  return text;
}

std::string GemmProblem::symbol() const {
  return llvm::formatv("gemm_{0}_{1}_{2}{3}_g{4}_m{5}_n{6}_k{7}{8}",
                       inputTypes(), toString(cType), transA ? "t" : "n",
                       transB ? "t" : "n", batch, m, n, k,
                       accumulate ? "_acc" : "");
}
