#include "io/storage_failure.h"

#include <memory>
#include <utility>

#include "base/format.h"

namespace headrace {
namespace {

class FailureDetail final : public arrow::StatusDetail {
 public:
  explicit FailureDetail(StorageFailure failure) : failure_(failure) {}

  const char* type_id() const override { return "headrace::StorageFailure"; }
  std::string ToString() const override {
    return Format("Headrace storage failure {}", static_cast<int>(failure_));
  }
  StorageFailure failure() const { return failure_; }

 private:
  StorageFailure failure_;
};

}  // namespace

Status MakeError(StorageFailure failure, std::string message) {
  return {arrow::StatusCode::IOError, std::move(message), std::make_shared<FailureDetail>(failure)};
}

bool HasFailure(const Status& status, StorageFailure failure) {
  const auto* detail = dynamic_cast<const FailureDetail*>(status.detail().get());
  return detail != nullptr && detail->failure() == failure;
}

}  // namespace headrace
