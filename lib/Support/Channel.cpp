// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Channel.h"

#include "wavetune/Support/Input.h"

#include <cerrno>
#include <poll.h>
#include <sys/socket.h>

using namespace wavetune;
using std::chrono::milliseconds;

constexpr uint64_t maxParts = 1 << 20;
constexpr uint64_t maxPartBytes = uint64_t(1) << 32;
constexpr size_t firstReadBytes = 1 << 20;

bool Channel::send(const Frame &frame) {
  return sendSize(frame.size()) &&
         llvm::all_of(frame, [&](const std::string &part) {
           return sendSize(part.size()) && sendBytes(part);
         });
}

std::optional<Frame> Channel::receive() {
  std::optional<uint64_t> count = receiveSize(maxParts);
  if (!count)
    return std::nullopt;
  Frame frame;
  while (frame.size() < *count) {
    std::optional<uint64_t> size = receiveSize(maxPartBytes);
    if (!size)
      return std::nullopt;
    // A garbled size must not take memory for bytes that never come.
    for (std::string &part = frame.emplace_back(); part.size() < *size;) {
      size_t done = part.size();
      part.resize(std::min(*size, 2 * done + firstReadBytes));
      if (!receiveBytes(part.data() + done, part.size() - done))
        return std::nullopt;
    }
  }
  return frame;
}

/// Waits in slices, so that the time for which a batch system has suspended
/// both ends does not count.
bool Channel::waitFor(short event) {
  constexpr milliseconds slice(250);
  while (true) {
    Clock::time_point start = Clock::now();
    milliseconds wait(-1);
    if (deadline)
      wait = std::clamp(std::chrono::ceil<milliseconds>(*deadline - start),
                        milliseconds(0), slice);
    pollfd watched = {socket, event, 0};
    int ready = poll(&watched, 1, int(wait.count()));
    if (ready < 0 && errno != EINTR)
      return false;
    if (auto overslept = Clock::now() - start - wait;
        deadline && overslept > slice)
      *deadline += overslept;
    if (ready > 0)
      return true;
    late = ready == 0 && wait.count() == 0;
    if (late)
      return false;
  }
}

/// Repeats `step(done)`, a system call, until it has moved `size` bytes.
bool Channel::transfer(short event, size_t size,
                       llvm::function_ref<ssize_t(size_t)> step) {
  for (size_t done = 0; done < size;) {
    if (!waitFor(event))
      return false;
    ssize_t moved = step(done);
    if (moved > 0)
      done += moved;
    else if (moved == 0 || (errno != EINTR && errno != EAGAIN))
      return false;
  }
  return true;
}

bool Channel::sendBytes(StringRef bytes) {
  return transfer(POLLOUT, bytes.size(), [&](size_t done) {
    StringRef rest = bytes.drop_front(done);
    return ::send(socket, rest.data(), rest.size(),
                  MSG_NOSIGNAL | MSG_DONTWAIT);
  });
}

bool Channel::receiveBytes(char *bytes, size_t size) {
  return transfer(POLLIN, size, [&](size_t done) {
    return recv(socket, bytes + done, size - done, MSG_DONTWAIT);
  });
}

bool Channel::sendSize(uint64_t size) {
  return sendBytes({reinterpret_cast<char *>(&size), sizeof(size)});
}

std::optional<uint64_t> Channel::receiveSize(uint64_t limit) {
  uint64_t size = 0;
  if (!receiveBytes(reinterpret_cast<char *>(&size), sizeof(size)) ||
      size > limit)
    return std::nullopt;
  return size;
}

Frame wavetune::toFrame(Expected<Message> message) {
  if (!message)
    return {"", llvm::toString(message.takeError())};
  Frame frame = std::move(message->blobs);
  llvm::json::Value fields = std::move(message->fields);
  frame.insert(frame.begin(), llvm::formatv("{0}", fields));
  return frame;
}

Expected<Message> wavetune::fromFrame(Frame frame) {
  if (frame.size() >= 2 && frame.front().empty())
    return llvm::createStringError(frame.back());
  StringRef text = frame.empty() ? StringRef() : frame.front();
  WT_CHECK(checkNesting("a message between processes", text));
  WT_TRY(llvm::json::Value fields, llvm::json::parse(text));
  if (!fields.getAsObject())
    return makeError("a message between processes is not a JSON object");
  frame.erase(frame.begin());
  return Message{std::move(*fields.getAsObject()), std::move(frame)};
}

Frame wavetune::toLastWords(StringRef text) { return {"", "", text.str()}; }

bool wavetune::isLastWords(const Frame &frame) {
  return frame.size() == 3 && frame.front().empty();
}
