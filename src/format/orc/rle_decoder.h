// Decoders of ORC's run-length encodings. Each appends `count` values, and takes memory only as
// they turn out to exist.

#pragma once

#include <utility>

#include "format/orc/input_stream.h"

namespace headrace {

class OrcByteDecoder {
 public:
  explicit OrcByteDecoder(OrcInputStream input) : input_(std::move(input)) {}

  Status Read(size_t count, ByteVector& out);

 private:
  OrcInputStream input_;
  ByteVector run_;
  size_t position_ = 0;
};

/// Gives a byte, 0 or 1, for each bit.
class OrcBitDecoder {
 public:
  explicit OrcBitDecoder(OrcInputStream input) : bytes_(std::move(input)) {}

  Status Read(size_t count, ByteVector& out);

 private:
  OrcByteDecoder bytes_;
  uint8_t byte_ = 0;
  size_t bits_left_ = 0;
};

class OrcIntegerDecoder {
 public:
  OrcIntegerDecoder(OrcInputStream input, bool is_version_2, bool is_signed)
      : input_(std::move(input)), is_version_2_(is_version_2), is_signed_(is_signed) {}

  Status Read(size_t count, PodVector<int64_t>& out);

 private:
  uint64_t Decoded(uint64_t stored) const;
  uint64_t BigEndian(int size);
  void Unpack(size_t count, int width, PodVector<uint64_t>& out);
  void ReadVersion1Run();
  void ReadVersion2Run();
  void ReadPatchedRun(size_t count, int width);
  void ReadDeltaRun(size_t count, int width);

  OrcInputStream input_;
  bool is_version_2_;
  bool is_signed_;
  PodVector<uint64_t> run_;  // Unsigned, so that damage wraps.
  size_t position_ = 0;
};

}  // namespace headrace
