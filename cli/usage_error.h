// The command's own refusals, which end it with the code for a wrong argument.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include <headrace/error.h>

namespace headrace::cli {

class UsageDetail final : public arrow::StatusDetail {
 public:
  const char* type_id() const override { return "headrace::cli::UsageDetail"; }
  std::string ToString() const override { return "usage"; }
};

inline Status UsageError(std::string message) {
  return {arrow::StatusCode::Invalid, std::move(message), std::make_shared<UsageDetail>()};
}

inline bool IsUsageError(const Status& status) {
  return dynamic_cast<const UsageDetail*>(status.detail().get()) != nullptr;
}

}  // namespace headrace::cli
