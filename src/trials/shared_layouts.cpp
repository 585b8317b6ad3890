#include "trials/shared_layouts.h"

#include <algorithm>

#include "support/lists.h"
#include "trials/slowdown.h"
#include "types/result_time.h"

namespace coalcheck::trials {
namespace {

// A kernel can sometimes follow a new order at no cost, as one that treats all elements alike can. Nobody
// would find out for a saving of less than this share of the time that is at risk.
constexpr double kLeastSavingForNewOrder = 0.1;

// The other kernels that use a finding's buffers.
struct Users {
  std::vector<std::string> all;
  std::vector<std::string> of_order;  // Those whose lanes take neighbouring elements.
  double of_order_ns = 0;
};

std::set<uint64_t> allocations_of(const Finding& finding, const Allocations& allocations) {
  std::set<uint64_t> numbers;
  for (const auto& [buffer, its_numbers] : allocations) {
    if (buffer == finding.buffer || std::ranges::count(finding.other_buffers, buffer) != 0) {
      numbers.insert(its_numbers.begin(), its_numbers.end());
    }
  }
  return numbers;
}

// Lanes that all read one element are coalesced in any order.
bool relies_on_order(const Access& access) {
  return access.width_bytes == 1 ? access.verdict == Verdict::coalesced
                                 : access.traffic.sectors > access.traffic.requests &&
                                       access.traffic.sectors < 2 * access.traffic.ideal_sectors;
}

void add_if_user(const Result& other, const Allocations& its_allocations, const std::set<uint64_t>& changed,
                 Users& users) {
  bool relies = false;
  for (const Access& access : other.accesses) {
    const auto named = its_allocations.find(access.buffer);
    if (access.space != Space::global || named == its_allocations.end() ||
        std::ranges::none_of(named->second, [&](uint64_t number) { return changed.contains(number); })) {
      continue;
    }
    add_if_new(users.all, other.name);
    relies |= relies_on_order(access);
  }
  if (!relies) return;
  add_if_new(users.of_order, other.name);
  users.of_order_ns += total_ns(other);
}

bool changes_order(const Remedy& remedy) {
  return remedy.kind == RemedyKind::transpose || remedy.kind == RemedyKind::pack;
}

// Returns whether the finding's gain changed. A cost that is left without a remedy stays a cost, or else the
// sizes of a test's other launches would decide this kernel's gate.
bool weigh(const Result& result, Finding& finding, const Users& users) {
  const auto is_not_worth_it = [&](const Remedy& remedy) {
    return changes_order(remedy) && remedy.gain &&
           saved_ns(result, *remedy.gain) < kLeastSavingForNewOrder * users.of_order_ns;
  };
  const bool loses_first = is_not_worth_it(finding.remedies.front());
  std::erase_if(finding.remedies, is_not_worth_it);
  for (Remedy& remedy : finding.remedies) {
    // Sorting orders the work, and leaves this buffer as it is.
    if (remedy.changes_layout && remedy.kind != RemedyKind::sort) remedy.other_kernels = users.all;
  }
  if (!loses_first) return false;
  finding.relied_on_by = users.of_order;
  std::erase_if(finding.remedies, [](const Remedy& remedy) { return remedy.gain < kNotableGain; });
  if (finding.remedies.empty()) return false;
  finding.gain = finding.remedies.front().gain;
  return true;
}

}  // namespace

void weigh_shared_layouts(std::span<Result> results, std::span<const Allocations> allocations) {
  for (size_t index = 0; index < results.size(); ++index) {
    Result& result = results[index];
    bool gains_changed = false;
    for (Finding& finding : result.findings) {
      if (std::ranges::none_of(finding.remedies, &Remedy::changes_layout)) continue;
      const std::set<uint64_t> changed = allocations_of(finding, allocations[index]);
      Users users;
      for (size_t other = 0; other < results.size(); ++other) {
        if (results[other].symbol == result.symbol) continue;
        add_if_user(results[other], allocations[other], changed, users);
      }
      gains_changed |= weigh(result, finding, users);
    }
    if (gains_changed) set_slowdown(result);
  }
}

}  // namespace coalcheck::trials
