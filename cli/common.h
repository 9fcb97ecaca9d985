#pragma once

#include <string>

#include <headrace/schema.h>

namespace headrace::cli {

/// What every verb takes.
struct Common {
  std::string table;
  Options storage_options;
  bool json = false;
};

}  // namespace headrace::cli
