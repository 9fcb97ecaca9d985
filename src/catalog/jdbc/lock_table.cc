#include "catalog/jdbc/lock_table.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <limits>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/ids.h"
#include "base/interrupts.h"
#include "base/process_local.h"
#include "base/text.h"

namespace headrace {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::string_view kLocks = "paimon_distributed_locks";
constexpr std::string_view kReceiptPrefix = "headrace-";
// No two clocks in the world differ by more.
constexpr int64_t kZoneSpreadSeconds = int64_t{26} * 60 * 60;

// SQL for times, in seconds, and for the value that a new row is given.
struct LockTimes {
  std::string acquired;
  std::string now;
  std::string new_value = "CURRENT_TIMESTAMP";
};

LockTimes LockTimesIn(SqlDialect dialect) {
  if (dialect == SqlDialect::kMysql)
    return {"FLOOR(UNIX_TIMESTAMP(acquired_at))", "UNIX_TIMESTAMP()"};
  if (dialect == SqlDialect::kSqlite)
    return {"strftime('%s', acquired_at)", "strftime('%s', 'now')"};
  // We write this machine's wall clock, as a JVM beside us does.
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  ::localtime_r(&now, &local);
  const std::string wall_clock =
      Format("(CURRENT_TIMESTAMP AT TIME ZONE 'UTC' + INTERVAL '{} seconds')", local.tm_gmtoff);
  const auto seconds_of = [](std::string_view time) {
    return Format("CAST(FLOOR(EXTRACT(EPOCH FROM {})) AS BIGINT)", time);
  };
  return {seconds_of("acquired_at"), seconds_of(wall_clock), wall_clock};
}

// The least that a row's age can be, if it was written in an unknown zone. Zones differ by whole
// quarters of an hour. What looks like the last minute of one may be a clock that was set back.
int64_t LeastAgeInAnyZone(int64_t apparent_seconds) {
  constexpr int64_t kQuarter = int64_t{15} * 60;
  const int64_t remainder = ((apparent_seconds % kQuarter) + kQuarter) % kQuarter;
  return std::max(remainder < kQuarter - 60 ? remainder : 0, apparent_seconds - kZoneSpreadSeconds);
}

// One attempt of ours to hold a lock.
struct Claim {
  std::string lock_id;
  int64_t lease_seconds;
  std::string receipt_id = std::string(kReceiptPrefix) + RandomUuid();
  SqlRow pinner = {};  // The process id and start of the transaction that has pinned the row.

  SqlStatement Insert(const LockTimes& times) const {
    return {Format("INSERT INTO {0} (lock_id, acquired_at, expire_time_seconds) "
                   "VALUES (?, {1}, {2}), (?, {1}, {2})",
                   kLocks, times.new_value, lease_seconds),
            {lock_id, receipt_id}};
  }

  // Deletes two rows if the lock is still ours. MySQL reads the table that it deletes from only
  // through a derived table.
  SqlStatement Delete() const {
    return {Format("DELETE FROM {0} WHERE lock_id IN (?, ?) AND acquired_at = (SELECT taken FROM "
                   "(SELECT MAX(acquired_at) AS taken FROM {0} WHERE lock_id = ? "
                   "AND expire_time_seconds > 0) AS receipt)",
                   kLocks),
            {lock_id, receipt_id, receipt_id}};
  }

  // A server that has not noticed the loss of a connection keeps its transaction open, and would
  // make the delete wait for the whole lease. So that transaction is ended first, if we may.
  SqlReply Release(const SqlDatabase& database) const {
    if (!pinner.empty()) {
      database.Run(
          {"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = ? AND "
           "CAST(EXTRACT(EPOCH FROM xact_start) AS TEXT) = ?",
           pinner});
    }
    return database.Run(Delete());
  }

