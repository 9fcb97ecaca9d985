#include "io/pending_syncs.h"

#include <atomic>
#include <latch>

#include "io/forwarding_storage.h"
#include "support/tables.h"
#include "support/watched_storage.h"

namespace headrace::testing {
namespace {

class HookedSyncs final : public ForwardingStorage {
 public:
  explicit HookedSyncs(std::function<Status(const std::string&)> hook) : hook_(std::move(hook)) {}
  Status SyncDirectory(const std::string& path) override { return hook_(path); }

 private:
  Result<std::shared_ptr<Storage>> StorageOf(const std::string& path) const override {
    return WatchedStorage::Fault(path);
  }

  std::function<Status(const std::string&)> hook_;
};

// The path is on no file system, so none can be found to be in memory.
Location PlaceWith(int thread_count, std::function<Status(const std::string&)> hook) {
  return {{.storage = std::make_shared<HookedSyncs>(std::move(hook)),
           .pool = Ok(WorkerPool::Shared(thread_count))},
          "/dev/null/table"};
}

TEST(PendingSyncsTest, SyncsRunSideBySide) {
  std::latch all_begun(4);
  PendingSyncs syncs(PlaceWith(2, [&](const std::string&) {
    all_begun.arrive_and_wait();
    return Status::OK();
  }));
  for (int i = 0; i < 4; ++i) Ok(syncs.SyncDirectory("/a"));
  Ok(syncs.Wait());
  EXPECT_TRUE(all_begun.try_wait());
}

TEST(PendingSyncsTest, WaitReturnsWhenEachHasRunOnceAndAFailureIsFinal) {
  for (const int thread_count : {1, 2}) {
    std::atomic<int> count = 0;
    PendingSyncs syncs(PlaceWith(thread_count, [&](const std::string& path) {
      ++count;
      return path == "/bad" ? WatchedStorage::Fault(path) : Status::OK();
    }));
    for (int round = 1; round <= 20; ++round) {
      for (int i = 0; i < 50; ++i) Ok(syncs.SyncDirectory("/good"));
      ASSERT_GT(count, (50 * round) - 40);  // Few are pending at once, so few files are open.
      Ok(syncs.Wait());
      ASSERT_EQ(count, 50 * round);
    }
    Ok(syncs.SyncDirectory("/bad"));
    EXPECT_TRUE(Fails(syncs.Wait(), ErrorKind::kStorage, "/bad"));
    Ok(syncs.SyncDirectory("/good"));
    EXPECT_TRUE(Fails(syncs.Wait(), ErrorKind::kStorage, "/bad"));
  }
}

}  // namespace
}  // namespace headrace::testing
