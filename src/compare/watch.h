// Watches the launches of one version on the CPU: the type of each value stored to global memory, the last
// writer of a few chosen addresses, and the hazards.
//
// Its launches must run on one thread, which also makes their results repeatable.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "compare/hazards.h"
#include "compare/outputs.h"
#include "simulate/simulate.h"

namespace coalcheck::compare {

class Watch {
 public:
  static constexpr uint64_t kPageBytes = 4096;

  // Keeping every element's writer would take several times the memory of the outputs. So a run that found
  // a difference is repeated, with the addresses to `follow`.
  explicit Watch(std::vector<uint64_t> follow = {});
  ~Watch();

  // By a buffer's name, the type that the kernel declares its elements or their components to have.
  using DeclaredType = std::function<std::optional<ptx::Type>(const std::string& buffer)>;
  // Sets the options of the next launch so that it is watched. `program` must outlive this.
  void prepare(const simulate::Program& program, Dim3 block, DeclaredType declared,
               simulate::Options& options);

  // These take addresses of the simulated device.
  void copied(uint64_t to, uint64_t from, uint64_t size_bytes);
  void forget(uint64_t address);  // Its allocation is freed.
  // `bytes` are those at `address`. The output takes its name from the last kernel that wrote to it.
  Output output_of(uint64_t address, std::span<const std::byte> bytes, const std::string& name) const;
  // The allocations and variables that were stored to, by their start, with the numbers of those pages.
  std::map<uint64_t, std::set<uint64_t>> written_pages() const;
  // The starts of those that the last launch stored to.
  std::vector<uint64_t> last_written() const;

  // Without outputs.
  Observed observed() const;

 private:
  class Listener;
  struct Written {
    std::string name;
    std::unordered_map<uint64_t, std::array<uint8_t, kPageBytes>> kinds;  // By page.
    uint64_t launch = 0;           // The last that stored to it, and for which the next was looked up.
    std::optional<Kind> declared;  // Unset if each store's own type applies.
  };

  std::vector<uint8_t> kinds_at(uint64_t address, uint64_t size_bytes) const;
  void stored(const simulate::RequestEvent& request, Dim3 position);

  std::vector<uint64_t> follow_;
  std::map<uint64_t, Writer> writers_;
  std::map<uint64_t, Written> written_;  // By the start of the allocation.
  std::map<const simulate::Program*, Hazards> hazards_;

  // Of the current launch.
  uint64_t launch_ = 0;
  const simulate::Program* program_ = nullptr;
  Dim3 block_;
  DeclaredType declared_;
  std::vector<Kind> site_kinds_;
  std::map<unsigned, std::unique_ptr<Listener>> listeners_;
};

}  // namespace coalcheck::compare
