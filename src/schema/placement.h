// Which files hold a column. Types and options decide that together.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "headrace/error.h"
#include "headrace/schema.h"
#include "options/layout_options.h"

namespace headrace {

enum class Placement : uint8_t {
  kNormal,
  kDescriptor,  ///< A BLOB whose descriptor is in the normal file, as it was given.
  /// A BLOB that is copied to external storage. The normal file has the descriptor of the copy.
  kExternal,
  /// Beside a primary key, blobs that are copied to packs of the table's own. The normal file has
  /// their descriptors.
  kPack,
  kBlobFile,
  kVideoFile,
  kVectorFile,
};

Placement PlacementOf(const DataField& field, const SidecarOptions& sidecars);

inline bool IsInBlobSidecar(Placement placement) {
  return placement == Placement::kBlobFile || placement == Placement::kVideoFile;
}

/// The column as a normal file holds it, where each BLOB is the bytes of a descriptor.
DataField AsStoredInline(DataField field);

/// Refuses the types and options that Java does not take together.
Status CheckPlacements(const Schema& schema);

/// Makes BLOBs of a new table's binary columns that `names` or its options name, and adds the
/// options that its sidecars need.
Status AdoptSidecars(Schema& schema, std::vector<std::string> names);

}  // namespace headrace
