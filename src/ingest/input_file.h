#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ingest/input_reader.h"
#include "ingest/source/rereadable_input.h"
#include "ingest/text/text_reader.h"
#include "ingest/workbook/sheet_text.h"

namespace headrace {

enum class Pass : uint8_t {
  kSurvey,  ///< Finds the file's notation, and warns of nothing.
  kTrial,   ///< Writes without a survey before it, and may be followed by other passes.
  kLast,    ///< Writes by the notation of the survey, if there was one.
};

/// A file or pipe to be loaded, which as a rule is open only during a pass over it.
class InputFile {
 public:
  /// The options must outlive this.
  InputFile(InputPath path, const LoadOptions& options, const FileOptions& files);

  /// For messages. It includes the sheet of a workbook, once that is chosen.
  std::string name() const;
  const InputPath& path() const { return input_.path(); }
  /// Is known once the file has been opened.
  const std::string& format() const { return format_; }
  /// The same for whether it is text of nothing but a little white space.
  bool is_blank() const { return is_blank_; }

  /// A pass that is not the last leaves a copy of a pipe for the next.
  Result<InputReader*> Open(const std::vector<std::string>& known, Pass pass);
  void Close();
  /// Closes the file, and forgets its notation.
  void StartOver();

  /// These need the file to be open. The reader is null unless the file is CSV or JSON.
  TextReader* text_reader() const { return dynamic_cast<TextReader*>(reader_.get()); }
  int64_t size_bytes() const { return file_ ? file_->size_bytes() : path().size_bytes; }
  double fraction_read() const;

 private:
  Result<std::unique_ptr<Lookahead>> OpenBytes();
  Result<std::unique_ptr<InputReader>> OpenReader(const std::vector<std::string>& known, Pass pass);
  Status CopySheet();
  TextReader::Settings TextSettings(Pass pass);

  RereadableInput input_;
  const LoadOptions* options_;
  const FileOptions* files_;
  std::string format_;
  Notation notation_;
  std::shared_ptr<LocalFile> file_;
  bool is_compressed_ = false;
  bool is_blank_ = false;
  std::optional<std::string> sheet_name_;
  std::optional<SheetText> sheet_;
  std::unique_ptr<InputReader> reader_;
  // For the next pass.
  bool keeps_sheet_ = false;
  bool keeps_reader_ = false;
};

}  // namespace headrace
