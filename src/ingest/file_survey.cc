#include "ingest/file_survey.h"

#include <algorithm>
#include <string>

#include "base/error.h"
#include "ingest/folder_columns.h"

namespace headrace {

Status FileSurvey::EndFile(const InputFile& input) {
  ARROW_RETURN_NOT_OK(
      Annotate(DescribeFolders(input.path().columns, *folder_notation_, columns_), input.name()));
  columns_.EndFile();
  return Status::OK();
}

// A partition key that no file has gets its type from its text, as that of a folder's name does.
Result<std::shared_ptr<arrow::Schema>> FileSurvey::Finish() {
  std::vector<FolderColumn> keys;
  for (const auto& [name, value] : options_->partition) {
    const auto* text = std::get_if<std::string>(&value);
    if (text != nullptr && std::ranges::count(columns_.names(), name) == 0)
      keys.push_back({name, *text, /*is_certain=*/true});
  }
  ARROW_RETURN_NOT_OK(DescribeFolders(keys, *folder_notation_, columns_));
  return columns_.Finish();
}

}  // namespace headrace
