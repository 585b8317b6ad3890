#include "compare/watch.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "simulate/machine/address_space.h"
#include "support/lists.h"

namespace coalcheck::compare {
namespace {

constexpr size_t kWordBytes = 4;

uint64_t start_of(uint64_t address) { return simulate::region_address(simulate::region_of(address)); }

Kind stored_kind(const ptx::Instruction& instruction) {
  for (const std::string& modifier : instruction.modifiers | std::views::reverse) {
    if (const std::optional<ptx::Type> type = ptx::parse_type(modifier)) return kind_of(*type);
  }
  return kU8;
}

}  // namespace

// Blocks that share a cluster, or wait for each other, run interleaved and have one of these each.
class Watch::Listener : public simulate::Observer {
 public:
  Listener(Watch& watch, Hazards& hazards)
      : watch_(watch), synchronises_(hazards.has(Hazards::Sync::block) || hazards.has(Hazards::Sync::warp)) {
    if (hazards.can_check) finder_.emplace(hazards);
  }

  void block_started(const simulate::BlockEvent& block) override {
    position_ = block.position;
    if (finder_) finder_->start_block();
  }
  void requested(const simulate::RequestEvent& request) override {
    if (finder_) finder_->requested(request);
    if (request.space == simulate::MemorySpace::global && request.site.op != Op::load) {
      watch_.stored(request, position_);
    }
  }
  void executing(const simulate::OpEvent& event) override { finder_->executing(event); }
  bool wants_ops() const override { return finder_ && synchronises_; }

 private:
  Watch& watch_;
  bool synchronises_;
  Dim3 position_;
  std::optional<HazardFinder> finder_;
};

Watch::Watch(std::vector<uint64_t> follow) : follow_(std::move(follow)) {}
Watch::~Watch() = default;

void Watch::prepare(const simulate::Program& program, Dim3 block, DeclaredType declared,
                    simulate::Options& options) {
  ++launch_;
  program_ = &program;
  block_ = block;
  declared_ = std::move(declared);
  site_kinds_.clear();
  for (const simulate::MemorySite& site : program.sites) {
    site_kinds_.push_back(stored_kind(*program.places[site.place].instruction));
  }
  listeners_.clear();
  Hazards& hazards = hazards_.try_emplace(&program, program).first->second;
  options.workers = 1;
  options.observer_for = [this, &hazards](unsigned worker) -> simulate::Observer& {
    return *(listeners_[worker] = std::make_unique<Listener>(*this, hazards));
  };
}

void Watch::stored(const simulate::RequestEvent& request, Dim3 position) {
  if (request.buffer == nullptr) return;
  const uint64_t start = simulate::region_address(request.region);
  Written& written = written_[start];
  if (std::exchange(written.launch, launch_) != launch_) {
    written.name = request.buffer->name;
    // An array of bytes may be raw storage for anything.
    const std::optional<ptx::Type> type = declared_(written.name);
    written.declared = type && type->bytes() > 1 ? std::optional(kind_of(*type)) : std::nullopt;
  }
  const uint8_t kind = written.declared.value_or(site_kinds_[request.site_index]) |
                       (request.site.op == Op::atomic ? kByAtomic : 0);
  const uint32_t width = request.site.width_bytes;
  auto page = written.kinds.end();
  for (const uint32_t lane : EachLane{request.active}) {
    const uint64_t offset = request.offsets[lane];
    if (page == written.kinds.end() || page->first != offset / kPageBytes) {
      page = written.kinds.try_emplace(offset / kPageBytes).first;
    }
    // An access is aligned to its width, so it lies in one page.
    uint8_t* kinds = &page->second[offset % kPageBytes];
    if (width < kWordBytes) kinds[0] = kinds[width - 1] = kind;
    for (uint32_t word = 0; word < width / kWordBytes; ++word) {
      std::fill_n(kinds + word * kWordBytes, kWordBytes, kind);
    }
    for (const uint64_t address : follow_) {
      if (address - (start + offset) >= width) continue;
      writers_[address] = {program_->places[request.site.place].source,
                           block_.coordinates(request.warp * kWarpSize + lane), position};
    }
  }
}

void Watch::copied(uint64_t to, uint64_t from, uint64_t size_bytes) {
  uint64_t offset = to - start_of(to);
  for (const uint8_t kind : kinds_at(from, size_bytes)) {
    if (kind != kUnwritten) written_[start_of(to)].kinds[offset / kPageBytes][offset % kPageBytes] = kind;
    ++offset;
  }
}

void Watch::forget(uint64_t address) { written_.erase(start_of(address)); }

std::vector<uint8_t> Watch::kinds_at(uint64_t address, uint64_t size_bytes) const {
  if (size_bytes == 0) return {};
  const auto found = written_.find(start_of(address));
  if (found == written_.end()) return {};
  std::vector<uint8_t> kinds(size_bytes);
  const uint64_t first = address - found->first;
  for (uint64_t number = first / kPageBytes; number * kPageBytes < first + size_bytes; ++number) {
    const auto page = found->second.kinds.find(number);
    if (page == found->second.kinds.end()) continue;
    const uint64_t from = std::max(first, number * kPageBytes);
    const uint64_t to = std::min(first + size_bytes, (number + 1) * kPageBytes);
    std::copy_n(&page->second[from % kPageBytes], to - from, &kinds[from - first]);
  }
  return kinds;
}

Output Watch::output_of(uint64_t address, std::span<const std::byte> bytes, const std::string& name) const {
  const auto found = written_.find(start_of(address));
  return {found != written_.end() && !found->second.name.empty() ? found->second.name : name,
          address,
          address - start_of(address),
          {bytes.begin(), bytes.end()},
          kinds_at(address, bytes.size()),
          writers_};
}

std::map<uint64_t, std::set<uint64_t>> Watch::written_pages() const {
  std::map<uint64_t, std::set<uint64_t>> pages;
  for (const auto& [start, written] : written_) {
    const auto numbers = std::views::keys(written.kinds);
    pages[start].insert(numbers.begin(), numbers.end());
  }
  return pages;
}

std::vector<uint64_t> Watch::last_written() const {
  std::vector<uint64_t> starts;
  for (const auto& [start, written] : written_) {
    if (written.launch == launch_) starts.push_back(start);
  }
  return starts;
}

Observed Watch::observed() const {
  Observed observed;
  for (const auto& [program, hazards] : hazards_) {
    add_each_new(observed.hazards, hazards.found);
    observed.races_unchecked |= !hazards.can_check;
    observed.has_barrier |= hazards.has(Hazards::Sync::block);
  }
  std::ranges::stable_sort(observed.hazards, {}, &Hazard::source);
  return observed;
}

}  // namespace coalcheck::compare
