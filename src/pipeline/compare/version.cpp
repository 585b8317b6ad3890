#include "pipeline/compare/version.h"

#include <algorithm>

#include "simulate/over_limit.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/symbols.h"

namespace coalcheck::pipeline {

namespace {
constexpr uint64_t kPageBytes = compare::Watch::kPageBytes;
}

Version::Version(launch::Point compiled, simulate::Options options)
    : point(std::move(compiled)), options_(std::move(options)) {
  for (const launch::Buffer& buffer : point.launch.buffers) given_.push_back(buffer.given);
}

std::optional<size_t> Version::buffer_named(const std::string& name) const {
  const std::vector<launch::Buffer>& buffers = point.launch.buffers;
  const auto found = std::ranges::find(buffers, name, &launch::Buffer::name);
  return found == buffers.end() ? std::nullopt : std::optional<size_t>(found - buffers.begin());
}

std::vector<std::string> Version::seed(compare::Seed seed, const Version& old) {
  std::vector<std::string> names;
  for (size_t index = 0; index < given_.size(); ++index) {
    launch::Buffer& buffer = point.launch.buffers[index];
    if (const auto same = old.buffer_named(buffer.name); same && &old != this) {
      buffer = old.point.launch.buffers[*same];
    } else if (!given_[index]) {
      buffer.contents = compare::seeded(buffer.name, element_type_of(facts(), buffer.name), seed);
      buffer.given = true;
      names.push_back(buffer.name);
    }
  }
  return names;
}

void Version::run(bool exact, std::vector<uint64_t> follow) {
  const launch::Launch& launch = point.launch;
  if (!program_) program_ = simulate::lower(*launch.code, launch.symbol);
  device_ = std::make_unique<simulate::Device>();
  watch_ = std::make_unique<compare::Watch>(std::move(follow));
  outcome.reset();
  simulate::Options options = options_;
  options.exact = exact;
  options.counts = false;
  options.work_budget /= 8;  // Each block of a sample needs new pages of generated values.
  watch_->prepare(*program_, launch.block, declared_types(facts()), options);
  std::erase_if(observed.hazards, [](const Hazard& hazard) { return hazard.kind == HazardKind::fault; });
  std::optional<Hazard> fault;
  try {
    outcome = simulate::run(*device_, *program_, launch, options);
  } catch (const simulate::OverLimit& limit) {
    throw CannotMeasure("{}", limit.what());
  } catch (const Error& error) {
    if (error.code() != ExitCode::bad_input) throw;
    fault = {HazardKind::fault, error.what()};
  }
  // A race may show on only one set of values, so those of all runs count.
  const compare::Observed now = watch_->observed();
  add_each_new(observed.hazards, now.hazards);
  observed.races_unchecked = now.races_unchecked;
  observed.has_barrier = now.has_barrier;
  if (fault) add_if_new(observed.hazards, *fault);
  if (outcome && !outcome->children.empty()) {
    throw CannotMeasure("the kernel launches others, which run only in a whole program");
  }
}

std::map<std::string, std::set<uint64_t>> Version::written_pages() {
  std::map<std::string, std::set<uint64_t>> written;
  for (auto& [start, pages] : watch_->written_pages()) {
    written[device_->locate(start).buffer->name] = std::move(pages);
  }
  // Surfaces write without a request, and so do bulk copies, whose kernels have no check for races.
  for (size_t index = 0; index < given_.size(); ++index) {
    if (!outcome->written[index] || outcome->result.coverage.sampled()) continue;
    std::set<uint64_t>& pages = written[point.launch.buffers[index].name];
    if (!pages.empty() && !observed.races_unchecked) continue;
    for (uint64_t page = 0; page * kPageBytes < outcome->extents_bytes[index]; ++page) pages.insert(page);
  }
  return written;
}

std::optional<uint64_t> Version::address_of(const std::string& name) {
  if (const std::optional<size_t> index = buffer_named(name)) return outcome->buffer_addresses[*index];
  for (const auto& [start, pages] : watch_->written_pages()) {
    if (device_->locate(start).buffer->name == name) return start;
  }
  const launch::Code& code = *point.launch.code;
  for (const ptx::Variable& variable : code.module->variables) {
    if (variable.space == ptx::StateSpace::global && variable_name(variable.name) == name) {
      return device_->variable_address(code, variable.name);
    }
  }
  return std::nullopt;
}

void Version::add_outputs(const std::string& name, const std::set<uint64_t>& pages, compare::Observed& to) {
  const uint64_t start = address_of(name).value();
  const uint64_t size_bytes = device_->locate(start).buffer->size_bytes.value_or(UINT64_MAX);
  for (const uint64_t page : pages) {
    const uint64_t offset = page * kPageBytes;
    if (offset >= size_bytes) return;
    to.outputs.push_back(watch_->output_of(
        start + offset, device_->read(start + offset, std::min(kPageBytes, size_bytes - offset)), name));
  }
}

}  // namespace coalcheck::pipeline
