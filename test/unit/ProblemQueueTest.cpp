// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "wavetune/Tuner/ProblemQueue.h"

#include "wavetune/Runtime/DeviceBroken.h"

#include "llvm/ADT/Sequence.h"

#include <atomic>
#include <barrier>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <latch>
#include <map>
#include <random>

using namespace wavetune;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAreArray;
using Job = ProblemQueue::Job;

static std::deque<size_t> upTo(size_t count) {
  auto all = llvm::seq(count);
  return {all.begin(), all.end()};
}

static Error broken() { return llvm::make_error<DeviceBroken>("it is gone"); }

namespace {
/// Records what fake devices do.
struct SharedQueue : testing::Test {
  std::string run(ProblemQueue &queue, ProblemQueue::Work fake) {
    auto work = [&](const Job &job) -> Error {
      WT_CHECK(fake(job));
      std::scoped_lock lock(mutex);
      done[job.group].push_back(job.problem);
      byDevice[job.device].push_back(job.problem);
      return Error::success();
    };
    return toString(queue.run(work, [&](const Job &job, StringRef reason) {
      EXPECT_EQ(reason, "it is gone");
      std::scoped_lock lock(mutex);
      setAside.push_back(job.device);
    }));
  }

  std::mutex mutex;
  std::map<size_t, std::vector<size_t>> done, byDevice;
  std::vector<size_t> setAside;
};
} // namespace

TEST_F(SharedQueue, EightDevicesWorkAtOnce) {
  ProblemQueue queue({{{0, 1, 2, 3, 4, 5, 6, 7}, upTo(24)}});
  std::barrier together(8);
  auto work = [&](const Job &job) {
    EXPECT_EQ(job.turns, 3 - job.problem / 8);
    together.arrive_and_wait();
    return Error::success();
  };
  EXPECT_EQ(run(queue, work), "");
  EXPECT_THAT(done[0], UnorderedElementsAreArray(upTo(24)));
}

TEST_F(SharedQueue, EachDeviceTriesAProblemThatIsPassedOn) {
  ProblemQueue queue({{{0, 1, 2}, upTo(20)}});
  std::atomic<int> lastTries = 0;
  auto work = [&](const Job &job) {
    lastTries += !queue.passOn(job);
    return Error::success();
  };
  EXPECT_EQ(run(queue, work), "");
  EXPECT_EQ(lastTries, 20);
  for (size_t device : {0, 1, 2})
    EXPECT_THAT(byDevice[device], UnorderedElementsAreArray(upTo(20)));
}

TEST_F(SharedQueue, AProblemComesBackIfTheOtherDeviceBreaks) {
  ProblemQueue queue({{{0, 1}, upTo(1)}});
  std::vector<bool> wasPassed;
  auto work = [&](const Job &job) -> Error {
    if (job.device == 1)
      return broken();
    wasPassed.push_back(queue.passOn(job));
    return Error::success();
  };
  EXPECT_EQ(run(queue, work), "");
  EXPECT_THAT(wasPassed, ElementsAre(true, false));
}

TEST_F(SharedQueue, ASlowProblemHoldsUpNoOther) {
  ProblemQueue queue({{{0, 1}, upTo(5)}});
  std::latch others(4);
  auto work = [&](const Job &job) {
    job.problem == 0 ? others.wait() : others.count_down();
    return Error::success();
  };
  EXPECT_EQ(run(queue, work), "");
  EXPECT_THAT(byDevice[1], ElementsAre(1, 2, 3, 4));
}

TEST_F(SharedQueue, AnIdleDeviceTakesOverFromABrokenOne) {
  ProblemQueue queue({{{0, 1}, upTo(1)}});
  auto work = [](const Job &job) -> Error {
    return job.device == 0 ? broken() : Error::success();
  };
  EXPECT_EQ(run(queue, work), "");
  EXPECT_THAT(setAside, ElementsAre(0));
  EXPECT_THAT(byDevice[1], ElementsAre(0));
}

TEST_F(SharedQueue, AProblemThatBreaksEveryDeviceStrandsOnlyItself) {
  ProblemQueue queue({{{0, 1, 2}, upTo(20)}});
  auto work = [](const Job &job) -> Error {
    return job.problem == 0 ? broken() : Error::success();
  };
  EXPECT_EQ(run(queue, work), "");
  EXPECT_THAT(queue.stranded(0), ElementsAre(0));
  EXPECT_EQ(done[0].size(), 19U);
}

TEST_F(SharedQueue, AnErrorWakesTheSparesAndIsReturned) {
  ProblemQueue queue({{{0, 1, 2}, upTo(1)}});
  EXPECT_EQ(run(queue, [](const Job &) { return makeError("disk full"); }),
            "disk full");
  EXPECT_THAT(setAside, IsEmpty());
}

TEST_F(SharedQueue, StoppingLetsBegunJobsEnd) {
  ProblemQueue queue({{{0, 1}, upTo(9)}});
  auto work = [&](const Job &) {
    queue.stop();
    return Error::success();
  };
  EXPECT_EQ(run(queue, work), "");
  EXPECT_THAT(done[0], testing::UnorderedElementsAre(0, 1));
  EXPECT_THAT(queue.stranded(0), IsEmpty());
}

TEST_F(SharedQueue, EachProblemIsDoneOnceOrStrandedInEachGroup) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    size_t problems = random() % 12;
    std::vector<ProblemQueue::Group> groups(3, {{}, upTo(problems)});
    std::vector<size_t> groupOf, jobsLeft;
    for (size_t device = 0; device < 6; ++device) {
      groups[groupOf.emplace_back(random() % 3)].devices.push_back(device);
      jobsLeft.push_back(random() % 8);
    }
    ProblemQueue queue(groups);
    done.clear();
    auto work = [&](const Job &job) -> Error {
      EXPECT_EQ(job.group, groupOf[job.device]);
      EXPECT_NE(jobsLeft[job.device], SIZE_MAX) << "it was set aside";
      return jobsLeft[job.device]-- == 0 ? broken() : Error::success();
    };
    EXPECT_EQ(run(queue, work), "");
    for (size_t group = 0; group < groups.size(); ++group) {
      llvm::append_range(done[group], queue.stranded(group));
      EXPECT_THAT(done[group], UnorderedElementsAreArray(upTo(problems)));
    }
  }
}