  // Whether the insert has happened, after its answer was lost. It may still be on its way, so a
  // void receipt, of no seconds, is put in its place first. That makes it fail if it comes later.
  Result<bool> Settle(const SqlDatabase& database) const {
    const SqlReply voided =
        database.Run({Format("INSERT INTO {} (lock_id, expire_time_seconds) VALUES (?, 0)", kLocks),
                      {receipt_id}});
    if (voided.outcome == SqlOutcome::kDone) return false;
    if (voided.outcome != SqlOutcome::kDuplicateKey) return StatusOf(voided);
    ARROW_ASSIGN_OR_RAISE(
        const auto held,
        database.Query({Format("SELECT 1 FROM {0} mine JOIN {0} held ON held.acquired_at = "
                               "mine.acquired_at WHERE mine.lock_id = ? AND held.lock_id = ? "
                               "AND mine.expire_time_seconds > 0",
                               kLocks),
                        {receipt_id, lock_id}}));
    return !held.empty();
  }
};

// The claims that an outage kept this process from releasing. It does so when it next waits for the
// same lock, rather than wait for its own row to expire.
class AbandonedClaims {
 public:
  void Add(const Claim& claim) {
    const std::scoped_lock lock(mutex_);
    by_lock_id_.emplace(claim.lock_id, claim);
  }

  // Returns whether any row has gone. Another database may have a lock of the same id, so a claim
  // is kept until its rows are found.
  Result<bool> Release(const SqlDatabase& database, const std::string& lock_id) {
    for (const Claim& claim : ClaimsOn(lock_id)) {
      const SqlReply reply = claim.Release(database);
      ARROW_RETURN_NOT_OK(StatusOf(reply));
      if (reply.changed_row_count == 0) continue;
      const std::scoped_lock lock(mutex_);
      std::erase_if(by_lock_id_,
                    [&](const auto& entry) { return entry.second.receipt_id == claim.receipt_id; });
      return true;
    }
    return false;
  }

 private:
  std::vector<Claim> ClaimsOn(const std::string& lock_id) {
    const std::scoped_lock lock(mutex_);
    std::vector<Claim> claims;
    for (auto [entry, end] = by_lock_id_.equal_range(lock_id); entry != end; ++entry)
      claims.push_back(entry->second);
    return claims;
  }

  std::mutex mutex_;
  std::multimap<std::string, Claim> by_lock_id_;
};

class RowLock final : public HeldLock {
 public:
  RowLock(std::shared_ptr<const SqlDatabase> database, Claim claim)
      : database_(std::move(database)), claim_(std::move(claim)) {}
  RowLock(const RowLock&) = delete;
  RowLock& operator=(const RowLock&) = delete;

  ~RowLock() override {
    ARROW_WARN_NOT_OK(CatchExceptions([&] { return Release(); }),
                      "Headrace left a lock of the catalog to expire");
  }

  bool IsRunningOut() const override {
    return 2 * (SteadyClock::now() - taken_at_) >
           std::chrono::duration<double>(claim_.lease_seconds);
  }

  // Starts the release in a transaction, which keeps others from the row until it commits. If the
  // connection breaks, the row is still there. The server ends the transaction with the lease.
  // Returns whether the lock is still ours.
  Result<bool> Pin() {
    constexpr int64_t kMaxMillis = std::numeric_limits<int32_t>::max();
    const SqlStatement limit{
        "SELECT pg_backend_pid(), EXTRACT(EPOCH FROM CURRENT_TIMESTAMP) FROM "
        "set_config('idle_in_transaction_session_timeout', ?, true)",
        {std::to_string(std::min(claim_.lease_seconds * 1000, kMaxMillis))}};
    std::unique_ptr<SqlConnection> connection = database_->Borrow().ValueOr(nullptr);
    if (!connection) return false;
    SqlReply reply;
    for (const SqlStatement& statement : {SqlStatement{"BEGIN"}, limit, claim_.Delete()}) {
      reply = connection->Run(statement);
      if (reply.outcome == SqlOutcome::kRefused) return StatusOf(reply);
      if (reply.outcome != SqlOutcome::kDone) return false;
      if (!reply.rows.empty()) claim_.pinner = reply.rows.front();
    }
    if (reply.changed_row_count == 2) pin_ = std::move(connection);
    return pin_ != nullptr;
  }

