#pragma once

#include <cstdint>
#include <string_view>

#include "base/pod_vector.h"
#include "format/output_file.h"

namespace headrace {

/// An output file for writers that emit pieces of any size as they go. A small file stays in memory
/// until it ends, so that it is not kept open. After that only small pieces are copied, to save
/// system calls.
class GatheringFile {
 public:
  GatheringFile(std::shared_ptr<Storage> storage, std::string path)
      : file_(std::move(storage), std::move(path)) {}

  Status Put(std::string_view bytes);

  /// Hands all bytes so far to the storage.
  Status Flush();

  /// Ends the file with `tail`. May be retried, as in OutputFile.
  Status Finish(std::string_view tail);

  int64_t position() const { return file_.size_bytes() + std::ssize(gathered_); }
  WriterLoad load() const {
    return {position(), gathered_.memory_bytes(), file_.is_open() ? 1 : 0};
  }
  OutputFile& file() { return file_; }

 private:
  Status Emit(arrow::io::OutputStream& stream, std::string_view last);

  OutputFile file_;
  ByteVector gathered_;
};

}  // namespace headrace
