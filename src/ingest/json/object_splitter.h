#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ingest/text/cell.h"
#include "ingest/text/faults.h"
#include "ingest/text/name_index.h"

namespace headrace {

/// Splits JSON objects into a column of cells for each name.
class ObjectSplitter {
 public:
  /// `known` ends the fault of an unknown name, as in "column 'x' is not in the table". All
  /// arguments must outlive this.
  ObjectSplitter(const NameIndex& names, std::string_view known, Unescaped& unescaped,
                 Faults& faults)
      : names_(&names), known_(known), unescaped_(&unescaped), faults_(&faults) {}

  /// A column that no object has stays empty. With a `whole_column`, that gets each object itself,
  /// and so unknown names are no faults.
  std::vector<Cells> Split(std::span<const Cell> objects, std::optional<size_t> whole_column = {});

  /// The keys that were the first of their columns, and all that spell a name loosely. They lie in
  /// the objects, the unescaped text or the names.
  const std::vector<std::string_view>& keys() const { return keys_; }

 private:
  bool AddAnyMember(size_t row, std::string_view key, Cell value);
  void NoteInvalid(size_t row, const Cell& object);

  const NameIndex* names_;
  std::string_view known_;
  Unescaped* unescaped_;
  Faults* faults_;

  std::optional<size_t> whole_column_;
  std::vector<Cells> columns_;
  std::vector<std::string_view> keys_;
  size_t row_count_ = 0;
  size_t next_ = 0;  // The column after that of the last member. Members mostly come in one order.
};

}  // namespace headrace
