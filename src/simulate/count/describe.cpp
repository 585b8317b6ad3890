#include "simulate/count/describe.h"

#include <fmt/ranges.h>

#include "ptx/module.h"
#include "support/lists.h"
#include "types/names.h"

namespace coalcheck::simulate {
namespace {

Form form_of(const ptx::Instruction& instruction) {
  if (instruction.is_any({"ldmatrix", "stmatrix"})) return Form::matrix;
  if (instruction.opcode == "wmma") return Form::fragment;
  if (instruction.opcode != "cp") return Form::plain;
  return instruction.has("cg") ? Form::bypassing_copy : Form::async_copy;
}

MeasuredAccess to_access(const Tally& tally, const MemorySite& site, const Program& program,
                         GlobalMemory& memory) {
  MeasuredAccess access{.source = program.places[site.place].source,
                        .callers = site.callers,
                        .op = site.op,
                        .width_bytes = site.width_bytes,
                        .form = form_of(*program.places[site.place].instruction),
                        .traffic = tally.traffic(),
                        .missing_data = memory.names_of(tally.address_sources),
                        .samples = tally.samples(),
                        .splits_sectors = 2 * tally.split_bytes > tally.traffic().excess_bytes()};
  if (access.source.line == 0 && !access.callers.empty()) {  // A function of the toolkit that wasn't inlined.
    access.source = access.callers.front();
    access.callers.erase(access.callers.begin());
  }
  access.traffic.requests += tally.empty_requests;
  if (tally.region == kUnknownRegion) return access;
  if (tally.region != kSharedWindow) {
    const Region& region = memory.region(tally.region);
    access.buffer = region.buffer.name;
    if (region.constant) access.space = Space::constant;
    access.pinned_host = region.buffer.home == launch::Buffer::Home::pinned_host;
    if (region.math_table) access.missing_data.clear();
    return access;
  }
  access.space = Space::shared;
  const Request& sample = access.samples.front();
  const auto after = program.shared_variables.upper_bound(sample.addresses[*EachLane{sample.active}]);
  if (after == program.shared_variables.begin()) return access;
  std::tie(access.buffer_start, access.buffer) = *std::prev(after);
  const auto size = program.shared_sizes_bytes.find(static_cast<uint32_t>(access.buffer_start));
  if (size != program.shared_sizes_bytes.end()) access.buffer_bytes = size->second;
  return access;
}

}  // namespace

void describe(const Counter& counter, const RunLog& log, const Program& program, GlobalMemory& memory,
              Outcome& outcome) {
  MeasuredLaunch& result = outcome.result;
  for (uint32_t region = 0; region < log.extents_bytes.size(); ++region) {
    if (log.extents_bytes[region] == 0 || memory.find(region_address(region)) == nullptr) continue;
    result.reached_bytes[memory.region(region).buffer.name] = log.extents_bytes[region];
  }
  for (size_t site = 0; site < program.sites.size(); ++site) {
    std::map<uint32_t, const Tally*> by_region;
    for (const Tally& tally : counter.tallies(site)) by_region[tally.region] = &tally;
    for (const auto& [region, tally] : by_region) {
      if (tally->traffic().requests == 0) continue;
      result.accesses.push_back(to_access(*tally, program.sites[site], program, memory));
      outcome.origins.push_back({static_cast<uint32_t>(site), region});
      result.accesses.back().site = site;
      if (region != kUnknownRegion && region != kSharedWindow) {
        result.accesses.back().buffer_bytes = log.extents_bytes[region];
        outcome.origins.back().allocation = memory.region(region).serial;
      }
    }
  }
  for (size_t place = 0; place < program.places.size(); ++place) {
    if (!log.unjudged[place]) continue;
    Omitted omission{program.places[place].source, *log.unjudged[place]};
    omission.source.column = 0;
    add_if_new(result.not_judged, omission);
  }
  result.branches_depend_on = memory.names_of(log.branch_sources);
}

void add_notes(const RunLog& log, const Program& program, const launch::Code& code, GlobalMemory& memory,
               std::span<const Dim3> found_blocks, std::vector<std::string>& notes) {
  if (log.printed) notes.emplace_back("The kernel calls printf. The CPU pass discards that output.");
  if (log.steered_by_other_block) {
    notes.emplace_back(
        "An address or a branch depends on another block's write, so the CPU ran the blocks in order. A "
        "GPU's order varies, and its counts may too.");
  }
  for (const uint32_t variable : program.global_variables) {
    const Region& region = memory.region(memory.variable_region(program.module, variable));
    const bool was_given = code.filled_variables.contains(program.module->variables[variable].name);
    if (!region.preset || !region.steers || was_given) continue;
    notes.push_back(
        fmt::format("An address or a branch used the initial value of '{0}'. If host code sets another, give "
                    "it: --data {0}=FILE.",
                    region.buffer.name));
  }
  std::vector<std::string> stand_ins;
  for (const auto& [op, region] : memory.stand_ins) {
    if (log.extents_bytes[region] != 0) add_if_new(stand_ins, memory.region(region).buffer.name);
  }
  if (!stand_ins.empty()) {
    notes.push_back(fmt::format(
        "The kernel follows pointers that it loads from memory, where they were null. A fresh buffer stood "
        "in for each, named by where the pointer lies: '{}'. The real ones are taken to be as well aligned.",
        fmt::join(stand_ins, "', '")));
  }
  if (!found_blocks.empty()) {
    notes.push_back(
        fmt::format("Block {}{} joined the sample for making accesses that the rest of it doesn't. Rare "
                    "blocks weigh more in a sample than in the launch: --exact gives their true share.",
                    to_string(found_blocks.front()),
                    found_blocks.size() > 1 ? fmt::format(" and {} more", found_blocks.size() - 1) : ""));
  }
}

}  // namespace coalcheck::simulate
