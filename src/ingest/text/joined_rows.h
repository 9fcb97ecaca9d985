// A block of text has too few rows for the writer to share their work among threads. So the rows of
// several blocks are joined.
#pragma once

#include <vector>

#include "base/worker_pool.h"
#include "ingest/input_reader.h"

namespace headrace {

/// Whether the text of `next` follows that of `rows` in memory, and both have the same columns and
/// no bad records.
bool CanJoin(const InputRows& rows, const InputRows& next);

/// REQUIRES: there are some `parts`, and each can be joined with the next.
Result<InputRows> JoinRows(std::vector<InputRows> parts, WorkerPool& pool);

}  // namespace headrace
