#include "ingest/source/text_decoding.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/worker_pool.h"

namespace headrace {
namespace {

using std::literals::operator""sv;
using Pair = std::pair<std::string_view, std::string_view>;

constexpr std::string_view kUtf8 = "UTF-8";

// Where one mark starts with another, the longer one is listed first.
constexpr auto kByteOrderMarks = std::to_array<Pair>({{kUtf8Mark, kUtf8},
                                                      {"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                      {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                      {"\xFF\xFE", "UTF-16LE"},
                                                      {"\xFE\xFF", "UTF-16BE"}});

// iconv's names, each with labels in lower case and without hyphens and underscores. Files that
// are said to be in an old standard are as a rule in a wider set, which is what browsers read.
constexpr auto kLabels = std::to_array<Pair>({
    {kUtf8, "utf8,utf8sig,unicode11utf8"},
    {"UTF-16LE", "utf16,utf16le"},
    {"UTF-16BE", "utf16be"},
    {"UTF-32LE", "utf32le"},
    {"UTF-32BE", "utf32be"},
    {"GB18030", "gb2312,gb231280,csgb2312,csiso58gb231280,isoir58,chinese,euccn,gbk,xgbk"},
    {"CP932", "shiftjis,sjis,xsjis,csshiftjis,mskanji,ms932,windows31j"},
    {"CP949",
     "euckr,cseuckr,korean,ksc5601,ksc56011987,ksc56011989,csksc56011987,isoir149,windows949"},
    {"CP950", "big5,cnbig5,csbig5,xxbig5"},
    {"CP1252", "latin1,l1,iso88591,iso88591:1987,isoir100,csisolatin1,cp819,ibm819"},
    {"CP1254", "latin5,l5,iso88599,iso88599:1989,isoir148,csisolatin5"},
    {"CP874", "tis620,iso885911,dos874,windows874"},
});

std::string IconvName(const std::string& encoding) {
  std::string label = AsciiLower(Trim(encoding));
  std::erase_if(label, [](char c) { return c == '-' || c == '_'; });
  for (const auto& [name, labels] : kLabels) {
    if (std::ranges::count(SplitList(labels), label) > 0) return std::string(name);
  }
  return encoding;
}

struct CloseConverter {
  void operator()(iconv_t converter) const { ::iconv_close(converter); }
};
using Converter = std::unique_ptr<void, CloseConverter>;

// Null for UTF-8, which is only checked.
Result<Converter> OpenConverter(const std::string& encoding) {
  const std::string name = IconvName(encoding);
  if (name == kUtf8) return Converter();
  // No name would mean the locale's encoding, and a suffix may ask iconv to drop bad bytes.
  if (std::ranges::any_of(name, [](char c) { return c > '/'; }) &&
      name.find_first_of("/,\0"sv) == std::string::npos) {
    iconv_t converter = ::iconv_open("UTF-8", name.c_str());
    if (std::bit_cast<intptr_t>(converter) != -1) return Converter(converter);
  }
  return Error(ErrorKind::kInvalidArgument,
               "the encoding {} is not known; `encoding` takes names such as gb18030, cp932 or "
               "cp1252, as `iconv -l` lists them",
               Quote(encoding));
}

constexpr size_t kLongestUtf8Bytes = 4;

// Checks a long text side by side, in pieces that start where characters do.
bool IsUtf8InPieces(std::string_view text) {
  const auto pool = WorkerPool::Shared();
  if (text.size() <= kBulkPieceBytes || !pool.ok()) return IsUtf8(text);
  const auto start_of = [&](size_t piece) {
    size_t start = std::min(piece * kBulkPieceBytes, text.size());
    while (piece > 0 && start < text.size() && (text[start] & 0xC0) == 0x80) ++start;
    return start;
  };
  const auto check = [&](size_t piece) {
    const bool is_valid = IsUtf8(text.substr(0, start_of(piece + 1)).substr(start_of(piece)));
    return is_valid ? Status::OK() : Status::Invalid("not UTF-8");
  };
  return (*pool)->ParallelFor(((text.size() - 1) / kBulkPieceBytes) + 1, check).ok();
}

// The size of the longest start of `text` that is UTF-8.
size_t SizeOfUtf8(std::string_view text) {
  // A piece of a file may end inside a character. All before its last one is checked in bulk.
  size_t size = text.size();
  while (size > 0 && text.size() - size < kLongestUtf8Bytes &&
         FirstCharacterBytes(text.substr(size)) == 0)
    --size;
  if (!IsUtf8InPieces(text.substr(0, size))) size = 0;
  while (const size_t step = FirstCharacterBytes(text.substr(size))) size += step;
  return size;
}

Status NotText(std::string_view encoding, std::string_view bytes, std::string_view advice) {
  constexpr size_t kShownBytes = 12;
  return Error(ErrorKind::kInvalidData, "the text is not {} at {}; {}", encoding,
               Quote(bytes.substr(0, kShownBytes)), advice);
}

constexpr std::string_view kNameTheEncoding =
    "name its encoding with `encoding`, such as gb18030, cp932 or cp1252";

class DecodingSource final : public ByteSource {
 public:
  DecodingSource(std::unique_ptr<ByteSource> source, std::string encoding, Converter converter,
                 bool is_marked)
      : source_(std::move(source)),
        encoding_(std::move(encoding)),
        converter_(std::move(converter)),
        is_marked_(is_marked) {}

  Result<bool> ReadInto(ByteVector& bytes) override { return ReadBulkInto(bytes, 0); }

  Result<bool> ReadBulkInto(ByteVector& bytes, size_t wanted_bytes) override {
    const size_t start = bytes.size();
    bytes.Append(AsBytes(undecoded_), undecoded_.size());
    ARROW_ASSIGN_OR_RAISE(const bool has_more,
                          source_->ReadBulkInto(bytes, converter_ ? 0 : wanted_bytes));
    const std::string_view piece = AsText(bytes).substr(start);
    undecoded_ = piece.substr(converter_ ? 0 : SizeOfUtf8(piece));
    bytes.Truncate(bytes.size() - undecoded_.size());

    const bool may_go_on =
        converter_ ? Convert(bytes, has_more) : undecoded_.size() < kLongestUtf8Bytes;
    if (!undecoded_.empty() && !(may_go_on && has_more)) {
      return NotText(encoding_, undecoded_,
                     is_marked_ ? "its byte order mark says that it is, and overrules `encoding`"
                                : kNameTheEncoding);
    }
    if (is_at_start_ && bytes.size() > start) DropMark(bytes, start);
    return has_more;
  }

 private:
  // Returns whether what it leaves undecoded, if anything, is the start of a character.
  bool Convert(ByteVector& bytes, bool has_more) {
    constexpr size_t kMostBytesPerByte = 12;  // A byte of TSCII is up to four Tamil letters.
    char* in = undecoded_.data();
    size_t in_left = undecoded_.size();
    size_t out_left = kMostBytesPerByte * (in_left + 2);
    auto* out = reinterpret_cast<char*>(bytes.Extend(out_left));
    const bool failed =
        ::iconv(converter_.get(), &in, &in_left, &out, &out_left) == static_cast<size_t>(-1) &&
        errno != EINVAL;
    // Some converters hold a letter back, in case an accent follows it.
    if (!has_more) ::iconv(converter_.get(), nullptr, nullptr, &out, &out_left);
    bytes.Truncate(bytes.size() - out_left);
    undecoded_.erase(0, undecoded_.size() - in_left);
    return !failed;
  }

  void DropMark(ByteVector& bytes, size_t start) {
    is_at_start_ = false;
    if (!AsText(bytes).substr(start).starts_with(kUtf8Mark)) return;
    std::shift_left(bytes.data() + start, bytes.data() + bytes.size(), kUtf8Mark.size());
    bytes.Truncate(bytes.size() - kUtf8Mark.size());
  }

  std::unique_ptr<ByteSource> source_;
  std::string encoding_;
  Converter converter_;
  bool is_marked_;
  std::string undecoded_;  // The start of a character that the last read has cut off.
  bool is_at_start_ = true;
};

}  // namespace

Status CheckEncoding(const std::string& encoding) { return OpenConverter(encoding).status(); }

Result<std::unique_ptr<ByteSource>> DecodeText(std::unique_ptr<Lookahead> source,
                                               const std::optional<std::string>& encoding) {
  constexpr size_t kMarkBytes = 4;
  ARROW_ASSIGN_OR_RAISE(const std::string_view start, source->Peek(kMarkBytes));
  const auto* mark = std::ranges::find_if(
      kByteOrderMarks, [&](const Pair& one) { return start.starts_with(one.first); });
  const bool is_marked = mark != kByteOrderMarks.end();
  // Much of UTF-16 would pass for UTF-8 that is full of zeros.
  if (!is_marked && !encoding && start.substr(0, kMarkBytes).find('\0') != std::string_view::npos) {
    return Annotate(NotText(kUtf8, start, Format("{}, or utf-16le", kNameTheEncoding)), "line 1");
  }
  std::string name = is_marked ? std::string(mark->second) : encoding.value_or(std::string(kUtf8));
  ARROW_ASSIGN_OR_RAISE(Converter converter, OpenConverter(name));
  return std::make_unique<DecodingSource>(std::move(source), std::move(name), std::move(converter),
                                          is_marked);
}

}  // namespace headrace
