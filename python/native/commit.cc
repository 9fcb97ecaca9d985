#include "native/commit.h"

#include "native/guarded.h"
#include "native/values.h"

namespace headrace::python {
namespace {

using Messages = std::vector<CommitMessage>;

template <typename T, typename Body>
std::optional<Published> Publish(Guarded<Watched<T>>& self, const Body& body) {
  return self.Use(
      [&](Watched<T>& watched) { return watched.PublishedAs(body(watched.committer)); });
}

template <typename T>
nb::class_<Guarded<Watched<T>>> BindCommitter(nb::module_& module, const char* name) {
  return nb::class_<Guarded<Watched<T>>>(module, name)
      .def("abort", [](Guarded<Watched<T>>& self, const Messages& messages) {
        self.Use([&](Watched<T>& watched) { return watched.committer.Abort(messages); });
      });
}

}  // namespace

PartitionSpec ToPartitionSpec(const nb::dict& partition) {
  PartitionSpec spec;
  for (const auto& [key, value] : partition) spec[nb::cast<std::string>(key)] = ToValue(value);
  return spec;
}

nb::tuple PartitionTuple(const Partition& partition) {
  nb::dict values;
  for (const auto& [key, value] : partition.values) values[nb::cast(key)] = ToPython(value);
  return nb::make_tuple(partition.name, values, partition.row_count, partition.record_count,
                        partition.file_count, partition.size_bytes, partition.bucket_count,
                        partition.last_file_millis);
}

nb::list ReplacementTuples(const std::vector<ReplacedPartition>& replaced) {
  nb::list tuples;
  for (const auto& [before, new_row_count] : replaced)
    tuples.append(nb::make_tuple(PartitionTuple(before), new_row_count));
  return tuples;
}

void BindCommit(nb::module_& module) {
  using Batch = Guarded<Watched<BatchTableCommit>>;
  BindCommitter<BatchTableCommit>(module, "Committer")
      .def("commit",
           [](Batch& self, const Messages& messages) {
             return Publish(self, [&](auto& commit) { return commit.Commit(messages); });
           })
      .def("replaced_partitions",
           [](Batch& self) {
             return ReplacementTuples(
                 self.Use([](auto& watched) -> Result<std::vector<ReplacedPartition>> {
                   return watched.committer.replaced_partitions();
                 }));
           })
      .def("truncate_table",
           [](Batch& self) {
             return Publish(self, [](auto& commit) { return commit.TruncateTable(); });
           })
      .def("truncate_partitions", [](Batch& self, const std::vector<nb::dict>& partitions) {
        std::vector<PartitionSpec> specs(partitions.size());
        std::ranges::transform(partitions, specs.begin(), ToPartitionSpec);
        return Publish(self, [&](auto& commit) { return commit.TruncatePartitions(specs); });
      });

  BindCommitter<StreamTableCommit>(module, "StreamCommitter")
      .def("commit", [](Guarded<Watched<StreamTableCommit>>& self, const Messages& messages,
                        int64_t identifier) {
        return Publish(self, [&](auto& commit) { return commit.Commit(messages, identifier); });
      });
}

}  // namespace headrace::python
