// The public Predicate::Parse.

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "columns/text/number_text.h"
#include "columns/text/time_text.h"
#include "headrace/predicate.h"
#include "types/decimals.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

using Test = Predicate::Test;

constexpr int kMaxBracketDepth = 64;

struct Comparison {
  std::string_view mark;
  Test test;
  Test opposite;
};

constexpr auto kComparisons = std::to_array<Comparison>({
    {"<=", Test::kLessOrEqual, Test::kGreaterThan},
    {">=", Test::kGreaterOrEqual, Test::kLessThan},
    {"<>", Test::kNotEqual, Test::kEqual},
    {"!=", Test::kNotEqual, Test::kEqual},
    {"==", Test::kEqual, Test::kNotEqual},
    {"=", Test::kEqual, Test::kNotEqual},
    {"<", Test::kLessThan, Test::kGreaterOrEqual},
    {">", Test::kGreaterThan, Test::kLessOrEqual},
});

// Returns null if `text` is no date or time. A time without an offset is in UTC, as `read` shows
// it.
Value MomentOf(std::string_view text, TypeKind kind) {
  const std::optional<Moment> moment = Moment::Parse(text);
  const std::optional<int32_t> day =
      moment && !moment->lacks_century ? moment->Day(std::nullopt) : std::nullopt;
  if (!day) return {};
  Moment whole = *moment;
  const int64_t nanos = moment->nanos_of_day.value_or(0);
  whole.nanos_of_day = nanos - (nanos % kNanosPerMilli);
  return Timestamp{*whole.Ticks(*day, 1000), static_cast<int32_t>(nanos % kNanosPerMilli),
                   moment->offset_seconds || kind == TypeKind::kZonedTimestamp};
}

Value ValueOf(const std::string& text, TypeKind kind) {
  if (IsText(kind)) return text;
  if (kind == TypeKind::kDate || IsTimestamp(kind)) return MomentOf(text, kind);
  if (const auto nanos = ParseTimeOfDay(text); nanos && kind == TypeKind::kTime)
    return Time{*nanos};
  if (const auto flag = ParseBoolean(text); flag && kind == TypeKind::kBoolean) return *flag;
  if (IsBinary(kind)) {
    const std::optional<std::string> bytes = ParseHex(text);
    return bytes ? Value(Bytes{*bytes}) : Value();
  }
  if (const auto decimal = DecimalFromText(text); decimal && !IsFloating(kind)) return *decimal;
  const std::optional<double> number = ParseNumber<double>(text);
  return number ? Value(*number) : Value();
}

// A word without single quotes may be text, as a shell leaves of day='mon'. But if it is a misspelt
// column, a test that asks for no match could pass every row. Beside a name such as "s.city", in a
// merge, it is never text.
bool MayBeMisspeltColumn(std::string_view word, const DataField& field, Test test) {
  const auto first = static_cast<uint8_t>(word.empty() ? ' ' : word[0]);
  const bool is_like_name = std::isalpha(first) != 0 || first == '_' || first >= 0x80;
  const bool asks_for_match = test == Test::kEqual || test == Test::kIn || test == Test::kLike;
  return IsText(field.type.kind()) && is_like_name &&
         (!asks_for_match || field.name.find('.') != std::string::npos);
}

// NOT is pushed down to the tests, which SQL's nulls allow.
class PredicateParser {
 public:
  PredicateParser(std::string_view text, const std::vector<DataField>& fields)
      : rest_(Trim(text)), fields_(&fields) {}

  Result<Predicate> ParseAll() {
    ARROW_ASSIGN_OR_RAISE(Predicate predicate, ParseChain(/*of_or=*/true, /*negated=*/false, 0));
    if (!rest_.empty()) return Unexpected("AND, OR or the end");
    return predicate;
  }

 private:
  Status Unexpected(std::string_view wanted) const {
    return Error(ErrorKind::kInvalidArgument, "expected {} at {}", wanted,
                 rest_.empty() ? "the end" : Quote(rest_));
  }

  std::string_view NextWord() const {
    return rest_.substr(0, rest_.find_first_of(" \t\r\n()<>=!,'\"`"));
  }

  bool Skip(std::string_view mark) {
    const bool is_next = std::isalpha(static_cast<uint8_t>(mark[0])) != 0
                             ? AsciiLower(NextWord()) == mark
                             : rest_.starts_with(mark);
    if (is_next) rest_ = Trim(rest_.substr(mark.size()));
    return is_next;
  }

  Status Expect(std::string_view mark) {
    return Skip(mark) ? Status::OK() : Unexpected(Quote(mark));
  }

  // A word, or text in one of `quotes`, where two of them stand for one.
  Result<std::string> TakeText(std::string_view quotes, std::string_view wanted) {
    std::string text(NextWord());
    size_t end = text.size();
    if (!rest_.empty() && quotes.find(rest_[0]) != std::string_view::npos) {
      while (end < rest_.size() && rest_[end] == rest_[0]) {
        const size_t closing = rest_.find(rest_[0], end + 1);
        if (closing == std::string_view::npos) return Unexpected("a closing quote for the one");
        text += rest_.substr(std::max<size_t>(end, 1), closing - std::max<size_t>(end, 1));
        end = closing + 1;
      }
    }
    if (end == 0) return Unexpected(wanted);
    rest_ = Trim(rest_.substr(end));
    return text;
  }

