#include "trials/pytorch/advice.h"

#include <algorithm>
#include <cmath>
#include <regex>
#include <utility>

#include "support/lists.h"
#include "support/numbers.h"
#include "types/result_time.h"

namespace coalcheck::trials {
namespace {

// Timing a call alone isn't more exact than this.
constexpr double kLeastGain = 1.03;
constexpr double kMostGain = 100;
// Of the time that a change reaches, the most that may be in a call which couldn't be run.
constexpr double kMostFailedShare = 0.05;
// The host's times are noisier, so a smaller change there is not believed.
constexpr double kHostNoise = 0.15;
constexpr double kLeastTimedShare = 0.5;
constexpr size_t kOperatorsNamed = 2;

void add(Trial::Times& sum, const Trial::Times& times) {
  sum = {sum.before_ns + times.before_ns,
         sum.after_ns + times.after_ns,
         sum.calls + times.calls,
         sum.run_ns + times.run_ns,
         sum.host_before_ns + times.host_before_ns,
         sum.host_after_ns + times.host_after_ns};
}

bool has_scattered_access(const Result* result) {
  return std::ranges::count(result->accesses, Cause::scattered, &Access::cause) != 0;
}

pytorch::Change described(const Trial& trial, std::span<const pytorch::Call> calls) {
  pytorch::Change change = trial.change;
  change.blamed_operator = calls[trial.blamed_line].written.name;
  change.module_path = calls[trial.blamed_line].module_path;
  for (const size_t line : trial.broken_views) {
    if (const std::vector<SourceLine> stack = stack_of(calls[line]); !stack.empty()) {
      add_if_new(change.broken_views, stack.front());
    }
  }
  std::map<std::string, Trial::Times> by_operator;
  for (const auto& [line, times] : trial.times) {
    if (times.run_ns > 0) add(by_operator[calls[line].written.name], times);
  }
  std::vector<std::pair<std::string, Trial::Times>> longest(by_operator.begin(), by_operator.end());
  std::ranges::stable_sort(longest, std::greater{}, [](const auto& each) { return each.second.before_ns; });
  for (const auto& [name, times] : longest) {
    if (change.operators.size() <= kOperatorsNamed) {
      change.operators.emplace_back(change.operators.size() < kOperatorsNamed ? name : "", 0);
    }
    change.operators.back().second += times.calls;
  }
  return change;
}

// The kernel that is to hold the finding: of the blamed line if that has one, or else of the line that gains
// most.
Result* lead_of(const Trial& trial, const KernelsByLine& kernels) {
  Result* lead = nullptr;
  std::tuple<bool, double, double> best;
  for (const auto& [line, times] : trial.times) {
    for (Result* result : kernels[line]) {
      const std::tuple rank(line == trial.blamed_line, times.before_ns - times.after_ns, total_ns(*result));
      if (result->findings.empty() && (lead == nullptr || rank > best)) {
        std::tie(lead, best) = std::pair(result, rank);
      }
    }
  }
  return lead;
}

}  // namespace

double ns_of(std::span<Result* const> results) {
  double ns = 0;
  for (const Result* result : results) ns += total_ns(*result);
  return ns;
}

KernelsByLine kernels_by_line(std::span<const CalledKernel> kernels, std::span<const pytorch::Call> calls) {
  std::map<pytorch::Call, std::vector<Result*>> by_call;
  for (const CalledKernel& kernel : kernels) {
    if (kernel.caller->launching.name.starts_with("aten::")) {
      by_call[kernel.caller->call].push_back(kernel.result);
    }
  }
  return transformed(calls, [&](const pytorch::Call& call) { return std::exchange(by_call[call], {}); });
}

Effects advise_on_compilers_padding(std::span<const CalledKernel> kernels, const SourceFiles& files) {
  static const std::regex kCopyForProduct(
      "triton_poi_fused(_t|_permute|_view)*_b?mm(_t|_permute|_transpose|_view)*_[0-9]+");
  struct Function {
    const pytorch::Call* call = nullptr;
    std::vector<Result*> copies;
    std::vector<Result*> products;
    std::vector<uint64_t> product_sizes;
  };
  std::map<std::vector<SourceLine>, Function> functions;
  for (const CalledKernel& kernel : kernels) {
    const pytorch::Caller& caller = *kernel.caller;
    Function& function = functions[caller.call.frames];
    if (caller.call.written.name == "CompiledFunction") function.call = &caller.call;
    if (kernel.result->symbol.starts_with("triton_poi") &&
        std::regex_match(kernel.result->symbol, kCopyForProduct)) {
      function.copies.push_back(kernel.result);
    }
    if (!caller.launching.name.ends_with("mm")) continue;
    function.products.push_back(kernel.result);
    for (const pytorch::Operand& matrix : caller.launching.operands) {
      std::ranges::copy(matrix.shape(), std::back_inserter(function.product_sizes));
    }
  }
  Effects effects;
  for (const auto& [frames, function] : functions) {
    if (function.call == nullptr || function.copies.empty()) continue;
    pytorch::Change change{ChangeKind::pad_for_compiler};
    for (const pytorch::Operand& matrix : function.call->written.operands) {
      for (const size_t axis : {0, 1}) {
        const uint64_t padded = round_up(matrix.sizes.at(axis), pytorch::kVectorElements);
        if (padded == matrix.sizes.at(axis) || std::ranges::count(function.product_sizes, padded) == 0) {
          continue;
        }
        change = {ChangeKind::pad_for_compiler, axis == 0 ? "outputs" : "inputs", matrix.sizes.at(axis),
                  padded};
      }
    }
    if (change.size == 0) continue;
    Result& lead =
        **std::ranges::max_element(function.copies, {}, [](const Result* each) { return total_ns(*each); });
    const double all_ns = ns_of(function.copies) + ns_of(function.products);
    lead.call_time = {all_ns / static_cast<double>(launches_of(lead)), lead.kernel_time.has_value()};
    set_finding(lead, change, {.gain = all_ns / ns_of(function.products), .gain_source = GainSource::bound},
                stack_of(*function.call), files);
    for (const Result* copy : function.copies) effects[&lead][copy] = {0};
  }
  return effects;
}

Effects add_advice(const Trials& trials, std::span<const pytorch::Call> calls, const KernelsByLine& kernels,
                   const SourceFiles& files) {
  Effects effects;
  for (const Trial& trial : trials.all) {
    Trial::Times sum;
    std::vector<Result*> reached;
    for (const auto& [line, times] : trial.times) {
      add(sum, times);
      std::ranges::copy(kernels.at(line), std::back_inserter(reached));
    }
    Result* const lead = lead_of(trial, kernels);
    if (trial.timed_share < kLeastTimedShare || lead == nullptr ||
        sum.before_ns <= kLeastGain * sum.after_ns) {
      continue;
    }
    if (trial.failed_line && ns_of(kernels.at(*trial.failed_line)) > kMostFailedShare * sum.run_ns) continue;
    if (trial.change.kind == ChangeKind::sort_indices &&
        std::ranges::none_of(reached, has_scattered_access)) {
      continue;
    }

    const double gain = sum.before_ns / std::max(sum.after_ns, sum.before_ns / kMostGain);
    const auto is_timed = [](const Result* result) { return result->kernel_time.has_value(); };
    lead->call_time = {sum.run_ns / static_cast<double>(launches_of(*lead)),
                       std::ranges::all_of(reached, is_timed)};
    set_finding(*lead, described(trial, calls), {.gain = gain, .gain_source = GainSource::measured},
                stack_of(calls[trial.blamed_line]), files);
    // The change may reach only some of a line's calls.
    const double factor = 1 - (1 - 1 / gain) * sum.run_ns / ns_of(reached);
    const double host = sum.host_after_ns / sum.host_before_ns;
    for (const Result* result : reached) {
      effects[lead][result] = {factor, std::abs(host - 1) < kHostNoise ? 1 : host};
    }
  }
  return effects;
}

}  // namespace coalcheck::trials
