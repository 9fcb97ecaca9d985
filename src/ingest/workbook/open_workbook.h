#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "headrace/workbook_plugin.h"

namespace headrace {

/// Opens a file through the registered plugin. `descriptor` must stay open while the result lives.
Result<std::unique_ptr<Workbook>> OpenWorkbook(int descriptor);

/// The sheet that is `wanted`, or else the only one that has cells.
Result<std::string> ChooseSheet(Workbook& workbook, const std::optional<std::string>& wanted);

/// Gives a kind to the error of a plugin.
Status BlameWorkbook(const Status& status);

template <typename T>
Result<T> BlameWorkbook(Result<T> result) {
  return result.ok() ? std::move(result) : BlameWorkbook(result.status());
}

}  // namespace headrace
