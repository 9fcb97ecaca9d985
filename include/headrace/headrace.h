// All of Headrace's public API.
#pragma once

#include "headrace/blob.h"
#include "headrace/catalog.h"
#include "headrace/commit_message.h"
#include "headrace/error.h"
#include "headrace/format_plugin.h"
#include "headrace/load.h"
#include "headrace/predicate.h"
#include "headrace/read.h"
#include "headrace/schema.h"
#include "headrace/schema_change.h"
#include "headrace/table.h"
#include "headrace/transaction.h"
#include "headrace/types.h"
#include "headrace/value.h"
#include "headrace/version.h"
#include "headrace/write.h"
