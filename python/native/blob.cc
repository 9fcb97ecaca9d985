#include <tuple>

#include <headrace/streamed_blob.h>
#include <headrace/table.h>
#include <nanobind/stl/tuple.h>

#include "native/bindings.h"
#include "native/errors.h"

namespace headrace::python {
namespace {

using Frame = std::tuple<int64_t, int64_t, int64_t>;

BlobDescriptor Parse(const nb::bytes& bytes) {
  return Unwrap(BlobDescriptor::Parse(ViewOf(bytes)));
}

BlobDescriptor DescriptorOf(const nb::bytes& uri, int64_t offset, int64_t length,
                            const std::optional<Frame>& frame) {
  BlobDescriptor descriptor{std::string(ViewOf(uri)), offset, length};
  if (frame) descriptor.frame = {std::get<0>(*frame), std::get<1>(*frame), std::get<2>(*frame)};
  return descriptor;
}

nb::bytes Serialize(const nb::bytes& uri, int64_t offset, int64_t length,
                    const std::optional<Frame>& frame) {
  return ToBytes(DescriptorOf(uri, offset, length, frame).Serialize());
}

nb::bytes AsSource(const nb::bytes& uri, int64_t offset, int64_t length,
                   const std::optional<Frame>& frame) {
  return ToBytes(BlobOfSource(DescriptorOf(uri, offset, length, frame)));
}

nb::tuple Members(const nb::bytes& bytes) {
  const auto [uri, offset, length, frame] = Parse(bytes);
  std::optional<Frame> numbers;
  if (frame) numbers = {frame->index, frame->keyframe_index_offset, frame->keyframe_index_length};
  return nb::make_tuple(ToBytes(uri), offset, length, numbers,
                        BlobDescriptor::VersionOf(ViewOf(bytes)));
}

nb::bytes Read(const BlobReader& reader, const nb::bytes& bytes) {
  const BlobDescriptor descriptor = Parse(bytes);
  std::string content;
  Unlocked([&] {
    return reader.Read(descriptor, [&](std::string_view piece) {
      content += piece;
      return CheckSignals();
    });
  });
  return ToBytes(content);
}

// `produce` is given a function that takes a piece, and that says whether more are wanted.
StreamedBlob::Producer ImportProducer(nb::callable produce) {
  return [held = HeldCallable(std::move(produce))](const StreamedBlob::Consumer& consume) {
    const nb::gil_scoped_acquire acquire;
    Status status;
    const auto put = [&](const nb::bytes& piece) {
      const std::string_view bytes = ViewOf(piece);
      const nb::gil_scoped_release release;
      status = consume(bytes);
      return status.ok();
    };
    try {
      (*held)(nb::cpp_function(put));
    } catch (nb::python_error& error) {
      status &= Hold(std::move(error));
    }
    return status;
  };
}

}  // namespace

BlobConsumer ImportConsumer(nb::callable tell) {
  return [held = HeldCallable(std::move(tell))](const std::string& column,
                                                const std::optional<BlobDescriptor>& descriptor) {
    const nb::gil_scoped_acquire acquire;
    try {
      (*held)(column, descriptor ? nb::object(ToBytes(descriptor->Serialize())) : nb::none());
      return Status::OK();
    } catch (nb::python_error& error) {
      return Hold(std::move(error));
    }
  };
}

// Descriptors cross serialized.
void BindBlob(nb::module_& module) {
  module.def("serialize_descriptor", Serialize, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("parse_descriptor", Members);
  module.def("is_descriptor",
             [](const nb::bytes& bytes) { return BlobDescriptor::IsDescriptor(ViewOf(bytes)); });
  module.def("blob_of_content",
             [](const nb::bytes& bytes) { return ToBytes(BlobOfContent(ViewOf(bytes))); });
  module.def("blob_of_source", AsSource, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());

  nb::class_<StreamedBlob>(module, "StreamedBlob")
      .def("__init__",
           [](StreamedBlob* self, nb::callable produce) {
             new (self) StreamedBlob(ImportProducer(std::move(produce)));
           })
      .def("value", [](const StreamedBlob& self) { return ToBytes(self.value()); });

  nb::class_<BlobReader>(module, "BlobReader")
      .def_static("open", [](const Options& options) { return Unwrap(BlobReader::Open(options)); })
      .def_static("of", [](const Table& table) { return Unwrap(BlobReader::Of(table)); })
      .def("read", Read)
      .def("check",
           [](const BlobReader& self, const nb::bytes& bytes) { Unwrap(self.Check(Parse(bytes))); })
      .def("size_of", [](const BlobReader& self, const nb::bytes& bytes) {
        return Unlocked([&, descriptor = Parse(bytes)] { return self.SizeOf(descriptor); });
      });
}

}  // namespace headrace::python
