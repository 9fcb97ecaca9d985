#include "native/values.h"

#include <datetime.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "native/tensors.h"

namespace headrace::python {
namespace {

constexpr int64_t kMicrosPerSecond = 1'000'000;
constexpr int64_t kMicrosPerDay = 86'400 * kMicrosPerSecond;

// Deeper than any type, so only a value that holds itself gets here.
constexpr int kMaxDepth = 200;

// What is rare or awkward in C++ is done in Python.
nb::object Helper(const char* name) { return nb::module_::import_("headrace._values").attr(name); }

// Set when the module loads, and kept for good.
nb::handle decimal_type;

int32_t DaysOf(PyObject* date) {
  const std::chrono::sys_days day = std::chrono::year(PyDateTime_GET_YEAR(date)) /
                                    PyDateTime_GET_MONTH(date) / PyDateTime_GET_DAY(date);
  return static_cast<int32_t>(day.time_since_epoch().count());
}

int64_t MicrosOf(int64_t hour, int64_t minute, int64_t second, int64_t micros) {
  return (((((hour * 60) + minute) * 60) + second) * kMicrosPerSecond) + micros;
}

Timestamp TimestampOf(nb::handle object) {
  PyObject* time = object.ptr();
  int64_t micros = (DaysOf(time) * kMicrosPerDay) + MicrosOf(PyDateTime_DATE_GET_HOUR(time),
                                                             PyDateTime_DATE_GET_MINUTE(time),
                                                             PyDateTime_DATE_GET_SECOND(time),
                                                             PyDateTime_DATE_GET_MICROSECOND(time));
  const nb::object offset =
      PyDateTime_DATE_GET_TZINFO(time) == Py_None ? nb::none() : object.attr("utcoffset")();
  if (!offset.is_none()) {
    micros -= MicrosOf(int64_t{24} * PyDateTime_DELTA_GET_DAYS(offset.ptr()), 0,
                       PyDateTime_DELTA_GET_SECONDS(offset.ptr()),
                       PyDateTime_DELTA_GET_MICROSECONDS(offset.ptr()));
  }
  const std::chrono::microseconds exact(micros);
  const auto millis = std::chrono::floor<std::chrono::milliseconds>(exact);
  return {millis.count(), static_cast<int32_t>((exact - millis).count() * 1000), !offset.is_none()};
}

std::optional<Value> DecimalOf(nb::handle number) {
  Decimal decimal;
  int32_t precision = 0;
  const nb::str text(number);
  const bool ok =
      arrow::Decimal128::FromString(text.c_str(), &decimal.unscaled, &precision, &decimal.scale)
          .ok();
  return ok && precision <= 38 ? std::optional<Value>(decimal) : std::nullopt;
}

std::optional<Value> TextOf(PyObject* object) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object, &size);
  if (text != nullptr) return std::string(text, size);
  PyErr_Clear();  // A lone surrogate.
  return std::nullopt;
}

}  // namespace

std::optional<Value> ScalarOf(nb::handle object) {
  PyObject* raw = object.ptr();
  if (object.is_none()) return Value();
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyFloat_Check(raw)) return PyFloat_AS_DOUBLE(raw);
  if (PyUnicode_Check(raw)) return TextOf(raw);
  if (PyBytes_Check(raw)) return Bytes{std::string(PyBytes_AS_STRING(raw), PyBytes_GET_SIZE(raw))};
  if (PyLong_Check(raw)) {
    int overflow = 0;
    const int64_t integer = PyLong_AsLongLongAndOverflow(raw, &overflow);
    return overflow == 0 ? integer : DecimalOf(object);
  }
  // Subclasses, such as pandas's, may hold more than the base class shows.
  if (PyDateTime_CheckExact(raw)) return TimestampOf(object);
  if (PyDate_CheckExact(raw)) return Date{DaysOf(raw)};
  if (PyTime_Check(raw) && PyDateTime_TIME_GET_TZINFO(raw) == Py_None) {
    return Time{1000 * MicrosOf(PyDateTime_TIME_GET_HOUR(raw), PyDateTime_TIME_GET_MINUTE(raw),
                                PyDateTime_TIME_GET_SECOND(raw),
                                PyDateTime_TIME_GET_MICROSECOND(raw))};
  }
  return object.type().is(decimal_type) ? DecimalOf(object) : std::nullopt;
}

