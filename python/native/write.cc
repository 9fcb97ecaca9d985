#include <utility>

#include <arrow/array/array_primitive.h>
#include <headrace/stream.h>
#include <headrace/transaction.h>
#include <headrace/write.h>

#include "native/arrow_bridge.h"
#include "native/commit.h"
#include "native/errors.h"
#include "native/guarded.h"
#include "native/values.h"

namespace headrace::python {
namespace {

TableWrite& WriterOf(TableWrite& writer) { return writer; }
TableWrite& WriterOf(Transaction& transaction) { return transaction.writer(); }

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
               TableWrite& writer = WriterOf(object);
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

template <typename T>
nb::class_<T> BindBuilder(nb::module_& module, const char* name) {
  return nb::class_<T>(module, name)
      .def("with_write_type",
           [](T self, std::vector<std::string> columns) {
             return T(self.WithWriteType(std::move(columns)));
           })
      .def("with_blob_consumer",
           [](T self, nb::callable tell) {
             return T(self.WithBlobConsumer(ImportConsumer(std::move(tell))));
           })
      .def("new_write",
           [](const T& self) { return Guard(Unlocked([&] { return self.NewWrite(); })); })
      .def("new_update", [](const T& self) { return Unwrap(self.NewUpdate()); })
      .def("new_commit", [](const T& self) {
        return Guard(Watched(Unlocked([&] { return self.NewCommit(); })));
      });
}

void BindShards(nb::module_& module) {
  nb::class_<Guarded<ShardFinder>>(module, "ShardFinder")
      .def("shards_of", [](Guarded<ShardFinder>& self, nb::handle source) {
        const auto batches = Unwrap(ImportStream(source)->ToRecordBatches());
        const auto shards = self.Use([&](ShardFinder& finder) { return finder.ShardsOf(batches); });
        return nb::bytes(shards->raw_values(), shards->length() * sizeof(int32_t));
      });
}

template <typename Writer>
void PrepareInto(Guarded<Writer>& self, nb::list prepared) {
  self.Use([](Writer& writer) { return writer.PrepareCommit(); },
           [&](const auto& messages) { prepared.append(*messages); });
}

}  // namespace

void BindWrite(nb::module_& module) {
  BindShards(module);

  BindWriter<BatchTableWrite>(module, "Writer").def("prepare_into", PrepareInto<BatchTableWrite>);
  BindWriter<StreamTableWrite>(module, "StreamWriter")
      .def("prepare_into", PrepareInto<StreamTableWrite>);

  BindWriter<Transaction>(module, "Transaction").def("commit", [](Guarded<Transaction>& self) {
    return self.Use([](Transaction& transaction) { return transaction.Commit(); });
  });

  // Each "with" makes a copy, so that other writers of a builder are not changed.
  BindBuilder<StreamWriteBuilder>(module, "StreamWriteBuilder")
      .def_prop_ro("commit_user", &StreamWriteBuilder::commit_user)
      .def("with_commit_user", [](StreamWriteBuilder self, std::string user) {
        return StreamWriteBuilder(self.WithCommitUser(std::move(user)));
      });

  nb::enum_<ShardingNeed>(module, "ShardingNeed")
      .value("NONE", ShardingNeed::kNone)
      .value("FOR_FEWER_FILES", ShardingNeed::kForFewerFiles)
      .value("REQUIRED", ShardingNeed::kRequired);

  nb::enum_<Postponement>(module, "Postponement")
      .value("ALWAYS", Postponement::kAlways)
      .value("AS_CONFIGURED", Postponement::kAsConfigured)
      .value("NEVER", Postponement::kNever);

  BindBuilder<BatchWriteBuilder>(module, "WriteBuilder")
      .def("with_postponement",
           [](BatchWriteBuilder self, Postponement postponement) {
             return BatchWriteBuilder(self.WithPostponement(postponement));
           })
      .def("overwrite",
           [](BatchWriteBuilder& self, const nb::dict& partition) {
             self.Overwrite(ToPartitionSpec(partition));
           })
      .def("sharding_need", &BatchWriteBuilder::sharding_need)
      .def("new_driver_commit",
           [](const BatchWriteBuilder& self) {
             return Guard(Watched(Unlocked([&] { return self.NewDriverCommit(); })));
           })
      .def("plan_shards",
           [](const BatchWriteBuilder& self, int32_t max_count) {
             const Sharding sharding = Unlocked([&] { return self.PlanShards(max_count); });
             return nb::make_tuple(sharding.count, sharding.snapshot_id);
           })
      .def("new_shard_finder",
           [](const BatchWriteBuilder& self, int32_t count, int64_t snapshot_id) {
             return Guard(Unlocked([&] { return self.NewShardFinder({count, snapshot_id}); }));
           })
      .def(
          "new_shard_write",
          [](const BatchWriteBuilder& self, int32_t count, int64_t snapshot_id, int32_t shard) {
            return Guard(Unlocked([&] { return self.NewShardWrite({count, snapshot_id}, shard); }));
          })
      .def("new_transaction", [](const BatchWriteBuilder& self) {
        return Guard(Unlocked([&] { return Transaction::Begin(self); }));
      });
}

}  // namespace headrace::python
