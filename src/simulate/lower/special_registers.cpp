#include "simulate/lower/special_registers.h"

#include "simulate/lower/builder.h"
#include "simulate/machine/block.h"

namespace coalcheck::simulate {
namespace {

using At = const ThreadPosition&;
using Read = uint32_t (*)(At);
using Table = std::map<std::string, Program::Special>;

template <Dim3 ThreadPosition::*Member>
void add_axes(Table& table, const std::string& name, bool varies_by_lane = false) {
  table[name + ".x"] = {0, [](At at) { return (at.*Member).x; }, varies_by_lane};
  table[name + ".y"] = {0, [](At at) { return (at.*Member).y; }, varies_by_lane};
  table[name + ".z"] = {0, [](At at) { return (at.*Member).z; }, varies_by_lane};
}

Dim3 cluster_of(At at) { return in_clusters(at.block, at.cluster_size); }
Dim3 cluster_count(At at) { return in_clusters(at.grid_size, at.cluster_size); }
Dim3 within_cluster(At at) {
  return {at.block.x % at.cluster_size.x, at.block.y % at.cluster_size.y, at.block.z % at.cluster_size.z};
}

template <Dim3 (*Of)(At)>
void add_derived_axes(Table& table, const std::string& name, bool may_fall = false) {
  table[name + ".x"] = {0, [](At at) { return Of(at).x; }, false, may_fall};
  table[name + ".y"] = {0, [](At at) { return Of(at).y; }, false, may_fall};
  table[name + ".z"] = {0, [](At at) { return Of(at).z; }, false, may_fall};
}

Table make_table() {
  const Read zero = [](At) { return 0U; };
  const Read one = [](At) { return 1U; };
  Table table = {
      {"%laneid", {0, [](At at) { return at.lane; }, true}},
      {"%lanemask_eq", {0, [](At at) { return 1U << at.lane; }, true, true}},
      {"%lanemask_lt", {0, [](At at) { return (1U << at.lane) - 1; }, true, true}},
      {"%lanemask_le", {0, [](At at) { return (2U << at.lane) - 1; }, true, true}},
      {"%lanemask_gt", {0, [](At at) { return ~((2U << at.lane) - 1); }, true, true}},
      {"%lanemask_ge", {0, [](At at) { return ~((1U << at.lane) - 1); }, true, true}},
      {"%warpid", {0, [](At at) { return at.warp; }}},
      {"%dynamic_smem_size", {0, [](At at) { return at.dynamic_shared_bytes; }}},
      // The CPU is a GPU with one multiprocessor.
      {"%smid", {0, zero}},
      {"%nsmid", {0, one}},
      {"%nwarpid", {0, [](At) { return 64U; }}},
      {"%envreg1", {0, [](At) { return static_cast<uint32_t>(region_address(kGridRegion) >> 32); }}},
      {"%envreg2", {0, [](At) { return static_cast<uint32_t>(region_address(kGridRegion)); }}},
      {"%is_explicit_cluster", {0, [](At at) { return at.has_explicit_cluster ? 1U : 0U; }}},
      {"%cluster_ctarank",
       {0, [](At at) { return static_cast<uint32_t>(at.cluster_size.linear(within_cluster(at))); }, false,
        true}},
      {"%cluster_nctarank", {0, [](At at) { return static_cast<uint32_t>(at.cluster_size.volume()); }}},
  };
  add_axes<&ThreadPosition::thread>(table, "%tid", true);
  add_axes<&ThreadPosition::block_size>(table, "%ntid");
  add_axes<&ThreadPosition::block>(table, "%ctaid");
  add_axes<&ThreadPosition::grid_size>(table, "%nctaid");
  add_axes<&ThreadPosition::cluster_size>(table, "%cluster_nctaid");
  add_derived_axes<within_cluster>(table, "%cluster_ctaid", true);
  add_derived_axes<cluster_of>(table, "%clusterid");
  add_derived_axes<cluster_count>(table, "%nclusterid");
  for (auto& [name, special] : table) {
    special.varies_by_block = name.starts_with("%ctaid") || name.starts_with("%clusterid");
  }
  return table;
}

}  // namespace

Program::Special find_special_register(const std::string& name) {
  static const Table kTable = make_table();
  if (const auto found = kTable.find(name); found != kTable.end()) return found->second;
  throw Unsupported{"the register " + name + " is unknown"};
}

}  // namespace coalcheck::simulate
