#include <mutex>
#include <utility>

#include <headrace/load.h>
#include <headrace/transaction.h>
#include <headrace/write.h>

#include "native/arrow_bridge.h"
#include "native/errors.h"
#include "native/values.h"

namespace headrace::python {
namespace {

// The library's writers take one thread at a time, and without the GIL nothing else ensures that.
template <typename T>
class Guarded {
 public:
  explicit Guarded(T object) : object_(std::move(object)) {}
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;

  // A writer waits for its background work, in which a plugin may need the GIL.
  ~Guarded() {
    const nb::gil_scoped_release release;
    const T dropped = std::move(object_);
  }

  /// Returns what `body(object)` does, unwrapped.
  template <typename Body>
  auto Use(const Body& body) {
    return Unlocked([&] {
      const std::scoped_lock lock(mutex_);
      // Only this thread can be inside: from its own input stream, or from a signal handler.
      if (in_use_) {
        const nb::gil_scoped_acquire acquire;
        Raise(ErrorKind::kInvalidState, "the writer is in the middle of another call");
      }
      in_use_ = true;
      const auto leave = [](bool* in_use) { *in_use = false; };
      const std::unique_ptr<bool, decltype(leave)> guard(&in_use_, leave);
      return body(object_);
    });
  }

 private:
  std::recursive_mutex mutex_;
  bool in_use_ = false;
  T object_;
};

BatchTableWrite& WriterOf(BatchTableWrite& writer) { return writer; }
BatchTableWrite& WriterOf(Transaction& transaction) { return transaction.writer(); }

// The methods that a writer and a transaction share.
template <typename T>
nb::class_<Guarded<T>> BindWriter(nb::module_& module, const char* name) {
  return nb::class_<Guarded<T>>(module, name)
      .def("write_whole",
           [](Guarded<T>& self, nb::handle source, bool deletes) {
             const auto stream = ImportStream(source);
             const auto batches = Unwrap(stream->ToRecordBatches());
             self.Use([&](T& object) {
               // With no batches, the exhausted stream still has its schema checked.
               BatchTableWrite& writer = WriterOf(object);
               if (deletes)
                 return batches.empty() ? writer.Delete(*stream) : writer.Delete(batches);
               return batches.empty() ? writer.Write(*stream) : writer.Write(batches);
             });
           })
      .def("write_stream",
           [](Guarded<T>& self, nb::handle source, bool deletes) {
             const auto stream = ImportStream(source);
             self.Use([&](T& object) {
               return deletes ? WriterOf(object).Delete(*stream) : WriterOf(object).Write(*stream);
             });
           })
      .def("write_row",
           [](Guarded<T>& self, nb::handle row, int8_t kind) {
             Value value = ToValue(row);
             self.Use([&](T& object) {
               return WriterOf(object).WriteRow(std::move(value), static_cast<RowKind>(kind));
             });
           })
      .def("abort", [](Guarded<T>& self) {
        self.Use([](T& object) {
          object.Abort();
          return Status::OK();
        });
      });
}

void BindMessages(nb::module_& module) {
  nb::class_<ColumnStats>(module, "ColumnStats")
      .def_prop_ro("min", [](const ColumnStats& self) { return ToPython(self.min); })
      .def_prop_ro("max", [](const ColumnStats& self) { return ToPython(self.max); })
      .def_ro("null_count", &ColumnStats::null_count);

  nb::class_<DataFile>(module, "DataFile")
      .def_ro("file_name", &DataFile::file_name)
      .def_ro("file_size", &DataFile::file_size_bytes)
      .def_ro("row_count", &DataFile::row_count)
      .def_ro("min_sequence_number", &DataFile::min_sequence_number)
      .def_ro("max_sequence_number", &DataFile::max_sequence_number)
      .def_ro("schema_id", &DataFile::schema_id)
      .def_ro("level", &DataFile::level)
      .def_ro("stats", &DataFile::stats)
      .def_ro("write_columns", &DataFile::write_columns)
      .def_ro("first_row_id", &DataFile::first_row_id)
      .def_ro("extra_files", &DataFile::extra_files);

  nb::class_<CommitMessage>(module, "CommitMessage")
      .def_prop_ro("partition",
                   [](const CommitMessage& self) { return ToPython(self.partition()); })
      .def_prop_ro("bucket", &CommitMessage::bucket)
      .def_prop_ro("total_buckets", &CommitMessage::total_buckets)
      .def_prop_ro("new_files", &CommitMessage::new_files);

  nb::class_<CommitSummary>(module, "CommitSummary")
      .def_ro("snapshot_id", &CommitSummary::snapshot_id)
      .def_ro("row_count", &CommitSummary::row_count)
      .def_ro("file_count", &CommitSummary::file_count)
      .def_ro("size_bytes", &CommitSummary::size_bytes);
}

template <typename T>
std::unique_ptr<Guarded<T>> Guard(T object) {
  return std::make_unique<Guarded<T>>(std::move(object));
}

CommitSummary LoadStream(const std::string& location, nb::handle source,
                         std::vector<std::string> partition_keys,
                         std::vector<std::string> primary_keys, Options table_options,
                         bool overwrite, const nb::callable& warn,
                         std::vector<std::string> blob_columns) {
  const auto stream = ImportStream(source);
  const auto on_warning = [&](const std::string& warning) {
    const nb::gil_scoped_acquire acquire;
    warn(warning);
  };
  const LoadOptions options{std::move(partition_keys),
                            std::move(primary_keys),
                            std::move(table_options),
                            overwrite,
                            CheckSignals,
                            on_warning,
                            std::move(blob_columns)};
  return Unlocked([&] { return Load(location, *stream, options); });
}

}  // namespace

void BindWrite(nb::module_& module) {
  using Messages = std::vector<CommitMessage>;
  BindMessages(module);
  module.def("load", LoadStream);

  BindWriter<BatchTableWrite>(module, "Writer")
      .def("prepare_commit", [](Guarded<BatchTableWrite>& self) {
        return self.Use([](BatchTableWrite& writer) { return writer.PrepareCommit(); });
      });

  BindWriter<Transaction>(module, "Transaction").def("commit", [](Guarded<Transaction>& self) {
    return self.Use([](Transaction& transaction) { return transaction.Commit(); });
  });

  nb::class_<Guarded<BatchTableCommit>>(module, "Committer")
      .def("commit",
           [](Guarded<BatchTableCommit>& self, const Messages& messages) {
             self.Use([&](BatchTableCommit& commit) { return commit.Commit(messages); });
           })
      .def("abort", [](Guarded<BatchTableCommit>& self, const Messages& messages) {
        self.Use([&](BatchTableCommit& commit) { return commit.Abort(messages); });
      });

  // Each "with" makes a copy, so that other writers of a builder are not changed.
  nb::class_<BatchTableUpdate>(module, "Update")
      .def("with_update_type",
           [](BatchTableUpdate self, std::vector<std::string> columns) {
             return BatchTableUpdate(self.WithUpdateType(std::move(columns)));
           })
      .def("update_by_row_id", [](const BatchTableUpdate& self, nb::handle source) {
        const auto batches = Unwrap(ImportStream(source)->ToRecordBatches());
        return Unlocked([&] { return self.UpdateByRowId(batches); });
      });

  nb::class_<BatchWriteBuilder>(module, "WriteBuilder")
      .def("with_write_type",
           [](BatchWriteBuilder self, std::vector<std::string> columns) {
             return BatchWriteBuilder(self.WithWriteType(std::move(columns)));
           })
      .def("with_blob_consumer",
           [](BatchWriteBuilder self, nb::callable tell) {
             return BatchWriteBuilder(self.WithBlobConsumer(ImportConsumer(std::move(tell))));
           })
      .def("new_update", [](const BatchWriteBuilder& self) { return Unwrap(self.NewUpdate()); })
      .def("overwrite", [](BatchWriteBuilder& self) { self.Overwrite(); })
      .def("new_write",
           [](const BatchWriteBuilder& self) {
             return Guard(Unlocked([&] { return self.NewWrite(); }));
           })
      .def("new_commit",
           [](const BatchWriteBuilder& self) { return Guard(Unwrap(self.NewCommit())); })
      .def("new_transaction", [](const BatchWriteBuilder& self) {
        return Guard(Unlocked([&] { return Transaction::Begin(self); }));
      });
}

}  // namespace headrace::python
