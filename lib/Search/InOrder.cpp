// The strategy that trusts the order of the list.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Search/Strategy.h"

#include "llvm/ADT/BitVector.h"

using namespace wavetune;

namespace {
class InOrder final : public Strategy {
public:
  explicit InOrder(size_t size) : observed(size) {}

  std::optional<size_t> propose() override {
    while (next < observed.size() && observed[next])
      ++next;
    if (next == observed.size())
      return std::nullopt;
    return next++;
  }

  void observe(size_t point, std::optional<double>) override {
    observed.set(point);
  }

private:
  llvm::BitVector observed;
  size_t next = 0;
};
} // namespace

std::unique_ptr<Strategy> wavetune::createInOrderStrategy(size_t size) {
  return std::make_unique<InOrder>(size);
}
