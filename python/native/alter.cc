#include <headrace/schema.h>
#include <headrace/schema_change.h>

#include "native/errors.h"

namespace headrace::python {
namespace {

using Text = std::optional<std::string>;

// A type crosses as the one field of a schema.
DataType TypeOf(std::string_view json) { return Unwrap(Schema::FromJson(json)).fields.at(0).type; }

}  // namespace

void BindAlter(nb::module_& module) {
  nb::enum_<ColumnPosition::Kind>(module, "PositionKind")
      .value("FIRST", ColumnPosition::Kind::kFirst)
      .value("LAST", ColumnPosition::Kind::kLast)
      .value("BEFORE", ColumnPosition::Kind::kBefore)
      .value("AFTER", ColumnPosition::Kind::kAfter);
  nb::class_<ColumnPosition>(module, "ColumnPosition")
      .def(nb::init<ColumnPosition::Kind, std::string>());

  nb::class_<SchemaChange>(module, "SchemaChange")
      .def_static("add",
                  [](FieldPath path, std::string_view type, Text comment,
                     std::optional<ColumnPosition> position) -> SchemaChange {
                    return AddColumn{std::move(path), TypeOf(type), std::move(comment),
                                     std::move(position)};
                  })
      .def_static("drop",
                  [](FieldPath path) -> SchemaChange { return DropColumn{std::move(path)}; })
      .def_static("rename",
                  [](FieldPath path, std::string name) -> SchemaChange {
                    return RenameColumn{std::move(path), std::move(name)};
                  })
      .def_static("move",
                  [](FieldPath path, ColumnPosition position) -> SchemaChange {
                    return MoveColumn{std::move(path), std::move(position)};
                  })
      .def_static("set_type",
                  [](FieldPath path, std::string_view type, bool keep_nullability) -> SchemaChange {
                    return SetColumnType{std::move(path), TypeOf(type), keep_nullability};
                  })
      .def_static("set_nullability",
                  [](FieldPath path, bool nullable) -> SchemaChange {
                    return SetColumnNullability{std::move(path), nullable};
                  })
      .def_static("set_comment",
                  [](FieldPath path, Text comment) -> SchemaChange {
                    return SetColumnComment{std::move(path), std::move(comment)};
                  })
      .def_static("set_default",
                  [](FieldPath path, Text value) -> SchemaChange {
                    return SetColumnDefault{std::move(path), std::move(value)};
                  })
      .def_static("set_option",
                  [](std::string key, Text value) -> SchemaChange {
                    return SetOption{std::move(key), std::move(value)};
                  })
      .def_static("set_table_comment",
                  [](Text comment) -> SchemaChange { return SetTableComment{std::move(comment)}; });
}

}  // namespace headrace::python
