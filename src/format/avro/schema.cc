#include "format/avro/schema.h"

#include <map>
#include <utility>

#include <arrow/type.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

using Kind = AvroType::Kind;

class Parser {
 public:
  Result<AvroType> Parse(const Json& json, int depth) {
    // A name can stand for a large record, so a short schema could otherwise expand without end.
    constexpr int kMaxTypeCount = 100'000;
    if (depth > 2 * kMaxNestingDepth || ++type_count_ > kMaxTypeCount) {
      return Error(ErrorKind::kCorruptTable, "the Avro schema is too deep or too large");
    }
    if (json.is_array()) return ParseUnion(json, depth);
    const auto name = (json.is_object() ? json.at("type") : json).get<std::string>();
    if (name == "int") return AvroType{Kind::kInt};
    if (name == "long") return AvroType{Kind::kLong};
    if (name == "string") return AvroType{Kind::kString};
    if (name == "bytes") return AvroType{Kind::kBytes};
    if (name == "record") return ParseRecord(json, depth);
    if (name == "array") {
      ARROW_ASSIGN_OR_RAISE(AvroType item, Parse(json.at("items"), depth + 1));
      return AvroType{Kind::kArray, {}, {}, {std::move(item)}};
    }
    const auto record = records_.find(SimpleName(name));
    if (record != records_.end()) return ParseRecord(*record->second, depth);
    return Error(ErrorKind::kUnsupported, "the Avro type {} is not supported", Quote(name));
  }

 private:
  static std::string SimpleName(const std::string& name) {
    return name.substr(name.rfind('.') + 1);
  }

  Result<AvroType> ParseUnion(const Json& branches, int depth) {
    if (branches.size() != 2 || (branches[0] == "null") == (branches[1] == "null")) {
      return Error(ErrorKind::kUnsupported, "an Avro union must be of null and one other type");
    }
    const int null_branch = branches[0] == "null" ? 0 : 1;
    ARROW_ASSIGN_OR_RAISE(AvroType type, Parse(branches[1 - null_branch], depth + 1));
    if (type.null_branch) return Error(ErrorKind::kCorruptTable, "an Avro union holds a union");
    type.null_branch = null_branch;
    return type;
  }

  Result<AvroType> ParseRecord(const Json& json, int depth) {
    AvroType record;
    for (const Json& field : json.at("fields")) {
      ARROW_ASSIGN_OR_RAISE(AvroType child, Parse(field.at("type"), depth + 1));
      child.field_name = field.at("name").get<std::string>();
      record.children.push_back(std::move(child));
    }
    // With this, every value takes at least a byte, which bounds any count in a file.
    if (record.children.empty()) return Error(ErrorKind::kUnsupported, "an Avro record is empty");
    records_.emplace(SimpleName(json.at("name").get<std::string>()), &json);
    return record;
  }

  std::map<std::string, const Json*> records_;
  int type_count_ = 0;
};

Result<Json> RecordJson(const std::vector<DataField>& fields, const std::string& name);
Result<Json> TypeJson(const DataType& type, const std::string& name);

Result<Json> RequiredTypeJson(const DataType& type, const std::string& name) {
  const TypeKind kind = type.kind();
  if (IsInteger(kind)) return Json(kind == TypeKind::kBigInt ? "long" : "int");
  if (IsText(kind)) return Json("string");
  if (IsBinary(kind)) return Json("bytes");
  if (kind == TypeKind::kRow) return RecordJson(type.children(), name);
  if (kind == TypeKind::kTimestamp && TicksPerSecond(type) == 1000) {
    return Json{{"type", "long"}, {"logicalType", "timestamp-millis"}};
  }
  if (kind == TypeKind::kArray) {
    ARROW_ASSIGN_OR_RAISE(Json items, TypeJson(type.children()[0].type, name));
    return Json{{"type", "array"}, {"items", std::move(items)}};
  }
  return Error(ErrorKind::kUnsupported, "{} cannot be written as Avro", type.ToString());
}

Result<Json> TypeJson(const DataType& type, const std::string& name) {
  ARROW_ASSIGN_OR_RAISE(Json json, RequiredTypeJson(type, name));
  return type.nullable() ? Json::array({"null", std::move(json)}) : std::move(json);
}

Result<Json> RecordJson(const std::vector<DataField>& fields, const std::string& name) {
  Json list = Json::array();
  for (const DataField& field : fields) {
    ARROW_ASSIGN_OR_RAISE(Json type, TypeJson(field.type, name + "_" + field.name));
    list.push_back({{"name", field.name}, {"type", std::move(type)}});
    if (field.type.nullable()) list.back()["default"] = nullptr;
  }
  return Json{{"type", "record"}, {"name", name}, {"fields", std::move(list)}};
}

}  // namespace

Result<AvroType> AvroType::Parse(std::string_view json) {
  return ReadJson(json, ErrorKind::kCorruptTable,
                  [](const Json& parsed) { return Parser().Parse(parsed, 0); });
}

std::shared_ptr<arrow::DataType> AvroType::ToArrow() const {
  switch (kind) {
    case Kind::kInt:
      return arrow::int32();
    case Kind::kLong:
      return arrow::int64();
    case Kind::kString:
      return arrow::utf8();
    case Kind::kBytes:
      return arrow::binary();
    case Kind::kArray:
      return arrow::list(children[0].ToArrow());
    case Kind::kRecord:
      break;
  }
  arrow::FieldVector fields;
  for (const AvroType& child : children) {
    fields.push_back(arrow::field(child.field_name, child.ToArrow()));
  }
  return arrow::struct_(fields);
}

Result<std::string> AvroSchemaJson(const std::vector<DataField>& fields) {
  ARROW_ASSIGN_OR_RAISE(Json record, RecordJson(fields, "record"));
  record["namespace"] = "org.apache.paimon.avro.generated";
  return record.dump();
}

}  // namespace headrace
