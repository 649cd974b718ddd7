// How messages travel between a `Worker` and its process.
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef WAVETUNE_LIB_SUPPORT_CHANNEL_H
#define WAVETUNE_LIB_SUPPORT_CHANNEL_H

#include "wavetune/Support/Worker.h"

namespace wavetune {

/// Where the child finds its end of the socket.
constexpr int childSocket = 3;

/// What travels: a count of parts, then each part's size and bytes. A message
/// is its JSON and then its blobs; an error is an empty part and then its text.
using Frame = std::vector<std::string>;

Frame toFrame(Expected<Message> message);
Expected<Message> fromFrame(Frame frame);
/// The error of a child that cannot go on: two empty parts, and then its text.
Frame toLastWords(StringRef text);
bool isLastWords(const Frame &frame);

/// Moves frames over a socket until a deadline.
class Channel {
public:
  using Clock = std::chrono::steady_clock;

  explicit Channel(int socket,
                   std::optional<Clock::time_point> deadline = std::nullopt)
      : socket(socket), deadline(deadline) {}

  bool send(const Frame &frame);
  std::optional<Frame> receive();
  bool timedOut() const { return late; }

private:
  bool waitFor(short event);
  bool transfer(short event, size_t size,
                llvm::function_ref<ssize_t(size_t)> step);
  bool sendBytes(StringRef bytes);
  bool receiveBytes(char *bytes, size_t size);
  bool sendSize(uint64_t size);
  std::optional<uint64_t> receiveSize(uint64_t limit);

  int socket;
  std::optional<Clock::time_point> deadline;
  bool late = false;
};

} // namespace wavetune

#endif // WAVETUNE_LIB_SUPPORT_CHANNEL_H
