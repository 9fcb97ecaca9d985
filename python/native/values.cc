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

// These three set `value` where it stands, since to move a Value costs more than to make one. They
// return false, and leave it as it was, if they do not take the object.

bool TakeDecimal(nb::handle number, Value& value) {
  Decimal decimal;
  int32_t precision = 0;
  const nb::str text(number);
  const bool fits =
      arrow::Decimal128::FromString(text.c_str(), &decimal.unscaled, &precision, &decimal.scale)
          .ok() &&
      precision <= 38;
  if (fits) value.emplace<Decimal>(decimal);
  return fits;
}

bool TakeText(PyObject* object, Value& value) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object, &size);
  if (text == nullptr) {
    PyErr_Clear();  // A lone surrogate.
    return false;
  }
  value.emplace<std::string>(text, size);
  return true;
}

// The tests that walk the bases of a class come after those that do not.
bool TakeScalar(nb::handle object, Value& value) {
  PyObject* raw = object.ptr();
  if (PyUnicode_Check(raw)) return TakeText(raw, value);
  if (object.type().is(decimal_type)) return TakeDecimal(object, value);
  if (object.is_none()) {
    value.emplace<std::monostate>();
  } else if (PyBool_Check(raw)) {
    value.emplace<bool>(raw == Py_True);
  } else if (PyLong_Check(raw)) {
    int overflow = 0;
    const int64_t integer = PyLong_AsLongLongAndOverflow(raw, &overflow);
    if (overflow != 0) return TakeDecimal(object, value);
    value.emplace<int64_t>(integer);
  } else if (PyBytes_Check(raw)) {
    value.emplace<Bytes>().data.assign(PyBytes_AS_STRING(raw), PyBytes_GET_SIZE(raw));
  } else if (PyDateTime_CheckExact(raw)) {  // A subclass, such as pandas's, may hold more.
    value.emplace<Timestamp>(TimestampOf(object));
  } else if (PyDate_CheckExact(raw)) {
    value.emplace<Date>(Date{DaysOf(raw)});
  } else if (PyFloat_Check(raw)) {
    value.emplace<double>(PyFloat_AS_DOUBLE(raw));
  } else if (PyTime_Check(raw) && PyDateTime_TIME_GET_TZINFO(raw) == Py_None) {
    value.emplace<Time>(Time{
        1000 * MicrosOf(PyDateTime_TIME_GET_HOUR(raw), PyDateTime_TIME_GET_MINUTE(raw),
                        PyDateTime_TIME_GET_SECOND(raw), PyDateTime_TIME_GET_MICROSECOND(raw))});
  } else {
    return false;
  }
  return true;
}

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

void Convert(nb::handle object, const Place& place, Value& value);

// Converting an item can run Python code, which may change the list. So each item is held, and the
// length is read afresh.
void ConvertItems(PyObject* list_or_tuple, const Place& place, List& values) {
  // The writer of a table with a primary key adds the row's kind.
  values.reserve(PySequence_Fast_GET_SIZE(list_or_tuple) + (place.depth == 0 ? 1 : 0));
  // The cells of a row lie far apart in memory, so the waits for them had better overlap.
  for (Py_ssize_t i = 0; place.depth == 0 && i < PySequence_Fast_GET_SIZE(list_or_tuple); ++i)
    __builtin_prefetch(PySequence_Fast_GET_ITEM(list_or_tuple, i));
  for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(list_or_tuple); ++i) {
    const nb::object item = nb::borrow(PySequence_Fast_GET_ITEM(list_or_tuple, i));
    Value& value = values.emplace_back();
    if (!TakeScalar(item, value)) Convert(item, place.Inside(i), value);
  }
}

void ConvertEntries(const nb::dict& dict, const Place& place, Entries& entries) {
  entries.keys.reserve(dict.size());
  entries.values.reserve(dict.size());
  for (const auto [key, value] : dict) {
    Convert(key, place.Inside(0, key), entries.keys.emplace_back());
    Convert(value, place.Inside(0, key), entries.values.emplace_back());
  }
}

void ConvertRare(nb::handle object, const Place& place, Value& value) {
  if (std::optional<Value> tensor = ValueOfNumpyArray(object)) {
    value = std::move(*tensor);
    return;
  }
  const nb::object plain = Helper("simplify")(object);
  if (plain.ptr() == Py_NotImplemented || plain.type().is(object.type())) place.Refuse(object);
  if (!nb::isinstance(plain, Helper("Instant"))) return Convert(plain, place, value);
  value =
      Timestamp{nb::cast<int64_t>(plain[0]), nb::cast<int32_t>(plain[1]), nb::cast<bool>(plain[2])};
}

void Convert(nb::handle object, const Place& place, Value& value) {
  if (place.depth > kMaxDepth) place.Refuse(object);
  if (PyList_CheckExact(object.ptr()) || PyTuple_CheckExact(object.ptr())) {
    ConvertItems(object.ptr(), place, value.emplace<List>());
  } else if (PyDict_Check(object.ptr())) {
    ConvertEntries(nb::borrow<nb::dict>(object), place, value.emplace<Entries>());
  } else if (!TakeScalar(object, value)) {
    ConvertRare(object, place, value);
  }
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

std::optional<Value> ScalarOf(nb::handle object) {
  std::optional<Value> scalar(std::in_place);
  if (!TakeScalar(object, *scalar)) scalar.reset();
  return scalar;
}

Value ToValue(nb::handle object) {
  Value value;
  Convert(object, {}, value);
  return value;
}

nb::object ToPython(const Value& value) {
  return std::visit(ToObject(), static_cast<const Value::variant&>(value));
}

nb::tuple ToPython(const List& values) {
  nb::list objects;
  for (const Value& value : values) objects.append(ToPython(value));
  return nb::tuple(objects);
}

}  // namespace headrace::python
