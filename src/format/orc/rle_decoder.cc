#include "format/orc/rle_decoder.h"

#include <algorithm>
#include <array>

#include "encoding/varint.h"

namespace headrace {
namespace {

constexpr size_t kMinRepeat = 3;

// A width is given as a code of 5 bits.
int WidthOf(unsigned code) {
  constexpr auto kWide = std::to_array({26, 28, 30, 32, 40, 48, 56, 64});
  code &= 31;
  return code < 24 ? static_cast<int>(code) + 1 : kWide[code - 24];
}

// Hands out the values of one run after another.
template <typename Stored, typename Item, typename ReadRun>
Status ReadRuns(size_t count, const OrcInputStream& input, PodVector<Stored>& run, size_t& position,
                PodVector<Item>& out, const ReadRun& read_run) {
  while (count > 0) {
    if (position == run.size()) {
      run.Truncate(position = 0);
      read_run();
    }
    ARROW_RETURN_NOT_OK(input.status());
    const size_t taken = std::min(count, run.size() - position);
    std::copy_n(run.data() + position, taken, out.Extend(taken));
    position += taken;
    count -= taken;
  }
  return Status::OK();
}

}  // namespace

Status OrcByteDecoder::Read(size_t count, ByteVector& out) {
  return ReadRuns(count, input_, run_, position_, out, [&] {
    const uint8_t header = input_.Byte();
    if (header < 0x80) return run_.Fill(header + kMinRepeat, input_.Byte());
    input_.Read(0x100 - header, run_);
  });
}

Status OrcBitDecoder::Read(size_t count, ByteVector& out) {
  ByteVector bytes;
  ARROW_RETURN_NOT_OK(bytes_.Read((count + 7 - bits_left_) / 8, bytes));
  const uint8_t* next_byte = bytes.data();
  for (uint8_t& bit : std::span(out.Extend(count), count)) {
    if (bits_left_ == 0) {
      byte_ = *next_byte++;
      bits_left_ = 8;
    }
    bit = (byte_ >> --bits_left_) & 1;
  }
  return Status::OK();
}

Status OrcIntegerDecoder::Read(size_t count, PodVector<int64_t>& out) {
  return ReadRuns(count, input_, run_, position_, out,
                  [&] { is_version_2_ ? ReadVersion2Run() : ReadVersion1Run(); });
}

uint64_t OrcIntegerDecoder::Decoded(uint64_t stored) const {
  return is_signed_ ? UnZigZag(stored) : stored;
}

uint64_t OrcIntegerDecoder::BigEndian(int size) {
  uint64_t value = 0;
  for (int i = 0; i < size; ++i) value = (value << 8) | input_.Byte();
  return value;
}

// Most significant bit first, and padded to a whole byte. Widths above 32 are whole bytes.
void OrcIntegerDecoder::Unpack(size_t count, int width, PodVector<uint64_t>& out) {
  uint64_t bits = 0;
  int bit_count = 0;
  for (uint64_t& value : std::span(out.Extend(count), count)) {
    for (; bit_count < width; bit_count += 8) bits = (bits << 8) | input_.Byte();
    bit_count -= width;
    value = (bits >> bit_count) & (~uint64_t{0} >> (64 - width));
  }
}

// As for bytes, but a repeat has a step, and values are varints.
void OrcIntegerDecoder::ReadVersion1Run() {
  const uint8_t header = input_.Byte();
  if (header >= 0x80) {
    for (int i = header; i < 0x100; ++i) run_.Push(Decoded(input_.Varint()));
    return;
  }
  const uint8_t step = input_.Byte();
  const uint64_t first = Decoded(input_.Varint());
  for (size_t i = 0; i < header + kMinRepeat; ++i) {
    run_.Push(first + (i * static_cast<uint64_t>(step < 0x80 ? step : step - 0x100)));
  }
}

// The top two bits tell a short repeat, direct values, a patched base and deltas apart.
void OrcIntegerDecoder::ReadVersion2Run() {
  const uint8_t header = input_.Byte();
  const int kind = header >> 6;
  if (kind == 0) return run_.Fill((header & 7) + kMinRepeat, Decoded(BigEndian((header >> 3) + 1)));
  const size_t count = (((header & 1U) << 8) | input_.Byte()) + 1;
  const int width = WidthOf(header >> 1);
  if (kind == 2) return ReadPatchedRun(count, width);
  if (kind == 3) return ReadDeltaRun(count, width == 1 ? 0 : width);
  Unpack(count, width, run_);
  for (size_t i = 0; i < count; ++i) run_[i] = Decoded(run_[i]);
}

// A base in sign and magnitude, the low bits of each value above it, and a list of the high bits of
// the few that have any, each after the gap to it.
void OrcIntegerDecoder::ReadPatchedRun(size_t count, int width) {
  const uint8_t third = input_.Byte();
  const uint8_t fourth = input_.Byte();
  const int base_bytes = (third >> 5) + 1;
  const int patch_width = WidthOf(third);
  const int entry_bits = patch_width + (fourth >> 5) + 1;
  if (entry_bits > 64 || width == 64) return input_.Fail();
  const uint64_t sign = uint64_t{1} << ((8 * base_bytes) - 1);
  uint64_t base = BigEndian(base_bytes);
  if ((base & sign) != 0) base = -(base ^ sign);
  Unpack(count, width, run_);

  unsigned entry_code = 0;
  while (WidthOf(entry_code) < entry_bits) ++entry_code;
  PodVector<uint64_t> entries;
  Unpack(fourth & 31, WidthOf(entry_code), entries);
  uint64_t position = 0;
  for (const uint64_t entry : entries.span()) {
    position += entry >> patch_width;
    if (position >= count) return input_.Fail();
    run_[position] |= (entry & ((uint64_t{1} << patch_width) - 1)) << width;
  }
  for (size_t i = 0; i < count; ++i) run_[i] += base;
}

// With a width of 0, every step is the first.
void OrcIntegerDecoder::ReadDeltaRun(size_t count, int width) {
  run_.Push(Decoded(input_.Varint()));
  const int64_t first_step = UnZigZag(input_.Varint());
  if (width > 0 && count < 2) return input_.Fail();
  run_.Fill(width == 0 ? count - 1 : 1, first_step);
  if (width > 0) Unpack(count - 2, width, run_);
  for (size_t i = 1; i < count; ++i) {
    const bool falls = width > 0 && i > 1 && first_step < 0;
    run_[i] = run_[i - 1] + (falls ? -run_[i] : run_[i]);
  }
}

}  // namespace headrace
