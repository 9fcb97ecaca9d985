#include "format/orc/foreign_types.h"

#include <set>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

Result<DataType> ScalarTypeOf(const OrcType& stored) {
  switch (stored.kind) {
    case orc::kBoolean:
      return DataType::Parse("BOOLEAN");
    case orc::kByte:
      return DataType::Parse("TINYINT");
    case orc::kShort:
      return DataType::Parse("SMALLINT");
    case orc::kInt:
      return DataType::Parse("INT");
    case orc::kLong:
      return DataType::Parse("BIGINT");
    case orc::kFloat:
      return DataType::Parse("FLOAT");
    case orc::kDouble:
      return DataType::Parse("DOUBLE");
    case orc::kString:
    case orc::kVarChar:
    case orc::kChar:
      return DataType::Parse("STRING");
    case orc::kBinary:
      return DataType::Parse("BYTES");
    case orc::kDate:
      return DataType::Parse("DATE");
    case orc::kTimestamp:
      return DataType::Parse("TIMESTAMP(6)");
    case orc::kInstant:
      return DataType::Parse("TIMESTAMP_LTZ(6)");
    case orc::kDecimal:
      // ORC's own readers give Hive 0.11's decimals this type too.
      if (stored.precision == 0) return DataType::Parse("DECIMAL(38, 6)");
      return DataType::Parse(Format("DECIMAL({}, {})", stored.precision, stored.scale));
    default:
      return Error(ErrorKind::kUnsupported, "Paimon has no type for ORC's {}",
                   stored.kind == orc::kUnion ? "unions" : Format("kind {}", stored.kind));
  }
}

class TypeTree {
 public:
  explicit TypeTree(const std::vector<OrcType>& types) : types_(&types) {}

  Result<DataType> TypeOf(uint64_t column, int depth) {
    // A damaged file could name one column many times over, at every depth.
    if (!visited_.insert(column).second) return DamagedOrc();
    if (depth > kMaxNestingDepth)
      return Error(ErrorKind::kUnsupported, "it nests more than {} deep", kMaxNestingDepth);
    const OrcType& stored = (*types_)[column];
    if (stored.kind == orc::kStruct) return RowOf(stored, depth);
    if (stored.kind != orc::kList && stored.kind != orc::kMap) return ScalarTypeOf(stored);
    ARROW_ASSIGN_OR_RAISE(DataType first, TypeOf(stored.children[0], depth + 1));
    if (stored.kind == orc::kList) return DataType::Array(std::move(first));
    ARROW_ASSIGN_OR_RAISE(DataType second, TypeOf(stored.children[1], depth + 1));
    return DataType::Map(std::move(first), std::move(second));
  }

 private:
  Result<DataType> RowOf(const OrcType& stored, int depth) {
    std::vector<DataField> fields;
    std::set<std::string_view> names;
    for (size_t i = 0; i < stored.names.size(); ++i) {
      const std::string& name = stored.names[i];
      if (!names.insert(name).second)
        return Error(ErrorKind::kInvalidData, "the field {} is given twice", Quote(name));
      ARROW_ASSIGN_OR_RAISE(DataType type, TypeOf(stored.children[i], depth + 1));
      fields.push_back({name, std::move(type)});
    }
    return DataType::Row(std::move(fields));
  }

  const std::vector<OrcType>* types_;
  std::set<uint64_t> visited_;
};

}  // namespace

Result<std::vector<DataField>> ColumnsOfForeignOrc(const OrcFile& file) {
  const OrcType& root = file.types()[0];
  TypeTree tree(file.types());
  std::vector<DataField> columns;
  for (size_t i = 0; i < root.names.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(DataType type, Annotate(tree.TypeOf(root.children[i], 1),
                                                  "column " + Quote(root.names[i])));
    columns.push_back({root.names[i], std::move(type)});
  }
  return columns;
}

DataType WithFinestTimestamps(const DataType& type, const std::set<int>& far_leaves,
                              bool are_instants, int& next_leaf) {
  std::vector<DataField> children = type.children();
  for (DataField& child : children)
    child.type = WithFinestTimestamps(child.type, far_leaves, are_instants, next_leaf);
  if (!children.empty()) return WithChildren(type, std::move(children));
  const bool is_far = far_leaves.contains(next_leaf++);
  if (!IsTimestamp(type.kind())) return type;
  const bool is_zoned = are_instants || type.kind() == TypeKind::kZonedTimestamp;
  return DataType::Parse(Format("TIMESTAMP{}({})", is_zoned ? "_LTZ" : "", is_far ? 6 : 9))
      ->WithNullable(type.nullable());
}

}  // namespace headrace
