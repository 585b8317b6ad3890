// The thresholds that several checks share. None changes a count or a verdict, only how waste is explained.
#pragma once

#include <cstddef>
#include <cstdint>

namespace coalcheck::checks {

// The most that one lane can move with one instruction, on every generation.
inline constexpr int64_t kWidestAccessBytes = 16;

// Structs are seldom larger than two cache lines. A thread that takes several parts of a longer stretch is
// walking along a row.
inline constexpr int64_t kLargestRecordBytes = 256;

// If threadIdx.y moves the address by no more than this, it walks along a row. That allows for elements as
// large as a 4 × 4 matrix of floats.
inline constexpr int64_t kLargestElementBytes = 4 * kWidestAccessBytes;

// Any two places are evenly spaced. It takes three to show a spacing.
inline constexpr size_t kPlacesThatShowSpacing = 3;

// The common divisor of so many random rows' distances is their length more than nine times in ten, and not a
// multiple of it.
inline constexpr size_t kRowsThatShowLength = 5;

// Swapping the axes is proposed if it cures this many requests for each that it spoils, as where a loop reads
// by columns and one store follows. Nearer to one for one, the kernel is a transpose.
inline constexpr uint64_t kMinorAccessRatio = 8;

}  // namespace coalcheck::checks
