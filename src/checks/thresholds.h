// Every judgement call of the diagnosis, with the reason for its value. None of them changes a count or a
// verdict: they decide only how waste is explained.
#pragma once

#include <cstddef>
#include <cstdint>

#include "types/request.h"

namespace coalcheck::checks {

// The most that one lane can move with one instruction, on every generation.
inline constexpr int64_t kWidestAccessBytes = 16;

// A row of shared memory this long covers every bank once.
inline constexpr int64_t kAllBanksBytes = int64_t{kBanks} * kBankBytes;

// Structs are seldom larger than two cache lines. A thread that takes several parts of a longer stretch is
// walking along a row.
inline constexpr int64_t kLargestRecordBytes = 256;

// If threadIdx.y moves the address by no more than this, it walks along a row. That allows for elements as
// large as a 4 × 4 matrix of floats.
inline constexpr int64_t kLargestElementBytes = 4 * kWidestAccessBytes;

// A thread whose loop advances by at most this many elements is going through a run of its own. nvcc unrolls
// loops by up to 8, and each copy then advances by that much.
inline constexpr int64_t kLongestUnrolledStep = 8;

// So many lanes are in the order of their addresses by chance once in 40,320 requests.
inline constexpr size_t kLanesThatShowOrder = 8;

// A cipher's tables have 256 entries of up to 16 B. A buffer that small is a lookup table, and not a small
// test's data, if it is read this many times over.
inline constexpr uint64_t kLargestTableBytes = 4096;
inline constexpr uint64_t kPassesThatShowTable = 16;
// A checksum that takes 16 B at a time has a table for each.
inline constexpr uint64_t kMostTablesInBuffer = 16;

// The share of neighbouring lanes that must be one step apart for it to be the usual step. Rows of three
// lanes that an index wraps around reach it, and random indices don't.
inline constexpr double kUsualStepShare = 2.0 / 3;

// Fewer neighbouring elements than this are a small record, not a row.
inline constexpr size_t kShortestRowElements = 4;

// Any two places are evenly spaced. It takes three to show a spacing.
inline constexpr size_t kPlacesThatShowSpacing = 3;

// The common divisor of so many random rows' distances is their length more than nine times in ten, and not a
// multiple of it.
inline constexpr size_t kRowsThatShowLength = 5;

// How many of an access's wasteful samples vote on its cause. Five outvote the odd requests at both ends of a
// range.
inline constexpr size_t kVoters = 5;

// The copies of an unrolled access all take a cause that holds for this share of their excess. It is a clear
// majority, so that a line with two real causes keeps both.
inline constexpr double kLeadingCauseShare = 0.6;

// How many instructions on the same buffer, before and after an access, are compared with it. That covers a
// record of 32 fields, and keeps the work linear in a kernel that unrolls thousands of loads.
inline constexpr size_t kSiblingsEachWay = 32;

// The share of a request's spare bytes that others must use before that is mentioned. The samples show only a
// few of the users, so it is small. Scattered lanes meet by chance, so for them it is half.
inline constexpr double kReusedShare = 1.0 / 16;
inline constexpr double kReusedShareIfScattered = 0.5;

// An index with more parts along threadIdx.x than this, such as column, row, plane and image, is more likely
// to be fitted by chance than to be meant.
inline constexpr size_t kMostLaneTerms = 4;

// Lanes that are far apart are a few elements out of step when unrolling has taken a different number of
// iterations off each. Steps that differ by less than this part of their length are such a wobble, and no
// rule.
inline constexpr int64_t kWobbleRatio = 16;

// With so many lanes to a row, each a fixed step from the last, that step is what matters and not the rows.
// It is above the four lanes to a row of an mma fragment.
inline constexpr int64_t kLanesThatMakeARow = 8;

// Sliding over a window in shared memory pays only if each element is read many times. This is above the taps
// of a five-point stencil, and of one in three dimensions.
inline constexpr size_t kTapsWorthStaging = 8;

// Elements further apart than this are different parts of an array, and not a stencil. The widest common
// ones, for seismic waves, reach 8 each way, so that their ends are 16 apart.
inline constexpr int64_t kLargestStencilRadius = 16;

// Lanes that use this share of their stretch of memory can move all of it with little lost. A struct's
// padding and a skipped field or two stay within the rest.
inline constexpr double kMostOfStretch = 0.6;

// Swapping the axes is proposed if it cures this many requests for each that it spoils, as where a loop reads
// by columns and one store follows. Nearer to one for one, the kernel is a transpose.
inline constexpr uint64_t kMinorAccessRatio = 8;

// Padding or a swizzle must remove more than half of a tile's conflicts. Less than that happens by chance.
inline constexpr double kConflictsLeftAtMost = 0.5;

// These bound the search for a tile's padding. Conflicts seldom differ from warp to warp, and a row's length
// is among the shortest distances between lanes.
inline constexpr size_t kSamplesTriedOnTile = 6;
inline constexpr size_t kMostRowSizesTried = 3;

// A function with accesses on more lines than this does work of its own. An operator of a vector type has a
// line for each of up to four components.
inline constexpr size_t kMostAccessorLines = 4;

}  // namespace coalcheck::checks
