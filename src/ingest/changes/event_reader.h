#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ingest/changes/change_event.h"
#include "ingest/source/block_reader.h"

namespace headrace {

/// Cuts a file or pipe into events, one on each line that is not blank.
class EventReader {
 public:
  /// `file` must outlive the reader. One that `is_followed` does not wait for a block to fill.
  static Result<EventReader> Open(LocalFile& file, const FileOptions& files,
                                  InterruptCheck interrupt_check, bool is_followed);

  /// The next events, with only their text and line, which last until the next call. There are none
  /// while a pipe is idle, and nothing is returned at the end.
  Result<std::optional<std::vector<ChangeEvent>>> Next();

  /// Ends the input after the last whole line that was read.
  void Stop() { blocks_.Stop(*lines_); }

 private:
  EventReader(std::unique_ptr<ByteSource> text, bool is_followed);

  BlockReader blocks_;
  std::unique_ptr<TextFormat> lines_;
  bool is_followed_;
  TextBlock rest_;
};

/// Parses events, and keeps those of one source table.
class EventParser {
 public:
  static Result<EventParser> Make(const FileOptions& files);

  /// Fills in an event, or its fault. It fails if the input has events of several tables, and
  /// `source_table` does not choose one of them.
  Status Parse(ChangeEvent& event);

  /// Whether the events that are to come can be told from those of other tables.
  bool knows_table() const { return !table_.empty(); }

  /// The first table that was seen, if all so far are others than `source_table`.
  std::optional<std::string> OnlyOtherTable() const;

  const EventFormat& format() const { return *format_; }

 private:
  std::unique_ptr<EventFormat> format_;
  std::optional<std::string> wanted_;
  std::string table_;        // The one whose events are taken, once there has been one.
  std::string other_table_;  // The first that is not wanted.
};

}  // namespace headrace
