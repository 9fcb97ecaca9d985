#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "operations/edit/editor.h"
#include "operations/edit/judge.h"
#include "operations/edit/key_claims.h"
#include "operations/edit/row_output.h"

namespace headrace {

using OpenEditor = std::function<Result<std::unique_ptr<Editor>>()>;

/// Has the judge decide on the rows of each editor, several editors at a time. Returns what each
/// has done, in the same order.
///
/// Only the caller's thread may use `output`, which waits for the pool. So the threads work in
/// rounds: each stops once it holds its share of routed rows, and the caller writes those.
Result<std::vector<EditedFiles>> RunEditors(const EditContext& context, RowJudge& judge,
                                            const std::vector<OpenEditor>& editors,
                                            KeyClaims& claims, RowOutput& output);

}  // namespace headrace