 private:
  Status Release() {
    if (pin_ && pin_->Run({"COMMIT"}).outcome == SqlOutcome::kDone) {
      database_->GiveBack(std::move(pin_));
      return Status::OK();
    }
    pin_.reset();
    Status released = StatusOf(claim_.Release(*database_));
    if (!released.ok()) ProcessLocal<AbandonedClaims>().Add(claim_);
    return released;
  }

  std::shared_ptr<const SqlDatabase> database_;
  Claim claim_;
  SteadyClock::time_point taken_at_ = SteadyClock::now();
  std::unique_ptr<SqlConnection> pin_;
};

class LockWaiter {
 public:
  LockWaiter(std::shared_ptr<const SqlDatabase> database, std::string id,
             const LockOptions& options, BeforeEviction before_eviction)
      : database_(std::move(database)),
        id_(std::move(id)),
        options_(options),
        before_eviction_(std::move(before_eviction)),
        times_(LockTimesIn(database_->dialect())) {}

  Result<std::unique_ptr<HeldLock>> Wait() {
    constexpr int64_t kLongestSleepMillis = 200;
    const int64_t longest_millis = std::min(options_.check_max_sleep_millis, kLongestSleepMillis);
    const auto start = SteadyClock::now();
    for (int64_t sleep_millis = 1;; sleep_millis = std::min(sleep_millis * 2, longest_millis)) {
      ARROW_ASSIGN_OR_RAISE(const bool is_free, Look());
      ARROW_ASSIGN_OR_RAISE(std::unique_ptr<HeldLock> lock, is_free ? TryToTake() : nullptr);
      if (lock) return lock;
      // The lock of a holder that died as we came expires just after our time is up.
      const int64_t grace_millis = is_free || SecondsLeft() <= 2 ? 3000 : 0;
      const auto waited = std::chrono::floor<std::chrono::milliseconds>(SteadyClock::now() - start);
      if (waited.count() - grace_millis > options_.acquire_timeout_millis) return TimedOut();
      ARROW_RETURN_NOT_OK(SleepInterruptibly(sleep_millis));
    }
  }

 private:
  // Another's row, as we have seen it.
  struct Holder {
    int64_t acquired_seconds = 0;
    int64_t lease_seconds = 0;
    int64_t least_age_seconds = 0;
    SteadyClock::time_point first_seen;
  };

  bool is_postgresql() const { return database_->dialect() == SqlDialect::kPostgresql; }

  int64_t SecondsLeft() const {
    const auto watched =
        std::chrono::floor<std::chrono::seconds>(SteadyClock::now() - holder_.first_seen);
    return holder_.lease_seconds - std::max<int64_t>(holder_.least_age_seconds, watched.count());
  }

  // Returns whether the lock may be free, once any row that is expired or abandoned is deleted.
  Result<bool> Look() {
    ARROW_ASSIGN_OR_RAISE(
        const std::vector<SqlRow> rows,
        database_->Query({Format("SELECT {}, {}, expire_time_seconds FROM {} WHERE lock_id = ?",
                                 times_.acquired, times_.now, kLocks),
                          {id_}}));
    if (rows.empty()) return true;
    const auto acquired = ParseNumber<int64_t>(rows.front().at(0));
    const auto now = ParseNumber<int64_t>(rows.front().at(1));
    const auto lease = ParseNumber<int64_t>(rows.front().at(2));
    if (!acquired || !now || !lease) {
      return Error(ErrorKind::kStorage, "the row {} of {} has no proper time; delete it",
                   Quote(id_), kLocks);
    }
    if (holder_.acquired_seconds != *acquired) {
      holder_ = {.acquired_seconds = *acquired, .first_seen = SteadyClock::now()};
    }
    ARROW_ASSIGN_OR_RAISE(const bool was_ours,
                          ProcessLocal<AbandonedClaims>().Release(*database_, id_));
    if (was_ours) return true;
    holder_.lease_seconds = std::max<int64_t>(*lease, 0);
    holder_.least_age_seconds =
        is_postgresql() ? LeastAgeInAnyZone(*now - *acquired) : *now - *acquired;
    if (SecondsLeft() >= 0) return false;
    ARROW_RETURN_NOT_OK(before_eviction_([this] { return HasSameHolder(); }));
    ARROW_RETURN_NOT_OK(DeleteExpiredRows());
    return true;
  }

