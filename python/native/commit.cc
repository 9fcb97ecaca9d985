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

void BindCommit(nb::module_& module) {
  using Batch = Guarded<Watched<BatchTableCommit>>;
  BindCommitter<BatchTableCommit>(module, "Committer")
      .def("commit",
           [](Batch& self, const Messages& messages) {
             return Publish(self, [&](auto& commit) { return commit.Commit(messages); });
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
