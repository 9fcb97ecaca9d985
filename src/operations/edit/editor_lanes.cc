#include "operations/edit/editor_lanes.h"

#include <algorithm>
#include <atomic>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/worker_pool.h"
#include "columns/data_size.h"

namespace headrace {
namespace {

// Where one thread is in its work.
struct Lane {
  size_t task = 0;
  std::unique_ptr<Editor> editor;  // Null between two tasks.
  ScannedRows scanned;
  Matches matches;
  size_t next_match = 0;
  arrow::RecordBatchVector routed;
};

class EditorLanes {
 public:
  EditorLanes(const EditContext& context, RowJudge& judge, const std::vector<OpenEditor>& editors,
              KeyClaims& claims)
      : context_(&context),
        judge_(&judge),
        editors_(&editors),
        claims_(&claims),
        results_(editors.size()) {}

  Result<std::vector<EditedFiles>> Run(RowOutput& output) {
    WorkerPool& pool = *context_->table().environment.pool;
    std::vector<Lane> lanes(std::min<size_t>(
        judge_->needs_callers_thread() ? 1 : pool.thread_count(), editors_->size()));
    const auto is_busy = [](const Lane& lane) { return lane.editor != nullptr; };
    while (next_task_ < editors_->size() || std::ranges::any_of(lanes, is_busy)) {
      ARROW_RETURN_NOT_OK(pool.ParallelForIf(lanes.size() > 1, lanes.size(), [&](size_t i) {
        Status status = CatchExceptions([&] { return WorkForRound(lanes[i]); });
        if (!status.ok()) has_failed_ = true;
        return status;
      }));
      for (Lane& lane : lanes) {
        for (BatchPtr& rows : lane.routed)
          ARROW_RETURN_NOT_OK(output.WriteChanged(std::move(rows)));
        lane.routed.clear();
      }
    }
    return std::move(results_);
  }

 private:
  Status WorkForRound(Lane& lane) {
    const int thread_count = context_->table().environment.pool->thread_count();
    int64_t spare_bytes = context_->files.settings.budget.CompactionReadBytes(thread_count);
    while (spare_bytes > 0 && !has_failed_) {
      ARROW_RETURN_NOT_OK(Poll(context_->files.interrupt_check));
      if (!lane.editor) {
        lane.task = next_task_++;
        if (lane.task >= editors_->size()) break;
        ARROW_ASSIGN_OR_RAISE(lane.editor, (*editors_)[lane.task]());
      }
      const size_t routed_count = lane.routed.size();
      ARROW_RETURN_NOT_OK(lane.next_match < lane.matches.size() ? DecideSome(lane)
                                                                : ScanSome(lane));
      for (const BatchPtr& rows : std::span(lane.routed).subspan(routed_count))
        spare_bytes -= DataBytes(*rows, 0, rows->num_rows());
    }
    return Status::OK();
  }

  Status ScanSome(Lane& lane) {
    lane.scanned = {};
    lane.matches = {};
    lane.next_match = 0;
    ARROW_ASSIGN_OR_RAISE(lane.scanned, lane.editor->Next());
    if (lane.scanned.rows) return judge_->FindMatches(lane.scanned).Value(&lane.matches);
    return std::exchange(lane.editor, nullptr)->Finish().Value(&results_[lane.task]);
  }

  Status DecideSome(Lane& lane) {
    ARROW_ASSIGN_OR_RAISE(const RowFates fates,
                          judge_->DecideSome(lane.scanned, lane.matches,
                                             lane.editor->max_fate_count(), lane.next_match));
    if (context_->rules() != nullptr) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr touched, lane.scanned.At(fates.Touched()));
      claims_->Add(*touched);
    }
    return lane.editor->Apply(lane.scanned, fates, lane.routed);
  }

  const EditContext* context_;
  RowJudge* judge_;
  const std::vector<OpenEditor>* editors_;
  KeyClaims* claims_;
  std::vector<EditedFiles> results_;
  std::atomic<size_t> next_task_ = 0;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

Result<std::vector<EditedFiles>> RunEditors(const EditContext& context, RowJudge& judge,
                                            const std::vector<OpenEditor>& editors,
                                            KeyClaims& claims, RowOutput& output) {
  return EditorLanes(context, judge, editors, claims).Run(output);
}

}  // namespace headrace
