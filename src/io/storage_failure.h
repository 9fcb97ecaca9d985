#pragma once

#include <cstdint>
#include <string>

#include "headrace/error.h"

namespace headrace {

/// The errors of kind kStorage that a caller has to tell from the rest.
enum class StorageFailure : uint8_t {
  kUnansweredDelete,  ///< The request may still arrive.
  kNameIsMarked,      ///< Nothing was done, since an earlier delete may still arrive.
  kStoreIsFull,       ///< The store, or a quota in it, takes no more files.
};

Status MakeError(StorageFailure failure, std::string message);
bool HasFailure(const Status& status, StorageFailure failure);

}  // namespace headrace
