#include "report/merge.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "report/ranking.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"
#include "support/error.h"
#include "support/lists.h"
#include "types/access_id.h"
#include "types/names.h"

namespace coalcheck::report {
namespace {

auto identity(const Access& access) {
  return std::tuple(id_of(access), access.verdict, access.cause, access.pinned_host, access.accepted);
}

// Launches are alike if they have the same accesses, with the same verdicts.
auto identity(const Result& result) {
  auto accesses = transformed(result.accesses, [](const Access& access) { return identity(access); });
  std::ranges::sort(accesses);
  return std::tuple(result.name, result.symbol, result.grid, result.block, result.arch, result.via,
                    result.nvtx_range, result.coverage.unit, result.coverage.one_block_in,
                    result.operator_call, std::move(accesses));
}

void add_time(std::optional<KernelTime>& sum, const KernelTime& time) {
  if (!sum) sum.emplace();
  sum->launches += time.launches;
  sum->ns += (time.ns - sum->ns) * (sum->launches == 0 ? 1 : ratio(time.launches, sum->launches));
}

// The sectors and wavefronts of one launch.
double cost_of(const Result& result) {
  double cost = 0;
  for (const Access& access : result.accesses) {
    cost += static_cast<double>(access.traffic.sectors + access.traffic.wavefronts);
  }
  return in_program(result) ? ratio(cost, result.coverage.counted) : cost;
}

bool is_within(double factor, double one, double other) {
  return one <= factor * other && other <= factor * one;
}

bool cost_about_the_same(const Result& one, const Result& other) {
  constexpr double kFactorOfCounts = 1.5;
  if (!is_within(kFactorOfCounts, cost_of(one), cost_of(other))) return false;
  if (!one.estimate || !other.estimate) return !one.estimate && !other.estimate;
  return one.estimate->doubt == other.estimate->doubt &&
         is_within(kNotableGain, one.estimate->ns, other.estimate->ns) &&
         is_within(kNotableGain, one.estimate->slowdown, other.estimate->slowdown);
}

auto badness(const Result& result) {
  const auto figure = [&](double Estimate::*member) {
    return result.estimate ? *result.estimate.*member : 0;
  };
  return std::tuple(figure(&Estimate::unaccepted_slowdown), figure(&Estimate::slowdown),
                    figure(&Estimate::ns), cost_of(result));
}

std::vector<Result> sum_like_launches(std::vector<Result> results) {
  std::vector<Result> sums;
  for (const std::vector<size_t>& group : group_like_launches(results)) {
    Result& sum = sums.emplace_back(std::move(results[group.front()]));
    for (const size_t index : std::span(group).subspan(1)) add_launches(sum, results[index]);
  }
  return sums;
}

// Separate runs of one pattern with other parameters make a sweep.
void add_varying_parameters(Report& report) {
  std::map<std::string_view, const Result*> firsts;
  for (const Result& result : report.results) {
    const Result& first = *firsts.emplace(result.name, &result).first->second;
    for (const Parameter& parameter : result.parameters) {
      if (parameter_text(first, parameter.name) != to_string(parameter.value)) {
        add_if_new(report.swept, parameter.name);
      }
    }
    if (first.arch != result.arch) add_if_new(report.swept, "arch");
  }
}

void add_run(ProgramRun& sum, const ProgramRun& run) {
  sum.processes += run.processes;
  sum.launches_seen += run.launches_seen;
  sum.launches_counted += run.launches_counted;
  sum.launches_left_out += run.launches_left_out;
  sum.processes_unfinished += run.processes_unfinished;
  sum.launches_budgeted += run.launches_budgeted;
  if (!sum.failure) sum.failure = run.failure;
  if (!sum.refusal) sum.refusal = run.refusal;
}

void add_report(Report& sum, Report report) {
  if (report.kind != sum.kind) {
    throw BadInput("cannot merge the report of a {} with that of a {}", name_of(sum.kind),
                   name_of(report.kind));
  }
  if (!sum.device) sum.device = report.device;
  if (report.device && report.device != sum.device) {
    add_if_new(sum.notes, fmt::format("Some results were measured on {} ({}).", report.device->name,
                                      to_string(report.device->arch)));
  }
  if (report.program) add_run(sum.program ? *sum.program : sum.program.emplace(), *report.program);
  for (auto& [file, lines] : report.sources) sum.sources[file].merge(lines);
  add_each_new(sum.swept, report.swept);
  add_each_new(sum.notes, report.notes);
  sum.interrupted |= report.interrupted;
  std::ranges::move(report.results, std::back_inserter(sum.results));
}

}  // namespace

std::vector<std::vector<size_t>> group_like_launches(std::span<const Result> results) {
  std::vector<size_t> worst_first(results.size());
  std::iota(worst_first.begin(), worst_first.end(), 0);
  std::ranges::stable_sort(worst_first, std::greater{},
                           [&](size_t index) { return badness(results[index]); });
  std::map<decltype(identity(Result{})), std::vector<size_t>> places;
  std::vector<std::vector<size_t>> groups;
  for (const size_t index : worst_first) {
    std::vector<size_t>& same = places[identity(results[index])];
    const auto like = std::ranges::find_if(same, [&](size_t place) {
      return cost_about_the_same(results[groups[place].front()], results[index]);
    });
    if (like != same.end()) {
      groups[*like].push_back(index);
    } else {
      same.push_back(groups.size());
      groups.push_back({index});
    }
  }
  std::ranges::sort(groups, {}, [](const std::vector<size_t>& group) { return std::ranges::min(group); });
  return groups;
}

void add_launches(Result& sum, const Result& like) {
  std::map<decltype(identity(Access{})), Access*> rows;
  for (Access& access : sum.accesses) rows.emplace(identity(access), &access);
  for (const Access& access : like.accesses) rows.at(identity(access))->traffic += access.traffic;
  for (Finding& finding : sum.findings) {
    for (Remedy& remedy : finding.remedies) remedy.promised.reset();  // It was for the first's coverage.
  }
  if (like.kernel_time) add_time(sum.kernel_time, *like.kernel_time);
  sum.coverage.counted += like.coverage.counted;
  sum.coverage.total += like.coverage.total;
  add_each_new(sum.not_judged, like.not_judged);
  add_each_new(sum.notes, like.notes);
}

Report merge(std::vector<Report> reports) {
  Report sum = std::move(reports.at(0));
  if (reports.size() == 1) return sum;
  for (size_t index = 1; index < reports.size(); ++index) add_report(sum, std::move(reports[index]));
  // Each run had a step of its own.
  sum.step.reset();
  for (Result& result : sum.results) {
    for (Finding& finding : result.findings) finding.step_saved_ns.reset();
  }
  if (sum.kind == Report::Kind::program) {
    sum.results = sum_like_launches(std::move(sum.results));
  } else {
    add_varying_parameters(sum);
  }
  return sum;
}

}  // namespace coalcheck::report
