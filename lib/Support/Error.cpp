// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

using namespace wavetune;

Error wavetune::withContext(const llvm::Twine &context, Error error) {
  if (!error)
    return Error::success();
  return makeError("{0}: {1}", context.str(), toString(std::move(error)));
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
    unsigned distance = candidate.edit_distance_insensitive(shown);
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
