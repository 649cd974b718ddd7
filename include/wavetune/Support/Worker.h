// A child process that answers requests, and may crash or hang doing so.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_SUPPORT_WORKER_H
#define WAVETUNE_SUPPORT_WORKER_H

#include "wavetune/Support/Error.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/JSON.h"

#include <chrono>
#include <memory>
#include <vector>

namespace wavetune {

struct Message {
  llvm::json::Object fields;
  /// Binary data, such as code objects.
  std::vector<std::string> blobs;
};

/// The parent's end. Destroying it ends the child, and the child ends by
/// itself if the parent is killed.
class Worker {
public:
  /// Starts `command`, whose first word is a path. It must call `serveParent`.
  static Expected<std::unique_ptr<Worker>> start(ArrayRef<std::string> command);
  virtual ~Worker() = default;

  /// Sends a request and waits for the reply. An error is the one that the
  /// handler returned, or says how the child died or that it timed out.
  virtual Expected<Message> call(const Message &request,
                                 std::chrono::milliseconds timeout) = 0;

  /// False once the child has died, or has been ended for a timeout.
  virtual bool isAlive() const = 0;

  enum class Ending : uint8_t {
    /// It is alive, or it crashed or timed out.
    Own,
    /// By a user or the system, so its work may be worth another try.
    Killed,
    /// It outlived SIGKILL, as a process inside a hung driver does.
    Stuck
  };
  virtual Ending howItEnded() const { return Ending::Own; }
};

/// For a process that is about to end. Any thread that then starts a worker, or
/// finds that its own has died, waits forever.
void endWorkersForGood();

/// The child's end: answers with `handler` until the parent goes away. Returns
/// the exit code for `main`.
int serveParent(llvm::function_ref<Expected<Message>(const Message &)> handler);

} // namespace wavetune

#endif // WAVETUNE_SUPPORT_WORKER_H
