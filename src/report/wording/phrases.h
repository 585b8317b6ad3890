// The phrases that every format shares, so that all of them say the same thing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "types/result.h"

namespace coalcheck::report {

// Excess or time below this share of the whole is called negligible.
inline constexpr double kNegligibleShare = 0.01;

// `part / whole`, or zero if there is no whole.
template <class Part, class Whole>
double ratio(Part part, Whole whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string percent(double share);        // "75%". Only none is "0%", and only all is "100%".
std::string decimal(double value);        // "4.00"
std::string gigabytes(double bytes);      // "612", "0.25"
std::string duration(double elapsed_ns);  // "12.3 µs"
std::string count(uint64_t number, std::string_view one, std::string_view many);  // "1 launch", "2 launches"
std::string words(std::string_view name);                                         // "bank conflict"
std::string list(const std::vector<std::string>& items);                          // "a, b and c"
std::string extents(Dim3 dim, std::string_view between = ", ");                   // "32, 8"

std::string title(const Result& result);         // "copy (stride 4, offset 0, char)"
std::string launch_shape(const Result& result);  // "64 blocks of 32×8 threads"
std::string subject(const Access& access);       // "load from 'in'", "shared store"
std::string place(const Access& access);         // "copy.cu:9", "instruction 0x1a0"
std::string short_place(const Access& access);   // Without folders, for tables.
std::string without_folders(const std::string& place);
std::string verdict_text(const Access& access);  // "uncoalesced: strided"
std::string verdict_text(const Result& result);  // "coalesced; bank conflict"

// From sm_60 on, transactions are sectors. Before, they have three sizes, and bytes are what compares.
inline bool counts_sectors(Arch arch) { return arch.sm >= 60; }

// What a request costs on average, beside the least that it could.
struct Cost {
  double actual = 0;
  double minimum = 0;
  std::string_view unit;  // "sectors", "bytes" or "wavefronts"

  double efficiency() const { return actual == 0 ? 1 : minimum / actual; }
};
Cost cost(const Traffic& traffic, Space space, Arch arch);

// The transactions of an average request: "2×64", "1×128 + 1×32".
std::string transaction_sizes(const Traffic& traffic);

// An access's verdict and figures, as one sentence.
std::string statement(const Result& result, const Access& access);
std::string statement(const Omission& omission, size_t more_places = 0);  // "texture fetch at a.cu:3: REASON"

// What to do about an access: its advice, or how to learn more. Empty if it is fine.
std::string advice(const Result& result, const Access& access);

// The hardware's own totals and the timing, where a result has them.
struct Measurement {
  std::string_view label;  // "Hardware", "Time" or "DRAM"
  std::string text;
};
std::vector<Measurement> measurements(const Result& result);

// Where the figures came from, as sentences.
std::string provenance(const Report& report);

}  // namespace coalcheck::report
