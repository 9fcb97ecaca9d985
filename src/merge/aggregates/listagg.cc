#include "merge/aggregates/listagg.h"

#include <algorithm>
#include <deque>
#include <string>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "merge/aggregates/keyed_list.h"

namespace headrace {
namespace {

bool IsBlank(const Value& text) {
  return text.is_null() || Trim(std::get<std::string>(text)).empty();
}

// Text that grows at both ends.
class JoinedText {
 public:
  /// With `skips_copies`, a piece that equals the whole text is left out.
  JoinedText(std::string_view first, std::string_view delimiter, bool skips_copies)
      : text_(first.begin(), first.end()), delimiter_(delimiter), skips_copies_(skips_copies) {}

  void Append(std::string_view piece) {
    if (Skips(piece)) return;
    for (const std::string_view part : {delimiter_, piece})
      text_.insert(text_.end(), part.begin(), part.end());
  }

  void Prepend(std::string_view piece) {
    if (Skips(piece)) return;
    for (const std::string_view part : {delimiter_, piece})
      text_.insert(text_.begin(), part.begin(), part.end());
  }

  std::string Finish() const { return {text_.begin(), text_.end()}; }

 private:
  bool Skips(std::string_view piece) const {
    return skips_copies_ && std::ranges::equal(text_, piece);
  }

  std::deque<char> text_;
  std::string_view delimiter_;
  bool skips_copies_;
};

// Text as the tokens between its delimiters. Tokens that are added are left out if they are blank
// or are there already, but the text to which they are added keeps its own blanks and repeats.
class DistinctTokens {
 public:
  /// The delimiter is not empty.
  DistinctTokens(std::string_view first, std::string_view delimiter) : delimiter_(delimiter) {
    PushUnchecked(first);
  }

  void Append(std::string_view piece) {
    for (Value& token : Split(piece)) AppendToken(std::move(token));
  }

  void Prepend(std::string_view piece) {
    DistinctTokens older(piece, delimiter_);
    while (older.HasAmbiguousEnd() && !tokens_.empty()) older.AppendToken(tokens_.PopFront().key);
    for (const Value& token : std::exchange(unchecked_, std::move(older.unchecked_))) {
      if (IsBlank(token)) {
        tokens_.EraseAll(token);
      } else {
        tokens_.TakeRepeats(token);
      }
    }
    tokens_.PrependAndMerge(older.tokens_.TakeItems(), [](Value&, const Value&) {});
  }

  std::string Finish() {
    std::string text;
    for (const Value& token : tokens_.TakeKeys())
      text.append(std::get<std::string>(token)).append(delimiter_);
    text.resize(text.size() - delimiter_.size());
    return text;
  }

 private:
  List Split(std::string_view text) const {
    List tokens;
    for (size_t end = 0; (end = text.find(delimiter_)) != std::string_view::npos;
         text.remove_prefix(end + delimiter_.size())) {
      tokens.emplace_back(std::string(text.substr(0, end)));
    }
    tokens.emplace_back(std::string(text));
    return tokens;
  }

  // Whether a delimiter behind the last token would be found too early, as "||" is behind "a|".
  bool HasAmbiguousEnd() const {
    const std::string_view last = std::get<std::string>(tokens_.back().key);
    const std::string_view end =
        last.substr(last.size() - std::min(last.size(), delimiter_.size()));
    return std::string(end).append(delimiter_).find(delimiter_) < end.size();
  }

  void AppendToken(Value token) {
    if (IsBlank(token) || tokens_.Find(token) != nullptr) return;
    if (HasAmbiguousEnd()) {
      std::string last = std::get<std::string>(tokens_.PopBack().key);
      PushUnchecked(last.append(delimiter_).append(std::get<std::string>(token)));
    } else {
      tokens_.PushBack({std::move(token)});
    }
  }

  void PushUnchecked(std::string_view text) {
    for (Value& token : Split(text)) {
      unchecked_.push_back(token);
      tokens_.PushBack({std::move(token)});
    }
  }

  std::string_view delimiter_;
  KeyedList tokens_;
  List unchecked_;  // Only these tokens can be blank or repeated.
};

class ListAgg final : public Combiner {
 public:
  explicit ListAgg(const AggregateOptions& options)
      : delimiter_(options.delimiter), is_distinct_(options.is_distinct) {}

  Traits traits() const override { return {.tidies_first_value = true}; }
  Value Neutral() const override { return std::string(); }

  Result<Value> Combine(Value held, const FoldSteps& steps) const override {
    FoldSteps rest = steps;
    for (; !rest.all.empty() && IsBlank(held); rest.all = rest.all.subspan(1)) {
      Value next = steps.ValueOf(rest.all[0]);
      if (rest.all[0].kind == FoldStep::Kind::kAddBefore || !IsBlank(next)) held = std::move(next);
    }
    if (rest.all.empty()) return held;
    const std::string& first = std::get<std::string>(held);
    if (is_distinct_ && !delimiter_.empty()) return Join(DistinctTokens(first, delimiter_), rest);
    // Without a delimiter, the whole text is one token.
    return Join(JoinedText(first, delimiter_, /*skips_copies=*/is_distinct_), rest);
  }

 private:
  template <typename Text>
  static Value Join(Text text, const FoldSteps& steps) {
    for (const FoldStep step : steps.all) {
      const Value piece = steps.ValueOf(step);
      if (IsBlank(piece)) continue;
      if (step.kind == FoldStep::Kind::kAddBefore) {
        text.Prepend(std::get<std::string>(piece));
      } else {
        text.Append(std::get<std::string>(piece));
      }
    }
    return text.Finish();
  }

  std::string delimiter_;
  bool is_distinct_;
};

}  // namespace

CombinerPtr MakeListAgg(const AggregateOptions& options) {
  return std::make_shared<ListAgg>(options);
}

}  // namespace headrace