namespace {

// Where in a row a value is: how deep, and in the column of which position or key.
struct Place {
  Place Inside(size_t item_position, nb::handle item_key = {}) const {
    return depth == 0 ? Place{1, item_position, item_key} : Place{depth + 1, position, key};
  }

  [[noreturn]] void Refuse(nb::handle object) const {
    const nb::object column = key.is_valid() ? nb::borrow(key) : nb::int_(position);
    const nb::object error = Helper("UnknownValueError")(object, depth == 0 ? nb::none() : column);
    PyErr_SetObject(error.type().ptr(), error.ptr());
    throw nb::python_error();
  }

  int depth = 0;
  size_t position = 0;
  nb::handle key;
};

Value Convert(nb::handle object, const Place& place) {
  if (place.depth > kMaxDepth) place.Refuse(object);
  if (std::optional<Value> scalar = ScalarOf(object)) return std::move(*scalar);
  if (PyList_Check(object.ptr()) || PyTuple_CheckExact(object.ptr())) {
    List values;
    values.reserve(nb::len(object));
    for (const nb::handle item : object) {
      values.push_back(Convert(item, place.Inside(values.size())));
    }
    return values;
  }
  if (PyDict_Check(object.ptr())) {
    Entries entries;
    for (const auto [key, value] : nb::borrow<nb::dict>(object)) {
      entries.keys.push_back(Convert(key, place.Inside(0, key)));
      entries.values.push_back(Convert(value, place.Inside(0, key)));
    }
    return entries;
  }
  if (std::optional<Value> tensor = ValueOfNumpyArray(object)) return std::move(*tensor);
  const nb::object plain = Helper("simplify")(object);
  if (plain.ptr() == Py_NotImplemented || plain.type().is(object.type())) place.Refuse(object);
  if (!nb::isinstance(plain, Helper("Instant"))) return Convert(plain, place);
  return Timestamp{nb::cast<int64_t>(plain[0]), nb::cast<int32_t>(plain[1]),
                   nb::cast<bool>(plain[2])};
}

struct ToObject {
  nb::object operator()(std::monostate /*null*/) const { return nb::none(); }
  nb::object operator()(const Bytes& bytes) const { return ToBytes(bytes.data); }
  nb::object operator()(const Decimal& decimal) const {
    return decimal_type(Value(decimal).ToString());
  }
  nb::object operator()(const Date& date) const { return Helper("date_of")(date.days_since_epoch); }
  nb::object operator()(const Time& time) const { return Helper("time_of")(time.nanos_of_day); }
  nb::object operator()(const Timestamp& time) const {
    return Helper("datetime_of")(time.millis_since_epoch, time.nanos_of_milli, time.zoned);
  }
  nb::object operator()(const List& values) const { return ToPython(values); }
  nb::object operator()(const Entries& entries) const {
    return nb::make_tuple(ToPython(entries.keys), ToPython(entries.values));
  }
  nb::object operator()(const auto& plain) const { return nb::cast(plain); }
};

}  // namespace

void ImportValueTypes() {
  PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) throw nb::python_error();
  decimal_type = nb::object(nb::module_::import_("decimal").attr("Decimal")).release();
}

Value ToValue(nb::handle object) { return Convert(object, {}); }

nb::object ToPython(const Value& value) {
  return std::visit(ToObject(), static_cast<const Value::variant&>(value));
}

nb::tuple ToPython(const List& values) {
  nb::list objects;
  for (const Value& value : values) objects.append(ToPython(value));
  return nb::tuple(objects);
}

}  // namespace headrace::python
