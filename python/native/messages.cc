#include <headrace/table.h>
#include <headrace/transaction.h>

#include "native/commit.h"
#include "native/errors.h"
#include "native/values.h"

namespace headrace::python {

void BindMessages(nb::module_& module) {
  nb::class_<ColumnStats>(module, "ColumnStats")
      .def_prop_ro("min", [](const ColumnStats& self) { return ToPython(self.min); })
      .def_prop_ro("max", [](const ColumnStats& self) { return ToPython(self.max); })
      .def_ro("null_count", &ColumnStats::null_count);

  nb::class_<DataFile>(module, "DataFile")
      .def_ro("file_name", &DataFile::file_name)
      .def_ro("file_size", &DataFile::size_bytes)
      .def_ro("row_count", &DataFile::row_count)
      .def_ro("min_sequence_number", &DataFile::min_sequence_number)
      .def_ro("max_sequence_number", &DataFile::max_sequence_number)
      .def_ro("schema_id", &DataFile::schema_id)
      .def_ro("level", &DataFile::level)
      .def_ro("stats", &DataFile::stats)
      .def_ro("write_columns", &DataFile::write_columns)
      .def_ro("first_row_id", &DataFile::first_row_id)
      .def_ro("extra_files", &DataFile::extra_files)
      .def_ro("external_path", &DataFile::external_path);

  nb::class_<CommitMessage>(module, "CommitMessage")
      .def_prop_ro("partition",
                   [](const CommitMessage& self) { return ToPython(self.partition()); })
      .def_prop_ro("bucket", &CommitMessage::bucket)
      .def_prop_ro("total_buckets", &CommitMessage::total_buckets)
      .def_prop_ro("new_files", &CommitMessage::new_files)
      .def_prop_ro("is_empty", &CommitMessage::is_empty)
      .def_prop_ro("removed_files", &CommitMessage::removed_files)
      .def("serialize", [](const CommitMessage& self) { return ToBytes(self.Serialize()); })
      .def_static("deserialize",
                  [](const Table& table, const nb::bytes& data) {
                    return Unlocked([&, bytes = ViewOf(data)] {
                      return CommitMessage::Deserialize(table, bytes);
                    });
                  })
      .def("to_java_bytes",
           [](const CommitMessage& self, int32_t version) {
             return ToBytes(Unwrap(self.ToJavaBytes(version)));
           })
      .def_static("from_java_bytes", [](const Table& table, int32_t version, const nb::bytes& data,
                                        std::optional<int64_t> base_snapshot_id) {
        return Unlocked([&, bytes = ViewOf(data)] {
          return CommitMessage::FromJavaBytes(table, version, bytes, base_snapshot_id);
        });
      });

  nb::class_<CommitSummary>(module, "CommitSummary")
      .def_static("of", &CommitSummary::Of)
      .def_ro("snapshot_id", &CommitSummary::snapshot_id)
      .def_ro("row_count", &CommitSummary::row_count)
      .def_ro("hidden_count", &CommitSummary::hidden_count)
      .def_ro("file_count", &CommitSummary::file_count)
      .def_ro("size_bytes", &CommitSummary::size_bytes)
      .def_prop_ro(
          "replaced_partitions",
          [](const CommitSummary& self) { return ReplacementTuples(self.replaced_partitions); })
      .def_ro("rejected_count", &CommitSummary::rejected_count);
}

}  // namespace headrace::python
