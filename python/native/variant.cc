// Python's objects into variants, and back.

#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <headrace/variant.h>

#include "native/bindings.h"
#include "native/errors.h"
#include "native/values.h"

namespace headrace::python {
namespace {

nb::object VariantHelper(const char* name) {
  return nb::module_::import_("headrace._variant").attr(name);
}

// Set when the module loads, and kept for good.
nb::handle uuid_type;

// Raises for a lone surrogate.
std::string_view Utf8Of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) throw nb::python_error();
  return {data, static_cast<size_t>(size)};
}

void AppendObject(nb::handle object, VariantEncoder& encoder);

// Converting a member may run any code, so the member is held meanwhile.
void AppendDict(nb::handle dict, VariantEncoder& encoder) {
  encoder.StartObject();
  for (const auto [key, value] : nb::borrow<nb::dict>(dict)) {
    if (encoder.has_fault()) return;
    if (!PyUnicode_Check(key.ptr())) VariantHelper("refuse_key")(key);
    encoder.Key(Utf8Of(key));
    AppendObject(nb::borrow(value), encoder);
  }
  encoder.End();
}

void AppendSequence(nb::handle sequence, VariantEncoder& encoder) {
  encoder.StartArray();
  for (const nb::handle item : sequence) {
    if (encoder.has_fault()) return;
    AppendObject(item, encoder);
  }
  encoder.End();
}

void AppendRareObject(nb::handle object, VariantEncoder& encoder) {
  if (const nb::object parts = VariantHelper("parts_of")(object); !parts.is_none()) {
    encoder.AppendEncoded(
        {ViewOf(nb::cast<nb::bytes>(parts[0])), ViewOf(nb::cast<nb::bytes>(parts[1]))});
  } else if (const nb::object plain = VariantHelper("plain_of")(object); !plain.is(object)) {
    AppendObject(plain, encoder);
  } else {
    encoder.Append(ToValue(object));
  }
}

void AppendObject(nb::handle object, VariantEncoder& encoder) {
  if (PyUnicode_Check(object.ptr())) {
    encoder.AppendString(Utf8Of(object));
  } else if (PyDict_Check(object.ptr())) {
    AppendDict(object, encoder);
  } else if (PyList_Check(object.ptr()) || PyTuple_CheckExact(object.ptr())) {
    AppendSequence(object, encoder);
  } else if (const std::optional<Value> scalar = ScalarOf(object)) {
    encoder.Append(*scalar);
  } else if (nb::isinstance(object, uuid_type)) {
    encoder.AppendUuid(ViewOf(nb::cast<nb::bytes>(object.attr("bytes"))));
  } else {
    AppendRareObject(object, encoder);
  }
}

nb::tuple FinishParts(VariantEncoder& encoder) {
  const EncodedVariant variant = Unwrap(encoder.Finish());
  return nb::make_tuple(ToBytes(variant.value), ToBytes(variant.metadata));
}

class ObjectMaker final : public VariantVisitor {
 public:
  void OnScalar(const Value& value) override { Add(ToPython(value)); }
  void OnString(std::string_view text) override { Add(nb::str(text.data(), text.size())); }
  void OnFloat(float value) override { Add(nb::float_(static_cast<double>(value))); }
  void OnUuid(std::string_view big_endian_bytes) override {
    Add(uuid_type(nb::arg("bytes") = ToBytes(big_endian_bytes)));
  }

  void OnObject() override { Open(nb::dict()); }
  void OnArray() override { Open(nb::list()); }
  void OnEnd() override { open_.pop_back(); }

  // Objects share their keys as they do in the variant, which may name a long one many times.
  void OnKey(size_t id, std::string_view key) override {
    nb::object& known = keys_[id];
    if (!known.is_valid()) known = nb::str(key.data(), key.size());
    key_ = known;
  }

  nb::object result() const { return result_; }

 private:
  void Add(const nb::object& value) {
    if (open_.empty()) {
      result_ = value;
    } else if (PyList_Check(open_.back().ptr())) {
      nb::borrow<nb::list>(open_.back()).append(value);
    } else {
      open_.back()[key_] = value;
    }
  }

  void Open(nb::object container) {
    Add(container);
    open_.push_back(std::move(container));
  }

  nb::object result_;
  std::vector<nb::object> open_;
  std::unordered_map<size_t, nb::object> keys_;
  nb::handle key_;
};

}  // namespace

void BindVariant(nb::module_& module) {
  uuid_type = nb::object(nb::module_::import_("uuid").attr("UUID")).release();

  // An encoder that has raised is of no further use.
  nb::class_<VariantEncoder>(module, "VariantEncoder")
      .def(nb::init())
      .def(
          "encode",
          [](VariantEncoder& self, nb::handle object) {
            AppendObject(object, self);
            return FinishParts(self);
          },
          nb::arg().none())
      .def("encode_json", [](VariantEncoder& self, const nb::str& json) {
        self.AppendJson(Utf8Of(json));
        return FinishParts(self);
      });

  module.def("check_variant", [](const nb::bytes& value, const nb::bytes& metadata) {
    Unwrap(EncodedVariant{ViewOf(value), ViewOf(metadata)}.Check());
  });
  module.def("variant_to_json", [](const nb::bytes& value, const nb::bytes& metadata) {
    return Unwrap(EncodedVariant{ViewOf(value), ViewOf(metadata)}.ToJson());
  });
  module.def("variant_to_python", [](const nb::bytes& value, const nb::bytes& metadata) {
    ObjectMaker maker;
    Unwrap(EncodedVariant{ViewOf(value), ViewOf(metadata)}.Visit(maker));
    return maker.result();
  });
}

}  // namespace headrace::python
