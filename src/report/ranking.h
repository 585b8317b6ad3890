// The order in which a report says things: by the time that mending them would save, where that is known, and
// otherwise by excess traffic. Every format takes its order from here.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "types/result_time.h"

namespace coalcheck::report {

// Uncoalesced, a bank conflict, or dependent on data.
bool is_flagged(const Access& access);

// What an access moves in vain, scaled by its result's coverage: bytes for global memory, wavefronts for
// shared memory. Zero where it depends on data.
double excess_of(const Result& result, const Access& access);

// One thing to tell the reader. That is a finding, or else a flagged access that no finding covers, as in a
// report of version 0.1.0. It points into the results that it was found in.
struct Entry {
  const Result* result = nullptr;
  const Finding* finding = nullptr;  // Null for an access on its own.
  const Access* access = nullptr;    // The worst of the finding's. Null if it has none.
  bool harmless = false;             // Mending it would gain next to nothing, alone or with the others.
  // Sums over the results that the entry stands for.
  double saved_ns = 0;  // Of one step, where the report goes by steps.
  double lost_ns = 0;   // What mending all of their findings would save.
  double excess = 0;
  uint64_t launches = 1;
  size_t results = 1;

  const SourceLine& source() const { return finding != nullptr ? finding->source : access->source; }
  const std::optional<std::string>& accepted() const {
    return finding != nullptr ? finding->accepted : access->accepted;
  }
  std::optional<double> gain() const { return finding != nullptr ? finding->gain : std::nullopt; }
  // The first remedy, which is the best. Null if there is none.
  const Remedy* remedy() const {
    return finding != nullptr && !finding->remedies.empty() ? &finding->remedies.front() : nullptr;
  }
  // Where no remedy helps, the gain is that of the same accesses without their excess.
  std::optional<GainSource> gain_source() const {
    if (remedy() != nullptr) return remedy()->gain_source;
    return gain() ? std::optional(GainSource::bound) : std::nullopt;
  }
  Space space() const { return access != nullptr ? access->space : Space::global; }
  // Whether it is about a call of a framework's operator, and not about a kernel's code.
  bool is_call() const {
    return finding != nullptr && result->call_time && result->operator_call && result->estimate;
  }
  bool lacks_data() const { return access != nullptr && access->verdict == Verdict::depends_on_data; }
  std::vector<const Access*> accesses() const;
  // The sum over those of them that are in the space of the first.
  Traffic traffic() const;
};

// First what costs time, then what has no estimate, then the harmless, and last the accepted. What has no
// estimate goes by excess, global memory before shared. In a program, findings go by the time saved, and else
// by their gain.
//
// `rank_each` has the entries of every result. `rank` makes one entry of those that have the same kernel,
// place and cause, as like launches and the points of a sweep do. It also merges the calls on one line that
// need the same change. A merged entry points at the result in which it costs most.
std::vector<Entry> rank_each(std::span<const Result> results);
std::vector<Entry> rank(std::span<const Result> results);

// What mending all of these would save. Findings of one launch often save the same time, and together no more
// than it loses.
double saved_by_all(std::span<const Entry> entries);

}  // namespace coalcheck::report