  Result<Predicate> ParseChain(bool of_or, bool negated, int depth) {
    std::vector<Predicate> parts;
    do {
      ARROW_ASSIGN_OR_RAISE(Predicate part,
                            of_or ? ParseChain(false, negated, depth) : ParseTerm(negated, depth));
      parts.push_back(std::move(part));
    } while (Skip(of_or ? "or" : "and"));
    if (parts.size() == 1) return std::move(parts[0]);
    return of_or != negated ? Predicate::Or(std::move(parts)) : Predicate::And(std::move(parts));
  }

  Result<Predicate> ParseTerm(bool negated, int depth) {
    if (depth > kMaxBracketDepth)
      return Error(ErrorKind::kInvalidArgument, "brackets nest at most {} deep", kMaxBracketDepth);
    while (Skip("not")) negated = !negated;
    if (Skip("(")) {
      ARROW_ASSIGN_OR_RAISE(Predicate inner, ParseChain(/*of_or=*/true, negated, depth + 1));
      ARROW_RETURN_NOT_OK(Expect(")"));
      return inner;
    }
    ARROW_ASSIGN_OR_RAISE(const std::string name, TakeText("\"`", "a column"));
    ARROW_ASSIGN_OR_RAISE(const int column, PositionOfField(*fields_, name));
    for (const Comparison& comparison : kComparisons) {
      if (Skip(comparison.mark))
        return ParseComparison((*fields_)[column], negated ? comparison.opposite : comparison.test);
    }
    List literals;
    ARROW_ASSIGN_OR_RAISE(const Test test, ParseTest((*fields_)[column], negated, literals));
    return Predicate(name, test, std::move(literals));
  }

  Result<Predicate> ParseComparison(const DataField& field, Test test) {
    if (rest_.starts_with('`') || FindField(*fields_, NextWord())) {
      ARROW_ASSIGN_OR_RAISE(std::string other, TakeText("`", "a column"));
      return Predicate::CompareColumns(field.name, test, std::move(other));
    }
    List literals;
    ARROW_RETURN_NOT_OK(AddLiteral(field, test, literals));
    return Predicate(field.name, test, std::move(literals));
  }

  Result<Test> ParseTest(const DataField& field, bool negated, List& literals) {
    const bool is_null_test = Skip("is");
    if (Skip("not")) negated = !negated;
    if (is_null_test) {
      ARROW_RETURN_NOT_OK(Expect("null"));
      return negated ? Test::kIsNotNull : Test::kIsNull;
    }
    if (Skip("in")) {
      const Test test = negated ? Test::kNotIn : Test::kIn;
      ARROW_RETURN_NOT_OK(AddList(field, test, literals));
      return test;
    }
    if (Skip("between")) {
      const Test test = negated ? Test::kNotBetween : Test::kBetween;
      ARROW_RETURN_NOT_OK(AddLiteral(field, test, literals));
      ARROW_RETURN_NOT_OK(Expect("and"));
      ARROW_RETURN_NOT_OK(AddLiteral(field, test, literals));
      return test;
    }
    if (!Skip("like")) return Unexpected("a comparison, IS, IN, BETWEEN or LIKE");
    if (negated) return Error(ErrorKind::kUnsupported, "LIKE cannot be negated");
    ARROW_RETURN_NOT_OK(AddLiteral(field, Test::kLike, literals));
    return Test::kLike;
  }

  Status AddList(const DataField& field, Test test, List& literals) {
    ARROW_RETURN_NOT_OK(Expect("("));
    do {
      ARROW_RETURN_NOT_OK(AddLiteral(field, test, literals));
    } while (Skip(","));
    return Expect(")");
  }

  Status AddLiteral(const DataField& field, Test test, List& literals) {
    const std::string_view word = NextWord();
    if (AsciiLower(word) == "null")
      return Error(ErrorKind::kInvalidArgument, "nothing compares with NULL; use IS NULL");
    if (FindField(*fields_, word))
      return Error(ErrorKind::kUnsupported,
                   "this test takes no second column; put {} in quotes if it is text", word);
    const bool may_be_name = !rest_.starts_with('\'');
    ARROW_ASSIGN_OR_RAISE(const std::string text, TakeText("'\"", "a value"));
    // In double quotes, standard SQL sees a name and Spark sees text.
    if (may_be_name && FindField(*fields_, text)) {
      return Error(ErrorKind::kInvalidArgument,
                   "{} in double quotes may be a column or text; put a column in backticks, and "
                   "text in single quotes",
                   Quote(text));
    }
    if (may_be_name && MayBeMisspeltColumn(text, field, test)) {
      return Error(ErrorKind::kColumnNotFound,
                   "there is no column {}; put it in single quotes if it is text", Quote(text));
    }
    if (!literals.emplace_back(ValueOf(text, field.type.kind())).is_null()) return Status::OK();
    return Error(ErrorKind::kInvalidArgument, "column {} is {}, and cannot be compared with {}",
                 Quote(field.name), field.type.ToString(), Quote(text));
  }

  std::string_view rest_;
  const std::vector<DataField>* fields_;
};

}  // namespace

Result<Predicate> Predicate::Parse(std::string_view text, const std::vector<DataField>& fields) {
  return Annotate(PredicateParser(text, fields).ParseAll(), "the filter");
}

}  // namespace headrace