  SqlStatement OnHoldersRow(std::string_view action) const {
    return {Format("{} FROM {} WHERE lock_id = ? AND CAST({} AS DECIMAL) = {}", action, kLocks,
                   times_.acquired, holder_.acquired_seconds),
            {id_}};
  }

  Result<bool> HasSameHolder() const {
    ARROW_ASSIGN_OR_RAISE(const auto rows, database_->Query(OnHoldersRow("SELECT 1")));
    return !rows.empty();
  }

  // Deletes the holder's row, unless another has taken its place, and the receipts that dead
  // holders have left. An id with a dot in it is a lock's.
  Status DeleteExpiredRows() const {
    ARROW_RETURN_NOT_OK(database_->Execute(OnHoldersRow("DELETE")));
    return database_->Execute(
        {Format("DELETE FROM {} WHERE lock_id LIKE '{}%' AND lock_id NOT LIKE '%.%' "
                "AND {} - {} - {} > expire_time_seconds",
                kLocks, kReceiptPrefix, times_.now, times_.acquired, kZoneSpreadSeconds)});
  }

  // Null if another came first.
  Result<std::unique_ptr<HeldLock>> TryToTake() {
    Claim claim{id_, SecondsRoundedUp(options_.acquire_timeout_millis)};
    const SqlReply reply = database_->RunAtMostOnce(claim.Insert(times_));
    if (reply.outcome == SqlOutcome::kDuplicateKey) return nullptr;
    if (reply.outcome == SqlOutcome::kUnknown) {
      const Result<bool> is_ours = claim.Settle(*database_);
      if (!is_ours.ok()) ProcessLocal<AbandonedClaims>().Add(claim);
      ARROW_RETURN_NOT_OK(is_ours);
      if (!*is_ours) return nullptr;
    } else {
      ARROW_RETURN_NOT_OK(Annotate(StatusOf(reply), "taking the lock " + Quote(id_)));
    }
    auto lock = std::make_unique<RowLock>(database_, std::move(claim));
    ARROW_ASSIGN_OR_RAISE(const bool is_held, is_postgresql() ? lock->Pin() : true);
    return is_held ? std::move(lock) : nullptr;
  }

  // It is no kCommitConflict, after which an edit would start again and wait once more.
  Status TimedOut() const {
    return Error(ErrorKind::kStorage,
                 "others held the catalog's lock {} for all of 'lock-acquire-timeout'; if its "
                 "holder has died, wait until it expires, or delete its row in {}",
                 Quote(id_), kLocks);
  }

  std::shared_ptr<const SqlDatabase> database_;
  std::string id_;
  LockOptions options_;
  BeforeEviction before_eviction_;
  LockTimes times_;
  Holder holder_;
};

}  // namespace

Status CreateLockTable(const SqlDatabase& database, int32_t max_id_length) {
  return database.CreateTableIfMissing(
      kLocks, Format("lock_id VARCHAR({}) NOT NULL, "
                     "acquired_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL, "
                     "expire_time_seconds BIGINT DEFAULT 0 NOT NULL, PRIMARY KEY (lock_id)",
                     max_id_length));
}

Result<std::unique_ptr<HeldLock>> AcquireRowLock(std::shared_ptr<const SqlDatabase> database,
                                                 const std::string& id, const LockOptions& options,
                                                 BeforeEviction before_eviction) {
  return LockWaiter(std::move(database), id, options, std::move(before_eviction)).Wait();
}

}  // namespace headrace
