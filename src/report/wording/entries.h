// The words for one entry of the ranking, in the pieces that the formats put together.
#pragma once

#include <string>
#include <string_view>

#include "report/ranking.h"

namespace coalcheck::report {

// Cuts out the middle, as the instances of a template often differ only at the end.
std::string shorten(std::string_view name, size_t most_bytes);

// A file of an installed package goes by its place in that.
std::string frame_text(const SourceLine& frame);

std::string place(const Entry& entry);       // "copy.cu:9", "instruction 0x1a0". Empty for a whole launch.
std::string subject(const Entry& entry);     // "load from 'in' and 7 more", "the launch", "bfloat16 [8, 64]"
std::string cause_text(const Entry& entry);  // "swapped axes", "bank conflict", "depends on data"
std::string culprit(const Entry& entry);     // Its kernel's name, or its call's operator.
std::string_view rule_of(const Entry& entry);  // "swapped_axes"

// "store to 'out': swapped axes, 32 sectors a request against 4"
std::string summary(const Entry& entry);

// The other lines that it involves, as a sentence: helpers, callers, and its other accesses. May be empty.
std::string other_lines(const Entry& entry);

// What was seen, as sentences. May be empty.
std::string evidence(const Entry& entry);

// What trying a remedy showed and what it costs, as sentences. May be empty.
std::string outcome(const Entry& entry, const Remedy& remedy);

// What to say where there is no remedy: an access's own advice, how to learn more, or that nothing helps.
std::string last_resort(const Entry& entry);

// For an entry without a gain: how much its excess matters beside `moved_bytes` of traffic, as sentences.
std::string weight(const Entry& entry, double moved_bytes, std::string_view whole);

// "in transpose, 100 launches of 195 µs (measured) with 64 blocks of 256 threads"
std::string launches_text(const Entry& entry, std::string_view kernel);

}  // namespace coalcheck::report
