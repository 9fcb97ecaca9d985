// Storage::Delete on an object store.
//
// Most files have a name that no other will ever have. But once a snapshot is deleted, the next
// commit takes its name, and a second copy of the request would then delete that commit. So such a
// delete is sent again only if the same object is still there, never while an earlier copy may
// still arrive, and with a condition where the store has one. io/deletion_mark.h keeps other
// callers from sending it.
#pragma once

#include <string>

#include "io/object/store_bucket.h"

namespace headrace {

/// Deletes whatever has that key when the request arrives.
Status DeleteKey(const StoreBucket& bucket, const std::string& key);

/// Deletes the object that has that key now, and none that takes the key later.
Status DeletePresentObject(const StoreBucket& bucket, const std::string& key);

}  // namespace headrace
