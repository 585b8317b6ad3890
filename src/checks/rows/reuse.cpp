#include <algorithm>
#include <map>

#include "checks/rows/explanation.h"

namespace coalcheck::checks {
namespace {

// The share of a request's spare bytes that others must use before that is mentioned. The samples show only a
// few of the users, so it is small. Scattered lanes meet by chance, so for them it is half.
constexpr double kReusedShare = 1.0 / 16;
constexpr double kReusedShareIfScattered = 0.5;

// For each sector, a bit for each byte.
using Bytes = std::map<uint64_t, uint32_t>;

uint32_t bytes_of(uint64_t address, uint32_t width_bytes) {
  return static_cast<uint32_t>(((uint64_t{1} << width_bytes) - 1) << address % kSectorBytes);
}

uint32_t count(const Bytes& bytes) {
  uint32_t total = 0;
  for (const auto& [sector, mask] : bytes) total += std::popcount(mask);
  return total;
}

// How many of the spare bytes the samples use that `is_user` picks.
template <class Predicate>
uint32_t used_of(Bytes spare, const Subject& subject, Predicate is_user) {
  const uint32_t before = count(spare);
  const auto take = [&](const MeasuredAccess& access) {
    for (const Request& sample : access.samples) {
      for (const uint32_t lane :
           EachLane{access.op == subject.access.op && is_user(sample) ? sample.active : 0}) {
        const auto sector = spare.find(sample.addresses[lane] / kSectorBytes);
        if (sector != spare.end()) sector->second &= ~bytes_of(sample.addresses[lane], access.width_bytes);
      }
    }
  };
  take(subject.access);
  for (const Subject* sibling : subject.siblings) take(sibling->access);
  return before - count(spare);
}

}  // namespace

std::optional<evidence::Reuse> find_reuse(const Subject& subject, const Request& request, Cause cause) {
  if (subject.launch.arch.sm < 20) return std::nullopt;  // Global memory had no cache.
  Bytes spare;
  for (const uint32_t lane : EachLane{request.active}) {
    const uint64_t address = request.addresses[lane];
    spare.try_emplace(address / kSectorBytes, ~0U).first->second &=
        ~bytes_of(address, subject.access.width_bytes);
  }
  const uint32_t total = count(spare);
  const uint32_t by_warp = used_of(spare, subject, [&](const Request& other) {
    return other.block == request.block && other.warp == request.warp;
  });
  const uint32_t by_neighbours = used_of(spare, subject, [&](const Request& other) {
    return other.block != request.block || other.warp != request.warp;
  });
  using enum evidence::Reuse::By;
  if (cause == Cause::chunk_per_thread && subject.visit_step()) {
    return evidence::Reuse{later_iterations, true};
  }
  const uint32_t used = std::max(by_warp, by_neighbours);
  if (used < (cause == Cause::scattered ? kReusedShareIfScattered : kReusedShare) * std::max(total, 1U)) {
    return std::nullopt;
  }
  return evidence::Reuse{by_warp >= by_neighbours ? same_warp : other_warps, used == total};
}

}  // namespace coalcheck::checks
