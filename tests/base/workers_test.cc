#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <thread>
#include <vector>

#include "base/background_loop.h"
#include "base/error.h"
#include "base/interrupts.h"
#include "base/serial_time.h"
#include "base/work_queue.h"
#include "base/worker_pool.h"
#include "support/tables.h"

namespace headrace::testing {
namespace {

TEST(WorkerPool, NestedLoopsFinishOnFewerThreadsThanLoops) {
  const auto pool = Ok(WorkerPool::Make(2));
  std::atomic<int> calls = 0;
  Ok(pool->ParallelFor(20, [&](size_t) {
    return pool->ParallelFor(20, [&](size_t) {
      ++calls;
      return Status::OK();
    });
  }));
  EXPECT_EQ(calls, 400);
}

TEST(WorkerPool, ReportsTheFirstFailureByIndexAndCatchesExceptions) {
  const auto pool = Ok(WorkerPool::Make(4));
  const Status status = pool->ParallelFor(100, [](size_t index) {
    if (index == 7) throw std::bad_alloc();
    return index > 7 ? Status::Invalid("later") : Status::OK();
  });
  EXPECT_EQ(KindOf(status), ErrorKind::kOutOfMemory);
}

TEST(WorkerPool, DoesOwnWorkOnTheCallersThreadAndFinishesTheLoopIfItFails) {
  const auto pool = Ok(WorkerPool::Make(4));
  std::thread::id own_thread;
  std::atomic<int> calls = 0;
  const auto own_work = [&] {
    own_thread = std::this_thread::get_id();
    return Status::Invalid("own");
  };
  const Status status = pool->ParallelForBeside(own_work, 100, [&](size_t) {
    ++calls;
    return Status::OK();
  });
  EXPECT_EQ(status.message(), "own");
  EXPECT_EQ(own_thread, std::this_thread::get_id());
  EXPECT_EQ(calls, 100);
}

TEST(BackgroundLoop, TasksThatFillThePoolCanWaitForLoopsOfTheirOwn) {
  const auto pool = Ok(WorkerPool::Make(2));
  std::atomic<int> calls = 0;
  Ok(pool->ParallelFor(20, [&](size_t) {
    BackgroundLoop loop(*pool, 20, [&](size_t) {
      ++calls;
      return Status::OK();
    });
    return loop.Wait();
  }));
  EXPECT_EQ(calls, 400);
}

TEST(BackgroundLoop, KeepsItsFailure) {
  const auto pool = Ok(WorkerPool::Make(4));
  BackgroundLoop loop(
      *pool, 10, [](size_t index) { return index >= 3 ? Status::Invalid(index) : Status::OK(); });
  EXPECT_EQ(loop.Wait().message(), "3");
  EXPECT_EQ(loop.Wait().message(), "3");
}

TEST(BackgroundLoop, DroppingItSkipsTheCallsThatHaveNotStarted) {
  const auto pool = Ok(WorkerPool::Make(2));
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  for (int i = 0; i < 2; ++i) Ok(pool->Spawn([released] { released.wait(); }));
  std::atomic<int> calls = 0;
  {
    BackgroundLoop loop(*pool, 10, [&](size_t) {
      ++calls;
      return Status::OK();
    });
    EXPECT_TRUE(loop.Help());
  }
  release.set_value();
  EXPECT_EQ(calls, 1);
}

// Work of an hour stands out from whatever time the test itself takes.
Status WorkForHours(size_t hours) {
  AddSerialTime(std::chrono::hours(hours));
  return Status::OK();
}

int64_t SerialHoursOf(const std::function<void()>& work) {
  return std::chrono::floor<std::chrono::hours>(RunAsShared(work)).count();
}

TEST(SerialTime, CountsTheLongestCallOfALoopAndAllOfTheBusiestLane) {
  for (const int thread_count : {1, 4}) {
    const auto pool = Ok(WorkerPool::Make(thread_count));
    EXPECT_EQ(SerialHoursOf([&] { Ok(pool->ParallelFor(5, WorkForHours)); }), 4);
    EXPECT_EQ(SerialHoursOf([&] { Ok(pool->ParallelForIf(false, 5, WorkForHours)); }), 10);
    std::vector<WorkQueue::Lane> lanes(2);
    WorkQueue queue(*pool);
    const auto fill_lanes = [&] {
      for (size_t i = 0; i < 5; ++i) queue.Post(lanes[i % 2], 0, [i] { return WorkForHours(i); });
      Ok(queue.Drain());
    };
    EXPECT_EQ(SerialHoursOf(fill_lanes), 0 + 2 + 4);
  }
}

TEST(WorkQueue, RunsEachLaneInOrder) {
  const auto pool = Ok(WorkerPool::Make(4));
  std::vector<WorkQueue::Lane> lanes(3);
  std::vector<std::vector<int64_t>> seen(lanes.size());
  WorkQueue queue(*pool);
  for (int64_t i = 0; i < 3000; ++i) {
    queue.Post(lanes[i % 3], 1, [&, i] {
      seen[i % 3].push_back(i / 3);
      return Status::OK();
    });
  }
  Ok(queue.Drain());
  EXPECT_THAT(seen, ::testing::Each(Range(0, 1000)));
}

TEST(WorkQueue, HoldsTheCallerBackUntilMemoryIsFreed) {
  const auto pool = Ok(WorkerPool::Make(2));
  WorkQueue::Lane lane;
  std::promise<void> gate;
  std::atomic<bool> has_run = false;
  WorkQueue queue(*pool);
  queue.Post(lane, 100, [&] {
    gate.get_future().wait();
    has_run = true;
    return Status::OK();
  });
  Ok(queue.WaitUntilHolding(100));
  EXPECT_FALSE(has_run);
  const std::jthread opener([&] { gate.set_value(); });
  Ok(queue.WaitUntilHolding(99));
  EXPECT_TRUE(has_run);
}

TEST(WorkQueue, KeepsTheFirstFailureAndDropsLaterTasks) {
  const auto pool = Ok(WorkerPool::Make(2));
  WorkQueue::Lane lane;
  bool has_run = false;
  WorkQueue queue(*pool);
  queue.Post(lane, 1, [] { return Error(ErrorKind::kStorage, "first"); });
  queue.Post(lane, 1, [&] {
    has_run = true;
    return Status::OK();
  });
  EXPECT_TRUE(Fails(queue.Drain(), ErrorKind::kStorage, "first"));
  EXPECT_TRUE(Fails(queue.WaitUntilHolding(0), ErrorKind::kStorage, "first"));
  EXPECT_FALSE(has_run);
}

TEST(InterruptScope, ReachesATaskThatTheCallerWaitsForAndEndsWithTheScope) {
  const auto pool = Ok(WorkerPool::Make(2));
  WorkQueue::Lane lane;
  WorkQueue queue(*pool);
  queue.Post(lane, 1, [] { return SleepInterruptibly(/*millis=*/60'000); });
  {
    int check_count = 0;
    InterruptScope scope([&] {
      EXPECT_EQ(++check_count, 1);
      return Status::Cancelled("stop");
    });
    EXPECT_TRUE(Fails(queue.Drain(), ErrorKind::kInterrupted, "interrupted"));
    EXPECT_TRUE(Fails(scope.Check(), ErrorKind::kInterrupted, "stop"));
  }
  Ok(pool->ParallelFor(2, [](size_t) { return SleepInterruptibly(/*millis=*/1); }));
}

}  // namespace
}  // namespace headrace::testing
