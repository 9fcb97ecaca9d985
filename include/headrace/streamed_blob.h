// A blob whose bytes the program produces while a writer stores them, so that they need be neither
// in memory nor in a file.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "headrace/error.h"

namespace headrace {

class StreamedBlob {
 public:
  using Consumer = std::function<Status(std::string_view)>;
  /// Hands all of the bytes to the consumer, piece by piece, and returns the first error. It is
  /// called once for each row that stores the blob, before the call that was given the row returns.
  /// An edit may call it on several threads at once. An error fails the writer for good.
  using Producer = std::function<Status(const Consumer&)>;

  explicit StreamedBlob(Producer producer);
  StreamedBlob(const StreamedBlob&) = delete;
  StreamedBlob& operator=(const StreamedBlob&) = delete;
  ~StreamedBlob();

  /// The cell value that stores the bytes. It is valid in this process while this object lives, and
  /// needs no `headrace.blob-sources`.
  std::string value() const;

 private:
  std::string uri_;
};

}  // namespace headrace
