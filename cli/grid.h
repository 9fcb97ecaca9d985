#pragma once

#include <string>
#include <vector>

namespace headrace::cli {

/// Aligns rows of printable cells by the widths of the first few, so that the rest can stream.
class Grid {
 public:
  using Cells = std::vector<std::string>;

  Grid(Cells names, std::vector<bool> is_number)
      : held_{std::move(names)}, is_number_(std::move(is_number)) {}

  /// These append to `text` what is ready to be printed.
  void Add(Cells cells, std::string& text);
  void Finish(std::string& text);

 private:
  void AddLine(const Cells& cells, std::string& text) const;

  std::vector<Cells> held_;
  std::vector<bool> is_number_;
  std::vector<size_t> widths_;
};

}  // namespace headrace::cli
