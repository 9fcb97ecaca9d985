#include "ingest/text_decoding.h"

#include <iconv.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace headrace {
namespace {

using std::literals::operator""sv;

// Python's names for these are the ones that people know.
std::string IconvName(const std::string& encoding) {
  std::string name = AsciiLower(encoding);
  std::erase_if(name, [](char c) { return c == '-' || c == '_'; });
  if (name == "utf8" || name == "utf8sig") return "UTF-8";
  return name == "latin1" ? "ISO-8859-1" : encoding;
}

bool IsAscii(std::string_view text) {
  uint8_t bits = 0;
  for (const char byte : text) bits |= static_cast<uint8_t>(byte);
  return bits < 0x80;
}

std::optional<std::string> EncodingByStart(std::string_view start) {
  if (start.starts_with(kUtf8Mark)) return "UTF-8";
  if (start.starts_with("\xFF\xFE\0\0"sv)) return "UTF-32LE";
  if (start.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32BE";
  if (start.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (start.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (start.size() < 4 || (start[0] == 0) == (start[1] == 0)) return std::nullopt;
  if (start[1] == 0 && start[3] == 0) return start[2] == 0 ? "UTF-32LE" : "UTF-16LE";
  return start[0] == 0 && start[2] == 0 ? std::optional("UTF-16BE") : std::nullopt;
}

// Of the bytes beyond ASCII in some text.
struct Census {
  Census(std::string_view text, bool is_whole) {
    for (size_t i = 0; i < text.size();) {
      const size_t size = std::countl_one(static_cast<uint8_t>(text[i]));
      if (!is_whole && size <= 4 && i + size > text.size()) break;
      const bool is_utf8 = size > 1 && IsUtf8(text.substr(i, size));
      utf8_count += is_utf8 ? 1 : 0;
      stray_count += size > 0 && !is_utf8 ? 1 : 0;
      crowded_count +=
          size > 0 && i >= 2 && !IsAscii(text.substr(i - 1, 1)) && !IsAscii(text.substr(i - 2, 1))
              ? 1
              : 0;
      i += is_utf8 ? size : 1;
    }
  }

  int64_t utf8_count = 0;
  int64_t stray_count = 0;
  int64_t crowded_count = 0;  // Western words seldom have three in a row. Other scripts do.
};

class DecodingSource final : public ByteSource {
 public:
  DecodingSource(std::unique_ptr<ByteSource> source, std::function<void(const std::string&)> warn)
      : source_(std::move(source)), warn_(std::move(warn)) {}

  Status Use(const std::string& encoding) {
    encoding_ = IconvName(encoding);
    if (encoding_ == "UTF-8") return Status::OK();
    iconv_t converter = ::iconv_open("UTF-8", encoding_.c_str());
    // A suffix would ask iconv to drop what it cannot convert.
    if (std::bit_cast<intptr_t>(converter) != -1) converter_.reset(converter);
    if (converter_ && !encoding_.empty() && encoding_.find('/') == std::string::npos)
      return Status::OK();
    return Error(ErrorKind::kInvalidArgument, "the encoding {} is not known", Quote(encoding_));
  }

  Result<bool> ReadInto(ByteVector& bytes) override {
    const size_t start = bytes.size();
    bytes.Append(AsBytes(waiting_), waiting_.size());
    ARROW_ASSIGN_OR_RAISE(const bool has_more, source_->ReadInto(bytes));
    const std::string_view piece = AsText(bytes).substr(start);
    waiting_.clear();
    const bool is_unclear = encoding_.empty() && !IsAscii(piece);
    if (is_unclear) ARROW_RETURN_NOT_OK(Guess(Census(piece, !has_more)));
    if (converter_ || (is_unclear && encoding_.empty())) {
      waiting_ = piece;
      bytes.Truncate(start);
    }
    if (converter_) ARROW_RETURN_NOT_OK(Convert(bytes, has_more));
    if (is_at_start_ && bytes.size() > start) DropMark(bytes, start);
    return has_more;
  }

 private:
  struct Closer {
    void operator()(iconv_t converter) const { ::iconv_close(converter); }
  };

  Status Guess(const Census& census) {
    if (census.utf8_count + census.stray_count == 0) return Status::OK();
    if (census.crowded_count * 8 > census.stray_count && census.stray_count > census.utf8_count) {
      return Error(ErrorKind::kInvalidData,
                   "the text is not UTF-8, and does not look like Windows-1252; name its encoding "
                   "with --encoding");
    }
    // Western text is hardly ever UTF-8 by chance, so a mix of the two is damaged UTF-8.
    if (census.utf8_count * 50 >= census.stray_count) return Use("UTF-8");
    warn_("the text is not UTF-8, and is read as Windows-1252; --encoding names another");
    return Use("WINDOWS-1252");
  }

  Status Convert(ByteVector& bytes, bool has_more) {
    char* in = waiting_.data();
    size_t in_left = waiting_.size();
    size_t out_left = (4 * in_left) + 16;
    auto* out = reinterpret_cast<char*>(bytes.Extend(out_left));
    const bool failed =
        ::iconv(converter_.get(), &in, &in_left, &out, &out_left) == static_cast<size_t>(-1) &&
        (errno != EINVAL || !has_more);
    bytes.Truncate(bytes.size() - out_left);
    waiting_.erase(0, waiting_.size() - in_left);
    if (!failed) return Status::OK();
    return Error(ErrorKind::kInvalidData,
                 "the text is not {} at {}; name its encoding with --encoding", encoding_,
                 Quote(waiting_));
  }

  void DropMark(ByteVector& bytes, size_t start) {
    is_at_start_ = false;
    if (!AsText(bytes).substr(start).starts_with(kUtf8Mark)) return;
    std::shift_left(bytes.data() + start, bytes.data() + bytes.size(), kUtf8Mark.size());
    bytes.Truncate(bytes.size() - kUtf8Mark.size());
  }

  std::unique_ptr<ByteSource> source_;
  std::function<void(const std::string&)> warn_;
  std::string encoding_;  // Empty while all has been ASCII.
  std::unique_ptr<void, Closer> converter_;
  std::string waiting_;  // For the rest of a character.
  bool is_at_start_ = true;
};

}  // namespace

Result<std::unique_ptr<ByteSource>> DecodeText(std::unique_ptr<Lookahead> source,
                                               const std::optional<std::string>& encoding,
                                               std::function<void(const std::string&)> warn) {
  ARROW_ASSIGN_OR_RAISE(const std::string_view start, source->Peek(4));
  const std::optional<std::string> known = encoding ? encoding : EncodingByStart(start);
  auto text = std::make_unique<DecodingSource>(std::move(source), std::move(warn));
  if (known) ARROW_RETURN_NOT_OK(text->Use(*known));
  return text;
}

}  // namespace headrace
