// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Call.h"
#include "Settings.h"

using namespace wavetune;
using namespace wavetune::standin;

void standin::logCall(StringRef name, const llvm::Twine &details) {
  std::string path = setting("CALLS");
  if (path.empty())
    return;
  std::error_code code;
  llvm::raw_fd_ostream out(path, code, llvm::sys::fs::OF_Append);
  std::string line =
      llvm::formatv("{0} device={1} {2}", name, Gpu::device, details.str());
  out << StringRef(line).rtrim() << "\n";
}

std::string standin::nameOf(const Stream *stream) {
  if (stream && !gpu().streams.contains(stream))
    return "stream=unknown";
  return "stream=" + std::to_string(stream ? stream->id : 0);
}

[[gnu::destructor]] static void logWhatIsLeft() {
  logCall("exit",
          llvm::formatv("allocations={0} streams={1} events={2} modules={3}",
                        gpu().memory.blockCount(), gpu().streams.size(),
                        gpu().liveEvents, gpu().liveModules));
}
