#pragma once

#include <headrace/table.h>

namespace headrace::cli {

/// `headrace info`: a table's columns, keys, options and latest snapshot.
Status PrintInfo(const Table& table);

}  // namespace headrace::cli
