// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "KeyOrder.h"

using namespace wavetune;

Expected<KeyOrder> KeyOrder::read(Tables tables) {
  constexpr size_t runLength = 1 << 15;
  KeyOrder order;
  std::vector<std::pair<Trial, int64_t>> keys;
  auto endRun = [&] {
    llvm::sort(keys, [](const auto &a, const auto &b) {
      return listedBefore(b.first, a.first);
    });
    auto ids = llvm::make_second_range(keys);
    order.runs.push_back({keys.back().first, {ids.begin(), ids.end()}});
    keys.clear();
  };
  WT_CHECK(tables.forEachKey(std::nullopt, [&](Trial key, int64_t id) {
    keys.emplace_back(std::move(key), id);
    if (keys.size() == runLength)
      endRun();
  }));
  if (!keys.empty())
    endRun();
  return order;
}

Expected<std::optional<int64_t>> KeyOrder::next(Tables tables) {
  if (runs.empty())
    return std::nullopt;
  auto run = std::ranges::min_element(runs, listedBefore, &Run::head);
  int64_t id = run->ids.back();
  run->ids.pop_back();
  if (run->ids.empty())
    runs.erase(run);
  else
    WT_CHECK(tables.forEachKey(run->ids.back(), [&](Trial key, int64_t) {
      run->head = std::move(key);
    }));
  return id;
}
