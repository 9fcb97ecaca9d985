#include "native/tensors.h"

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include <arrow/util/float16.h>

namespace headrace::python {
namespace {

using ReadElement = Value (*)(const char* place);

template <typename Stored, typename Widened>
Value ElementAt(const char* place) {
  Stored element;
  std::memcpy(&element, place, sizeof(element));
  return static_cast<Widened>(element);
}

Value HalfAt(const char* place) {
  uint16_t bits = 0;
  std::memcpy(&bits, place, sizeof(bits));
  return arrow::util::Float16::FromBits(bits).ToDouble();
}

// The formats are those of Python's module `struct`, in the machine's own byte order.
ReadElement ReaderFor(std::string_view format) {
  switch (format.size() == 1 ? format[0] : '\0') {
    case '?':
      return ElementAt<uint8_t, bool>;
    case 'b':
      return ElementAt<int8_t, int64_t>;
    case 'B':
      return ElementAt<uint8_t, int64_t>;
    case 'h':
      return ElementAt<int16_t, int64_t>;
    case 'H':
      return ElementAt<uint16_t, int64_t>;
    case 'i':
      return ElementAt<int32_t, int64_t>;
    case 'I':
      return ElementAt<uint32_t, int64_t>;
    case 'l':
    case 'q':
      return ElementAt<int64_t, int64_t>;
    case 'e':
      return HalfAt;
    case 'f':
      return ElementAt<float, double>;
    case 'd':
      return ElementAt<double, double>;
    default:
      return nullptr;
  }
}

Value ValueOfAxis(const Py_buffer& array, int axis, const char* start, ReadElement read) {
  if (axis == array.ndim) return read(start);
  List items;
  items.reserve(array.shape[axis]);
  for (Py_ssize_t i = 0; i < array.shape[axis]; ++i)
    items.push_back(ValueOfAxis(array, axis + 1, start + (i * array.strides[axis]), read));
  return items;
}

}  // namespace

std::optional<Value> ValueOfNumpyArray(nb::handle object) {
  // A subclass may hold more than its memory shows, such as a mask.
  if (std::string_view(Py_TYPE(object.ptr())->tp_name) != "numpy.ndarray") return std::nullopt;
  Py_buffer array;
  if (PyObject_GetBuffer(object.ptr(), &array, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();  // Dates and times have no format.
    return std::nullopt;
  }
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&array, PyBuffer_Release);
  const ReadElement read = ReaderFor(array.format);
  if (read == nullptr) return std::nullopt;
  return ValueOfAxis(array, 0, static_cast<const char*>(array.buf), read);
}

}  // namespace headrace::python
