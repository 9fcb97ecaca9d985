// Arrow data crosses by the PyCapsule interface alone, since Python's Arrow is not ours.
#pragma once

#include <memory>

#include <arrow/record_batch.h>

#include "native/bindings.h"

namespace headrace::python {

/// Takes an object with `__arrow_c_schema__`.
std::shared_ptr<arrow::Schema> ImportSchema(nb::handle schema);

/// Takes an object with `__arrow_c_array__`.
std::shared_ptr<arrow::RecordBatch> ImportBatch(nb::handle batch);

/// The next item of an iterator of objects with `__arrow_c_array__`, or null at its end.
std::shared_ptr<arrow::RecordBatch> NextBatchOf(nb::handle iterator);

/// Takes an object with `__arrow_c_stream__`, or a pair of a schema and an iterator of objects with
/// `__arrow_c_array__`. An exception from that iterator stops the stream, and is raised as it was.
/// The stream may be read without the GIL, but must be destroyed with it.
std::shared_ptr<arrow::RecordBatchReader> ImportStream(nb::handle source);

/// These give Python the methods of the interface.
struct ExportedSchema {
  std::shared_ptr<arrow::Schema> schema;
};

struct ExportedBatch {
  std::shared_ptr<arrow::RecordBatch> batch;
};
struct ExportedStream {
  std::shared_ptr<arrow::RecordBatchReader> stream;
};

}  // namespace headrace::python
