#include "catalog/hive/table_lock.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/ids.h"
#include "base/interrupts.h"
#include "base/text.h"

namespace headrace::hive {
namespace {

// An agent is "headrace <expiry in milliseconds> <UUID>".
constexpr std::string_view kAgentName = "headrace";

// Nothing for a lock that is not one of Headrace's.
std::optional<int64_t> ExpiryMillisOf(const ListedLock& lock) {
  const std::vector<std::string> words = SplitText(lock.agent, ' ');
  if (words.size() != 3 || words[0] != kAgentName) return std::nullopt;
  return ParseNumber<int64_t>(words[1]);
}

class TableLock final : public HeldLock {
 public:
  TableLock(const Metastore& metastore, Identifier table, int64_t expiry_millis,
            BeforeEviction before_eviction)
      : metastore_(&metastore),
        table_(std::move(table)),
        before_eviction_(std::move(before_eviction)),
        agent_(Format("{} {} {}", kAgentName, expiry_millis, RandomUuid())),
        heartbeat_millis_(std::clamp<int64_t>(expiry_millis / 10, 1, 30'000)) {}
  TableLock(const TableLock&) = delete;
  TableLock& operator=(const TableLock&) = delete;

  ~TableLock() override {
    heartbeats_ = {};
    ARROW_WARN_NOT_OK(CatchExceptions([&] { return Release(); }),
                      "Headrace left a lock in the Hive metastore to expire");
  }

  Status Acquire(const LockOptions& options) {
    ARROW_ASSIGN_OR_RAISE(LockState state, Request());
    id_ = state.id;
    // Most waits are over before the first look for a holder that has died.
    int64_t next_look_millis = 1000;
    for (bool is_late = false; !state.is_acquired;) {
      if (is_late) return GiveUp();
      const int64_t waited_millis = ElapsedMillis();
      is_late = waited_millis >= options.acquire_timeout_millis;
      if (may_have_strays_ || is_late || waited_millis >= next_look_millis) {
        ARROW_RETURN_NOT_OK(ReleaseAbandoned());
        next_look_millis = waited_millis + std::min(waited_millis, heartbeat_millis_);
      }
      // Those behind us wait too while our turn goes unnoticed, so that time is kept to a fraction.
      ARROW_RETURN_NOT_OK(SleepInterruptibly(
          std::min({5 + (waited_millis / 8), options.check_max_sleep_millis, heartbeat_millis_})));
      ARROW_ASSIGN_OR_RAISE(state, metastore_->CheckLock(state.id));
    }
    heartbeats_ = std::jthread([this](const std::stop_token& stop) { SendHeartbeats(stop); });
    return Status::OK();
  }

 private:
  int64_t ElapsedMillis() const {
    const auto elapsed = std::chrono::steady_clock::now() - start_;
    return std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count();
  }

  Result<LockState> Request() {
    constexpr int kMostRequests = 3;
    for (int count = 1;; ++count) {
      Result<LockState> state = metastore_->RequestLock(table_, agent_);
      if (state.ok() || KindOf(state.status()) != ErrorKind::kCommitUnknown) return state;
      may_have_strays_ = true;
      // Whatever has become of the request, nothing is committed.
      if (count == kMostRequests) return MakeError(ErrorKind::kStorage, state.status().message());
      ARROW_RETURN_NOT_OK(ReleaseAbandoned());
    }
  }

  // Releases our own requests whose replies were lost, and those of other processes that have died.
  Status ReleaseAbandoned() {
    ARROW_ASSIGN_OR_RAISE(const std::vector<ListedLock> locks, metastore_->LocksOn(table_));
    // Our clock may differ from the metastore's, which has stamped our request when we last asked.
    const auto ours = std::ranges::find(locks, id_, &ListedLock::id);
    for (const ListedLock& lock : locks) {
      if (lock.id == id_) continue;
      const bool has_expired = ours != locks.end() && HasExpired(lock, ours->last_heartbeat_millis);
      if (has_expired && lock.is_acquired)
        ARROW_RETURN_NOT_OK(before_eviction_([&] { return IsListed(lock.id); }));
      if (has_expired || lock.agent == agent_) ARROW_RETURN_NOT_OK(metastore_->Unlock(lock.id));
    }
    return Status::OK();
  }

  Result<bool> IsListed(int64_t id) const {
    ARROW_ASSIGN_OR_RAISE(const std::vector<ListedLock> locks, metastore_->LocksOn(table_));
    return std::ranges::count(locks, id, &ListedLock::id) > 0;
  }

  bool HasExpired(const ListedLock& lock, int64_t now_millis) {
    if (lock.is_in_transaction || lock.last_heartbeat_millis <= 0) return false;
    const std::optional<int64_t> stated_millis = ExpiryMillisOf(lock);
    const int64_t expiry_millis = stated_millis ? *stated_millis : MetastoresExpiryMillis();
    return expiry_millis > 0 && now_millis - lock.last_heartbeat_millis >= expiry_millis;
  }

  // 0 if it is not known.
  int64_t MetastoresExpiryMillis() {
    if (!metastores_expiry_millis_) {
      const Result<int64_t> millis = metastore_->LockExpiryMillis();
      ARROW_WARN_NOT_OK(millis.status(), "Headrace cannot tell whether a lock has expired");
      metastores_expiry_millis_ = millis.ValueOr(0);
    }
    return *metastores_expiry_millis_;
  }

  Status GiveUp() const {
    std::string holder;
    for (const ListedLock& lock : metastore_->LocksOn(table_).ValueOr(std::vector<ListedLock>())) {
      if (lock.is_acquired) holder = Format("; {} holds lock {}", Quote(lock.owner), lock.id);
    }
    // After a kCommitConflict, an edit or a compaction would start again and wait once more.
    return Error(ErrorKind::kStorage, "'lock-acquire-timeout' has passed{}", holder);
  }

  // A heartbeat that fails is followed by the next, which may yet be in time.
  void SendHeartbeats(const std::stop_token& stop) const {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    const std::chrono::milliseconds interval(heartbeat_millis_);
    while (!sleeper.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
      ARROW_WARN_NOT_OK(CatchExceptions([&] { return metastore_->Heartbeat(*id_); }),
                        "Headrace could not renew its lock");
    }
  }

  Status Release() {
    if (id_) ARROW_RETURN_NOT_OK(metastore_->Unlock(*id_));
    return may_have_strays_ ? ReleaseAbandoned() : Status::OK();
  }

  const Metastore* metastore_;
  Identifier table_;
  BeforeEviction before_eviction_;
  std::string agent_;
  int64_t heartbeat_millis_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<int64_t> id_;
  // A request that has failed may be in the queue nonetheless, or may yet get there.
  bool may_have_strays_ = false;
  std::optional<int64_t> metastores_expiry_millis_;
  std::jthread heartbeats_;
};

}  // namespace

Result<std::unique_ptr<HeldLock>> LockTable(const Metastore& metastore, const Identifier& table,
                                            const LockOptions& options, int64_t expiry_millis,
                                            BeforeEviction before_eviction) {
  auto lock =
      std::make_unique<TableLock>(metastore, table, expiry_millis, std::move(before_eviction));
  ARROW_RETURN_NOT_OK(Annotate(lock->Acquire(options),
                               Format("cannot lock the table {}.{}", table.database, table.table)));
  return lock;
}

}  // namespace headrace::hive
