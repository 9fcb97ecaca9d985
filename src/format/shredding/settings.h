#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "headrace/error.h"
#include "headrace/schema.h"

namespace headrace {

enum class SlotPolicy : uint8_t { kPlain, kSequential, kLru };

/// A MAP column with `fields.<column>.map.storage-layout` = `shared-shredding`.
struct ShreddedColumn {
  int position;
  int32_t max_slots;
  SlotPolicy policy;
};

/// Those among the schema's fields.
Result<std::vector<ShreddedColumn>> ShreddedColumnsOf(const Schema& schema);

/// Refuses what Java refuses of a whole table that has such options.
Status CheckShredding(const Schema& schema);

}  // namespace headrace
