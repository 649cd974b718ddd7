// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Mishaps.h"
#include "Settings.h"

#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace wavetune;
using namespace wavetune::standin;
namespace fs = llvm::sys::fs;

static int loads;

static void append(const std::string &path, StringRef text) {
  std::error_code code;
  llvm::raw_fd_ostream(path, code, fs::OF_Append) << text;
}

static uint64_t sizeOf(const std::string &path) {
  uint64_t size = 0;
  return fs::file_size(path, size) ? 0 : size;
}

std::string standin::faultByHash(uint64_t hash) {
  std::string list = setting("FAULT_MIX");
  auto faults = llvm::to_vector(llvm::split(list, ','));
  // The low bits give the time.
  return faults[(hash >> 32) % faults.size()].str();
}

static std::string loadsFile(int device) {
  std::string path = setting("BREAK");
  return number("BREAK_DEVICE", device) == device ? path : "";
}

void standin::countLoad(int device) {
  ++loads;
  if (std::string path = loadsFile(device); !path.empty())
    append(path, ".");
}

bool standin::isBroken(int device) {
  std::string path = loadsFile(device);
  return !path.empty() && sizeOf(path) > uint64_t(number("BREAK_AFTER", 0));
}

double standin::driftFactor() {
  static const int percent = number("DRIFT", 0);
  return 1 + percent / 100.0 * loads;
}

void standin::watchForOverlap(int device, bool starts) {
  static const std::string log = setting("OVERLAPS");
  if (log.empty())
    return;
  auto [bus, function] = pciPlace(device);
  std::string path = llvm::formatv("{0}.{1}.{2}", log, bus, function);
  static int held = -1;
  if (!starts) {
    close(std::exchange(held, -1));
    return;
  }
  held = open(path.c_str(), O_CREAT | O_RDONLY | O_CLOEXEC, 0666);
  bool alone = flock(held, LOCK_EX | LOCK_NB) == 0;
  append(
      log,
      llvm::formatv("{0} {1}\n", alone ? "alone" : "overlap", getppid()).str());
  // Gives any other process time to come by.
  usleep(1000);
}
