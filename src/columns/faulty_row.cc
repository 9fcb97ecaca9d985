#include "columns/faulty_row.h"

#include <string>

#include <arrow/array.h>
#include <arrow/scalar.h>

#include "base/error.h"
#include "base/text.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

std::string DescribeValue(const ArrayPtr& single, const DataType& type) {
  if (ContainsKind(type, TypeKind::kBlob)) return "";
  const Result<ArrayPtr> plain = ToPlainLayout(single, kMaxArrayBytes);
  if (!plain.ok() || (*plain)->IsNull(0)) return "";
  const auto scalar = (*plain)->GetScalar(0);
  return scalar.ok() ? ", value " + Quote((*scalar)->ToString()) : "";
}

}  // namespace

// The checks run on whole arrays. Only after one has failed do we halve our way to the row.
Result<ArrayPtr> ConformOrNameRow(const ArrayPtr& input, const DataField& field,
                                  int64_t first_row_number,
                                  const std::function<Result<ArrayPtr>(const ArrayPtr&)>& conform) {
  Result<ArrayPtr> result = conform(input);
  if (result.ok() || result.status().IsOutOfMemory()) return result;
  if (result.status().IsCapacityError() && input->length() > 1) return result;

  const std::string name = "column " + Quote(field.name);
  ARROW_RETURN_NOT_OK(Blame(conform(input->Slice(0, 0)).status(), ErrorKind::kInvalidData, name));
  if (input->length() == 1) {
    if (result.status().IsCapacityError()) {
      return Error(ErrorKind::kInvalidData, "{}, row {}: the value is too large", name,
                   first_row_number);
    }
    const bool is_readable = !result.status().IsIndexError();
    return Blame(result.status(), ErrorKind::kInvalidData,
                 Format("{}, row {}{}", name, first_row_number,
                        is_readable ? DescribeValue(input, field.type) : ""));
  }
  const int64_t half = input->length() / 2;
  ARROW_RETURN_NOT_OK(ConformOrNameRow(input->Slice(0, half), field, first_row_number, conform));
  ARROW_RETURN_NOT_OK(
      ConformOrNameRow(input->Slice(half), field, first_row_number + half, conform));
  // Some faults of a layout show only in the whole.
  if (result.status().IsIndexError()) return Blame(result.status(), ErrorKind::kInvalidData, name);
  return Status::CapacityError("each half fits, but not the whole");
}

}  // namespace headrace
