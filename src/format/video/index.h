// A video file holds one column, in which a row is a frame. All numbers are little-endian.
//
//   videos      each encoded video once, with no framing
//   keyframes   for each video, an opaque index of its keyframes. Headrace's are empty
//   indexes     five lists of delta-varints: the members of VideoIndex, in order
//   footer      the int32 size of each list, a magic, and a version byte
//
// Two other layouts have claimed the same version. This is the one of Paimon 2.1.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace headrace {

inline constexpr std::string_view kVideoFileEnd = "IDEO\x01";

struct VideoIndex {
  std::array<std::vector<int64_t>*, 5> lists() {
    return {&video_lengths, &keyframe_lengths, &run_lengths, &run_videos, &run_first_frames};
  }

  std::vector<int64_t> video_lengths;
  std::vector<int64_t> keyframe_lengths;

  /// A run is rows with consecutive frames of one video, or with one mark in place of its number.
  std::vector<int64_t> run_lengths;
  std::vector<int64_t> run_videos;
  std::vector<int64_t> run_first_frames;
};

}  // namespace headrace
