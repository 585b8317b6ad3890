#include "checks/candidates.h"

#include "checks/python/triton.h"
#include "source/source_files.h"
#include "support/lists.h"
#include "support/toolkit.h"

namespace coalcheck::checks {
namespace {

// In the order of the finding's rows.
std::vector<uint32_t> streams_of(const Finding& finding, const Result& result,
                                 const timing::Recording& recording) {
  std::vector<uint32_t> streams;
  for (const uint32_t row : finding.accesses) {
    for (uint32_t index = 0; index < recording.streams.size(); ++index) {
      if (recording.streams[index].is_among(result.accesses[row].measured)) add_if_new(streams, index);
    }
  }
  return streams;
}

Finding finding_for(Found found, const timing::Recording& recording, const Result& result,
                    const SourceFacts& source) {
  Diagnosis diagnosis{.cause = found.cause,
                      .seen = found.seen,
                      .proposed = std::move(found.remedies),
                      .language = result.observations->language};
  Situation& situation = diagnosis.situation;
  std::vector<uint32_t> rows;
  for (size_t n = 0; n < found.streams.size() && !found.is_about_shape; ++n) {
    const Stream& stream = recording.streams[found.streams[n]];
    const std::string& name = recording.arrays[stream.array].name;
    if (n == 0) situation.buffer = name;
    if (name != situation.buffer) add_if_new(situation.other_buffers, name);
    for (uint32_t row = 0; row < result.accesses.size(); ++row) {
      if (stream.is_among(result.accesses[row].measured)) add_if_new(rows, row);
    }
  }
  const Access* worst = rows.empty() ? nullptr : &result.accesses[rows.front()];
  if (source.python != nullptr) triton::adapt_launch_check(*source.python, worst, result.block, diagnosis);
  Finding finding = to_finding(std::move(diagnosis));
  finding.accesses = std::move(rows);
  if (!found.streams.empty()) finding.stack = recording.streams[found.streams.front()].stack;
  if (!finding.stack.empty()) finding.source = finding.stack.front();
  if (worst != nullptr) finding.source = worst->source;
  if (source.files != nullptr) finding.accepted = source.files->accepted(finding.stack);
  return finding;
}

}  // namespace

std::vector<Candidate> candidates_of(Launch launch, const Result& result, const SourceFacts& source) {
  const bool is_triton = result.observations->language == Language::triton;
  // The user can change only the data of a toolkit kernel that calls none of their code. The same holds for
  // Triton on a GPU, as advice on its code needs the compiler's layouts, which a trace doesn't have.
  const bool is_traced_triton = is_triton && source.python == nullptr;
  const auto is_out_of_reach = [&](const Finding& finding) {
    return is_traced_triton || (finding.stack.empty() && is_toolkit_kernel(result.symbol));
  };
  launch.program = source.program;
  // These come first, as they are few and cheap, and trials have a budget.
  for (const auto check : kLaunchChecks) check(launch);
  std::vector<Candidate> candidates;
  bool asks_for_more_work = false;
  for (const Found& found : launch.found) {
    Finding finding = finding_for(found, launch.recording, result, source);
    if (is_out_of_reach(finding)) continue;
    asks_for_more_work |= found.cause == Cause::narrow_access || found.cause == Cause::idle_lanes;
    candidates.push_back({std::move(finding), found.streams, found.only_if_costly});
  }
  for (Finding finding : result.findings) {
    const bool out_of_reach = is_out_of_reach(finding);
    if (out_of_reach) std::erase_if(finding.remedies, std::not_fn(&Remedy::changes_layout));
    std::vector<uint32_t> streams = streams_of(finding, result, launch.recording);
    candidates.push_back({.finding = std::move(finding),
                          .streams = std::move(streams),
                          .may_take_more_work = !asks_for_more_work && !out_of_reach,
                          .is_out_of_reach = out_of_reach,
                          .costs_without_remedy = !is_triton});
  }
  return candidates;
}

}  // namespace coalcheck::checks
