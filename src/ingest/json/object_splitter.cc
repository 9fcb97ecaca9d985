#include "ingest/json/object_splitter.h"

#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "ingest/json/json_scanner.h"

namespace headrace {

[[gnu::flatten]] std::vector<Cells> ObjectSplitter::Split(std::span<const Cell> objects,
                                                          std::optional<size_t> whole_column) {
  const std::vector<std::string>& names = names_->names();
  whole_column_ = whole_column;
  columns_ = std::vector<Cells>(names.size());
  row_count_ = objects.size();
  // There is one more, for a member after that of the last column.
  std::vector<std::string_view> guesses(names.size() + 1);
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].find_first_of("\"\\") == std::string::npos) guesses[i] = names[i];
  }
  for (size_t row = 0; row < objects.size(); ++row) {
    next_ = 0;
    const auto guess = [&] { return guesses[next_]; };
    const auto add = [&](std::string_view key, Cell value) {
      const bool is_expected =
          row > 0 && key.data() == guess().data() && columns_[next_].size() == row;
      if (!is_expected) return AddAnyMember(row, key, value);
      columns_[next_++].Push(value);
      return true;
    };
    const Cell& object = objects[row];
    if (object.is_nested() && !JsonScanner(object.text(), *unescaped_).ForEachMember(guess, add))
      NoteInvalid(row, object);
  }
  if (whole_column) columns_[*whole_column].Append(objects.data(), objects.size());
  for (Cells& cells : columns_) {
    if (!cells.empty()) cells.Fill(objects.size() - cells.size(), Cell());
  }
  return std::move(columns_);
}

[[gnu::noinline]] bool ObjectSplitter::AddAnyMember(size_t row, std::string_view key, Cell value) {
  const std::vector<std::string>& names = names_->names();
  const std::optional<size_t> column =
      next_ < names.size() && names[next_] == key ? next_ : names_->Find(key);
  if (whole_column_ && (!column || column == whole_column_)) return true;
  if (!column) {
    faults_->Add(row, [&] { return Format("column {} is not in {}", Quote(key), known_); });
    return false;
  }
  Cells& cells = columns_[*column];
  if (cells.size() > row) {
    faults_->Add(row, [&] { return Format("column {} is given twice", Quote(key)); });
    return false;
  }
  if (cells.empty() || names[*column] != key) keys_.push_back(key);
  if (cells.empty()) cells.Reserve(row_count_);
  cells.Fill(row - cells.size(), Cell());
  cells.Push(value);
  next_ = *column + 1;
  return true;
}

[[gnu::noinline]] void ObjectSplitter::NoteInvalid(size_t row, const Cell& object) {
  faults_->Add(row, [&] { return NotJson(object); });
}

}  // namespace headrace
