#include "inject/trace/allocations.h"

#include <fmt/format.h>

#include <array>

#include "support/text.h"

namespace coalcheck::inject {

std::string Allocation::name() const {
  constexpr std::array kKinds = {"device", "managed", "pinned", "variable"};
  return fmt::format("{}#{} ({})", kKinds.at(static_cast<size_t>(kind)), number, format_bytes(size_bytes));
}

void Allocations::add(uint64_t start, uint64_t size_bytes, Allocation::Kind kind) {
  if (size_bytes == 0) return;
  const std::lock_guard lock(mutex_);
  auto old = by_end_.upper_bound(start);
  while (old != by_end_.end() && old->second.start < start + size_bytes) old = by_end_.erase(old);
  by_end_[start + size_bytes] = {start, size_bytes, kind, ++made_[kind]};
}

std::optional<Allocation> Allocations::find(uint64_t address) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_end_.upper_bound(address);
  if (found == by_end_.end() || !found->second.holds(address)) return std::nullopt;
  return found->second;
}

std::vector<Allocation> Allocations::all() const {
  const std::lock_guard lock(mutex_);
  std::vector<Allocation> list;
  list.reserve(by_end_.size());
  for (const auto& [end, allocation] : by_end_) list.push_back(allocation);
  return list;
}

}  // namespace coalcheck::inject
