#include "base/error.h"

#include <memory>

namespace headrace {
namespace {

class KindDetail final : public arrow::StatusDetail {
 public:
  explicit KindDetail(ErrorKind kind) : kind_(kind) {}

  const char* type_id() const override { return "headrace::ErrorKind"; }
  std::string ToString() const override {
    return Format("Headrace error kind {}", static_cast<int>(kind_));
  }
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

// The nearest Arrow code, for callers that see the error through an Arrow interface.
arrow::StatusCode CodeOf(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kUnsupported:
      return arrow::StatusCode::NotImplemented;
    case ErrorKind::kCorruptTable:
    case ErrorKind::kStorage:
    case ErrorKind::kCommitUnknown:
      return arrow::StatusCode::IOError;
    case ErrorKind::kInterrupted:
      return arrow::StatusCode::Cancelled;
    default:
      return arrow::StatusCode::Invalid;
  }
}

}  // namespace

Status MakeError(ErrorKind kind, std::string message) {
  return {CodeOf(kind), std::move(message), std::make_shared<KindDetail>(kind)};
}

ErrorKind KindOf(const Status& error) {
  if (const auto* detail = dynamic_cast<const KindDetail*>(error.detail().get())) {
    return detail->kind();
  }
  if (error.IsOutOfMemory()) return ErrorKind::kOutOfMemory;
  if (error.IsCancelled()) return ErrorKind::kInterrupted;
  if (error.IsIOError()) return ErrorKind::kStorage;
  return ErrorKind::kInternal;
}

Status Annotate(const Status& status, std::string_view context) {
  if (status.ok() || status.IsCancelled()) return status;
  return status.WithMessage(context, ": ", status.message());
}

Status Blame(const Status& status, ErrorKind kind, std::string_view context) {
  if (status.ok() || status.detail() || status.IsOutOfMemory() || status.IsCancelled()) {
    return Annotate(status, context);
  }
  return Error(kind, "{}: {}", context, status.message());
}

}  // namespace headrace
