// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Runtime/Server.h"

#include "GemmBench.h"
#include "KernelBench.h"
#include "ProbeBench.h"
#include "Protocol.h"
#include "wavetune/Runtime/DeviceLock.h"

#include <future>

using namespace wavetune;

namespace {

/// Keeps a lock for a request that is on its way, but not for as long as Ctrl-Z
/// may suspend the parent.
class Lease {
public:
  explicit Lease(std::optional<DeviceLock> lock)
      : held(std::async(std::launch::async, hold, std::move(lock),
                        claimed.get_future())) {}

  std::optional<DeviceLock> claim() {
    claimed.set_value();
    return held.get();
  }

private:
  static std::optional<DeviceLock> hold(std::optional<DeviceLock> lock,
                                        std::future<void> claimed) {
    if (claimed.wait_for(std::chrono::seconds(1)) != std::future_status::ready)
      lock.reset();
    return lock;
  }

  std::promise<void> claimed;
  std::future<std::optional<DeviceLock>> held;
};

class Server {
public:
  /// This process holds the lock, and not its parent, so a kernel that has gone
  /// wrong keeps the device until the process has ended.
  Expected<Message> answer(const Message &message) {
    std::optional<int64_t> request = message.fields.getInteger("request");
    if (lease) {
      lock = lease->claim();
      lease.reset();
      if (!lock)
        return Message{llvm::json::Object{{"lapsed", true}}, {}};
    }
    if (request == int(Request::Lock) && device && !lock) {
      WT_TRY(lock, DeviceLock::acquire(device->describe().id));
      if (message.fields.getBoolean("lapses") == true)
        lease.emplace(std::exchange(lock, std::nullopt));
      return Message();
    }
    WT_TRY(Message reply, dispatch(request, message));
    lock.reset();
    return reply;
  }

private:
  Expected<Message> dispatch(std::optional<int64_t> request,
                             const Message &message) {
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
    if (request == int(Request::PrepareKernel) && device &&
        message.blobs.size() >= 2)
      return prepareKernel(message.blobs);
    if (request == int(Request::AddWorkload) && kernels)
      return addWorkload(message);
    if (request == int(Request::TimeProbe) && device && !message.blobs.empty())
      return timeProbe(message.blobs);
    if (request == int(Request::TimeReference) && device &&
        !message.blobs.empty())
      return runProbe(message.blobs, std::chrono::milliseconds(30));
    return runKernel(request, message.fields);
  }

  Expected<Message> open(StringRef name) {
    WT_TRY(device, openDevice(name));
    return pack(device->describe());
  }

  Expected<Message> prepare(const Message &message) {
    WT_TRY(GemmProblem problem, unpackProblem(message));
    // The last problem's memory is available to this one.
    bench.reset();
    kernels.reset();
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

  Expected<Message> prepareKernel(ArrayRef<std::string> blobs) {
    bench.reset();
    kernels =
        std::make_unique<KernelBench>(*device, blobs[0], blobs.drop_front());
    return Message();
  }

  Expected<Message> addWorkload(const Message &message) {
    WT_TRY(KernelWorkload workload, unpackWorkload(message));
    WT_CHECK(kernels->addWorkload(workload));
    return Message();
  }

  Expected<Message> timeProbe(ArrayRef<std::string> blobs) {
    bench.reset();
    kernels.reset();
    return runProbe(blobs, std::chrono::milliseconds(750));
  }

  Expected<Message> runProbe(ArrayRef<std::string> blobs,
                             std::chrono::milliseconds samplingTime) {
    WT_TRY(Probe probe, unpackProbe(blobs.drop_back()));
    WT_TRY(double microseconds,
           checkAndTimeProbe(*device, probe, blobs.back(), samplingTime));
    return Message{llvm::json::Object{{"microseconds", microseconds}}, {}};
  }

  Expected<Message> runKernel(std::optional<int64_t> request,
                              const llvm::json::Object &fields) {
    size_t candidate = fields.getInteger("candidate").value_or(-1);
    size_t workload = fields.getInteger("workload").value_or(-1);
    bool exists = kernels && kernels->has(candidate, workload);
    if (request == int(Request::Calibrate) && exists) {
      WT_TRY(Calibration calibration, kernels->calibrate(workload));
      return pack(calibration);
    }
    if (request == int(Request::CheckKernel) && exists) {
      WT_CHECK(kernels->check(candidate, workload));
      return Message();
    }
    if (request == int(Request::TimeKernel) && exists) {
      WT_TRY(double microseconds, kernels->time(candidate, workload));
      return Message{llvm::json::Object{{"microseconds", microseconds}}, {}};
    }
    return makeError("wavetune-runner got a request that it did not expect");
  }

  std::optional<Lease> lease;
  std::optional<DeviceLock> lock;
  std::unique_ptr<Device> device;
  std::unique_ptr<GemmBench> bench;
  std::unique_ptr<KernelBench> kernels;
};

} // namespace

int wavetune::serveRunner() {
  Server server;
  return serveParent(
      [&](const Message &message) { return server.answer(message); });
}
