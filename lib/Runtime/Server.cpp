// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Runtime/Server.h"

#include "GemmBench.h"
#include "Protocol.h"

using namespace wavetune;

namespace {

class Server {
public:
  Expected<Message> answer(const Message &message) {
    std::optional<int64_t> request = message.fields.getInteger("request");
    if (request == int(Request::Open) && message.blobs.size() == 1 && !device)
      return open(message.blobs[0]);
    if (request == int(Request::Prepare) && device)
      return prepare(message);
    if (request == int(Request::Clear) && bench)
      return clear();
    if (request == int(Request::Admit) && bench)
      return admit(message);
    if (request == int(Request::Time) && bench)
      return time(message.fields.getNumber("to_beat"));
    if (request == int(Request::Race) && bench)
      return race();
    return makeError("wavetune-runner got a request that it did not expect");
  }

private:
  Expected<Message> open(StringRef name) {
    WT_TRY(device, openDevice(name));
    return pack(device->describe());
  }

  Expected<Message> prepare(const Message &message) {
    WT_TRY(GemmProblem problem, unpackProblem(message));
    // The last problem's memory is available to this one.
    bench.reset();
    WT_TRY(bench, GemmBench::create(*device, problem));
    return Message();
  }

  Expected<Message> clear() {
    bench->clear();
    WT_CHECK(device->finish());
    return Message();
  }

  Expected<Message> admit(const Message &message) {
    WT_TRY(Candidate candidate, unpackCandidate(message));
    WT_CHECK(bench->admit(candidate));
    return Message();
  }

  Expected<Message> time(std::optional<double> toBeat) {
    WT_TRY(Timing timing, bench->time(toBeat));
    return pack(timing);
  }

  Expected<Message> race() {
    WT_TRY(std::vector<Timing> timings, bench->race());
    return pack(timings);
  }

  std::unique_ptr<Device> device;
  std::unique_ptr<GemmBench> bench;
};

} // namespace

int wavetune::serveRunner() {
  Server server;
  return serveParent(
      [&](const Message &message) { return server.answer(message); });
}
