// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "HipSearch.h"
#include "KernelBench.h"
#include "ProbeBench.h"
#include "ProblemBench.h"
#include "Protocol.h"
#include "wavetune/Runtime/DeviceLock.h"

#include <future>

using namespace wavetune;

static Expected<Message> done(Error error) {
  WT_CHECK(std::move(error));
  return Message();
}

template <typename T>
static Expected<Message> packed(Expected<T> result) {
  WT_TRY(T value, std::move(result));
  return pack(std::move(value));
}

static Expected<Message> unexpected() {
  return makeError("wavetune-runner got a request that it did not expect");
}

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
    auto request = Request(message.fields.getInteger("request").value_or(0));
    if (lease) {
      lock = lease->claim();
      lease.reset();
      if (!lock)
        return Message{llvm::json::Object{{"lapsed", true}}, {}};
    }
    if (request == Request::Lock && device && !lock) {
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
  Expected<Message> dispatch(Request request, const Message &message) {
    ArrayRef<std::string> blobs = message.blobs;
    if (request == Request::Open && blobs.size() == 1 && !device) {
      WT_TRY(device, openDevice(blobs[0]));
      return pack(device->describe());
    }
    if (!device)
      return unexpected();
    // What was prepared before leaves its memory to these.
    if (llvm::is_contained(
            {Request::Prepare, Request::PrepareKernel, Request::TimeProbe},
            request)) {
      bench.reset();
      kernels.reset();
    }
    if (request == Request::Prepare && blobs.size() == 1) {
      WT_TRY(AnyProblem problem, parseProblem(blobs[0]));
      return done(ProblemBench::create(*device, *problem).moveInto(bench));
    }
    if (request == Request::PrepareKernel && blobs.size() >= 2) {
      kernels =
          std::make_unique<KernelBench>(*device, blobs[0], blobs.drop_front());
      return Message();
    }
    if (request == Request::TimeProbe || request == Request::TimeReference) {
      WT_TRY(auto kernel, unpack<ReferenceKernel>(message));
      std::chrono::milliseconds sampling(request == Request::TimeProbe ? 750
                                                                       : 30);
      return packed(
          checkAndTimeProbe(*device, kernel.probe, kernel.code, sampling));
    }
    if (bench)
      return runProblem(request, message);
    return kernels ? runKernel(request, message) : unexpected();
  }

  Expected<Message> runProblem(Request request, const Message &message) {
    if (request == Request::Clear) {
      bench->clear();
      return done(device->finish());
    }
    if (request == Request::Admit) {
      WT_TRY(auto candidate, unpack<Candidate>(message));
      return done(bench->admit(candidate));
    }
    if (request == Request::Time) {
      WT_TRY(Timing timing, bench->time(message.fields.getNumber("to_beat")));
      return pack(std::vector{timing});
    }
    return request == Request::Race ? packed(bench->race()) : unexpected();
  }

  Expected<Message> runKernel(Request request, const Message &message) {
    if (request == Request::AddWorkload) {
      WT_TRY(auto workload, unpack<KernelWorkload>(message));
      return done(kernels->addWorkload(workload));
    }
    size_t candidate = message.fields.getInteger("candidate").value_or(-1);
    size_t workload = message.fields.getInteger("workload").value_or(-1);
    if (request == Request::AddLaunch) {
      WT_TRY(auto launch, unpack<KernelWorkload>(message));
      kernels->addLaunch(candidate, workload, std::move(launch));
      return Message();
    }
    if (!kernels->has(candidate, workload))
      return unexpected();
    if (request == Request::Calibrate)
      return packed(kernels->calibrate(workload));
    if (request == Request::CheckKernel)
      return done(kernels->check(candidate, workload));
    return request == Request::TimeKernel
               ? packed(kernels->time(candidate, workload))
               : unexpected();
  }

  std::optional<Lease> lease;
  std::optional<DeviceLock> lock;
  std::unique_ptr<Device> device;
  std::unique_ptr<ProblemBench> bench;
  std::unique_ptr<KernelBench> kernels;
};

} // namespace

int wavetune::serveRunner(char **argv) {
  adoptHipsCxxLibrary(argv);
  Server server;
  return serveParent(
      [&](const Message &message) { return server.answer(message); });
}
