#pragma once

#include <string>

#include <headrace/error.h>

namespace headrace::cli {

/// `headrace info`: a table's columns, keys, options and latest snapshot.
Status PrintInfo(const std::string& location);

}  // namespace headrace::cli
