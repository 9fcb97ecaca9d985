// However a key's records are flushed and compacted, a read must fold the row that it would fold
// from the records themselves.

#include <algorithm>
#include <random>

#include <arrow/api.h>

#include "base/format.h"
#include "columns/array_values.h"
#include "merge/sorted_records.h"
#include "options/table_options.h"
#include "support/tables.h"
#include "types/system_fields.h"

namespace headrace::testing {
namespace {

using Runs = arrow::RecordBatchVector;

class RandomHistory {
 public:
  explicit RandomHistory(uint64_t seed)
      : random_(seed),
        schema_(NewSchema()),
        rules_(Ok(MergeRules::Of(schema_, TableOptions::Parse(schema_)))) {
    fields_ = schema_.fields;
    fields_.insert(fields_.end(), {SequenceNumberField(), RowKindField()});
  }

  void Check() {
    for (int flush = 0; flush < 5; ++flush) {
      const BatchPtr records = NewRecords();
      unmerged_.push_back(Ok(WithEmptyDeletes(rules_, records)));
      AddLayers({records}, MergeScope::kWriteBuffer);
      if (OneIn(2)) Compact();
      ASSERT_EQ(RowsOf(runs_), RowsOf(unmerged_)) << Describe();
    }
  }

 private:
  bool OneIn(uint64_t count) { return random_() % count == 0; }
  int64_t Below(uint64_t limit) { return static_cast<int64_t>(random_() % limit); }

  Schema NewSchema() {
    const auto any_of = [&](const std::string& type) {
      return Type(OneIn(4) ? type + " NOT NULL" : type);
    };
    Schema schema = {{{"id", Type("INT NOT NULL")},
                      {"time", Type("INT")},
                      {"number", any_of("INT")},
                      {"text", any_of("STRING")},
                      {"list", any_of("ARRAY<INT>")},
                      {"factor", any_of("DECIMAL(38, 1)")}}};
    schema.primary_keys = {"id"};
    Options& options = schema.options;
    const bool aggregates = OneIn(2);
    const bool has_group = !aggregates && OneIn(2);
    options["merge-engine"] = aggregates ? "aggregation" : "partial-update";
    if (has_group)
      options["fields.time.sequence-group"] = OneIn(2) ? "number,text,list,factor" : "number";
    if (!has_group && OneIn(2)) options["sequence.field"] = "time";
    if (has_group && OneIn(2)) options["partial-update.remove-record-on-sequence-group"] = "time";
    if (!has_group && OneIn(2))
      options[options["merge-engine"] + ".remove-record-on-delete"] = "true";

    const auto aggregate = [&](const std::string& column, std::vector<std::string> functions) {
      if (!aggregates && (!has_group || OneIn(3) ||
                          options["fields.time.sequence-group"].find(column) == std::string::npos))
        return;
      functions.insert(functions.end(), {"last_value", "last_non_null_value", "first_value",
                                         "first_non_null_value"});
      options["fields." + column + ".aggregate-function"] = functions[Below(functions.size())];
      if (OneIn(3)) options["fields." + column + ".ignore-retract"] = "true";
    };
    aggregate("number", {"sum", "sum", "max"});
    aggregate("text", {"listagg", "min"});
    aggregate("list", {"collect", "collect"});
    aggregate("factor", {"product", "product"});
    return schema;
  }

  BatchPtr NewRecords() {
    std::vector<List> rows(1 + Below(4));
    const auto maybe = [&](int column, Value value) {
      return schema_.fields[column].type.nullable() && OneIn(4) ? Value() : std::move(value);
    };
    for (List& row : rows) {
      auto kind = static_cast<RowKind>(Below(4));
      // A writer drops such an UPDATE_BEFORE, whose values Java's fold could start from.
      const bool is_dropped = kind == RowKind::kUpdateBefore && rules_.removes_row_on_delete &&
                              rules_.engine == MergeEngine::kPartialUpdate;
      if (is_dropped || !rules_.CheckTakes(kind).ok()) kind = RowKind::kInsert;
      row = {Below(2),
             maybe(1, Below(6)),
             maybe(2, Below(100)),
             maybe(3, std::to_string(Below(100))),
             maybe(4, List{Value(Below(3))}),
             maybe(5, Decimal{arrow::Decimal128(7 + Below(8)), 1}),
             next_number_++,
             static_cast<int64_t>(kind)};
    }
    return BatchOf(fields_, rows);
  }

  SortedRecords Sort(const Runs& runs) const {
    static const std::shared_ptr<WorkerPool> kPool = Ok(WorkerPool::Make(1));
    return Ok(SortedRecords::Of(rules_, {runs}, *kPool));
  }

  void AddLayers(const Runs& runs, MergeScope scope) {
    Runs layers;
    Ok(Sort(runs).ForEachLayer(scope, [&](size_t /*layer*/, const BatchPtr& records) {
      layers.push_back(records);
      return Status::OK();
    }));
    runs_.insert(runs_.end(), layers.begin(), layers.end());
  }

  // A compaction takes the newest runs.
  void Compact() {
    if (runs_.empty()) return;
    const auto first = runs_.begin() + Below(runs_.size());
    const Runs taken(first, runs_.end());
    runs_.erase(first, runs_.end());
    AddLayers(taken, runs_.empty() ? MergeScope::kOldestRuns : MergeScope::kSomeRuns);
  }

  std::string Print(const arrow::RecordBatch& records, size_t column_count) const {
    std::string text;
    for (int64_t row = 0; row < records.num_rows(); ++row) {
      for (int i = 0; std::cmp_less(i, column_count); ++i)
        text += ValueAt(*records.column_data(i), row, fields_[i].type).ToString() + " ";
      text += "\n";
    }
    return text;
  }

  std::string RowsOf(const Runs& runs) const {
    std::string text;
    if (runs.empty()) return text;
    Ok(Sort(runs).ForEachMerged([&](const BatchPtr& records) {
      text += Print(*Ok(WithoutRetractions(records)), schema_.fields.size());
      return Status::OK();
    }));
    return text;
  }

  std::string Describe() const {
    std::string text;
    for (const auto& [key, value] : schema_.options) text += Format("{}={}\n", key, value);
    for (const Runs* runs : {&unmerged_, &runs_}) {
      text += runs == &runs_ ? "stored:\n" : "written:\n";
      for (const BatchPtr& run : *runs) text += Print(*run, fields_.size()) + "\n";
    }
    return text;
  }

  std::mt19937_64 random_;
  Schema schema_;
  MergeRules rules_;
  std::vector<DataField> fields_;
  int64_t next_number_ = 0;
  Runs unmerged_;
  Runs runs_;
};

TEST(Layers, FoldToTheRowOfTheRecordsThatTheyReplace) {
  for (uint64_t seed = 1; seed <= 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(Format("with the seed {}", seed));
    RandomHistory(seed).Check();
  }
}

}  // namespace
}  // namespace headrace::testing
