#include "report/diff/launches.h"

#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "report/diff/pairing.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"
#include "support/lists.h"
#include "support/symbols.h"

namespace coalcheck::report {
namespace {

// One report's results for one kernel, at one point of a sweep. Overloads are kernels of their own.
struct Kernel {
  std::vector<std::string> point;  // The swept values.
  std::vector<const Result*> results;

  const Result& first() const { return *results.front(); }
  // Without the parameters by which a report tells overloads apart.
  std::string name() const { return first().symbol.empty() ? first().name : kernel_name(first().symbol); }
};

// In the order of their names.
std::vector<Kernel> kernels_in(const Report& report, const std::set<std::string>& swept) {
  std::map<std::tuple<std::string, std::vector<std::string>, std::string>, std::vector<const Result*>> groups;
  for (const Result& result : report.results) {
    auto point = transformed(swept, [&](const std::string& name) { return parameter_text(result, name); });
    groups[{result.name, std::move(point), result.symbol}].push_back(&result);
  }
  return transformed(groups, [](const auto& group) {
    return Kernel{std::get<1>(group.first), group.second};
  });
}

std::vector<Counterparts> match_kernels(const Report& before, const Report& after) {
  std::set<std::string> swept(before.swept.begin(), before.swept.end());
  swept.insert(after.swept.begin(), after.swept.end());
  const std::vector<Kernel> olds = kernels_in(before, swept);
  const std::vector<Kernel> news = kernels_in(after, swept);
  Pairing<Kernel> kernels(olds, news);
  const auto pair_by = [&](auto sign) {
    kernels.pair_by([&](const Kernel& of) {
      std::string text = sign(of);
      return text.empty() ? std::nullopt : std::optional(std::pair(std::move(text), of.point));
    });
  };
  pair_by([](const Kernel& of) { return of.first().name + of.first().symbol; });
  pair_by([](const Kernel& of) { return demangle(of.first().symbol); });
  // A kernel may have got other parameters, another name or other template arguments.
  pair_by([](const Kernel& of) { return of.name() + of.first().code_hash; });
  pair_by([](const Kernel& of) { return of.name(); });
  pair_by([](const Kernel& of) { return of.first().name; });
  pair_by([](const Kernel& of) { return of.first().code_hash; });
  pair_by([](const Kernel& of) { return of.name().substr(0, of.name().find('<')); });
  if (olds.size() == 1 && news.size() == 1) kernels.pair_by([](const Kernel&) { return std::optional(0); });

  std::vector<Counterparts> matches;
  for (const auto& [old, now] : kernels.pairs()) {
    Counterparts& match = matches.emplace_back();
    if (old != nullptr) match.before = old->results;
    if (now != nullptr) match.after = now->results;
  }
  return matches;
}

// What a launch's accesses cost, in terms that depend neither on their lines nor on the size of the problem.
auto costs_of(const Result& result) {
  std::set<std::tuple<std::string, Op, Space, uint32_t, double>> costs;
  for (const Access& access : result.accesses) {
    const double efficiency = cost(access.traffic, access.space, result.arch).efficiency();
    costs.emplace(access.buffer, access.op, access.space, access.width_bytes, std::round(10 / efficiency));
  }
  return costs;
}

// Launches that were asked for one by one are compared one by one, so that none hides another's regression.
// They may be listed in another order.
void match_each_launch(const Counterparts& kernel, std::vector<Counterparts>& matches) {
  Pairing<const Result*> launches(kernel.before, kernel.after);
  const auto if_known = [](const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
  };
  launches.pair_by([&](const Result* of) { return if_known(of->label); });
  // One line may be listed twice, with other data.
  launches.pair_by([](const Result* of) {
    return std::optional(std::tuple(of->launch, of->grid, of->block, costs_of(*of)));
  });
  launches.pair_by([&](const Result* of) { return if_known(of->launch); });
  launches.pair_by(
      [](const Result* of) { return std::optional(std::tuple(of->grid, of->block, costs_of(*of))); });
  launches.pair_by([](const Result* of) { return std::optional(std::tuple(of->grid, of->block)); });
  launches.pair_by([](const Result* of) { return std::optional(costs_of(*of)); });
  launches.pair_by([](const Result*) { return std::optional(0); });
  for (const auto& [before, after] : launches.pairs()) {
    Counterparts& match = matches.emplace_back();
    if (after != nullptr) match.after = {*after};
    // One more launch of a known kernel is held against the first that there was.
    match.before = {before != nullptr ? *before : kernel.before.front()};
  }
}

}  // namespace

std::optional<bool> Counterparts::has_same_code() const {
  // Flags of ptxas show only in the registers.
  using Codes = std::set<std::pair<std::string, uint32_t>>;
  const auto codes_of = [](const std::vector<const Result*>& results) {
    Codes codes;
    for (const Result* result : results) {
      if (result->code_hash.empty()) return Codes{};
      codes.emplace(result->code_hash, result->estimate ? result->estimate->registers : 0);
    }
    return codes;
  };
  const Codes olds = codes_of(before);
  const Codes news = codes_of(after);
  return olds.empty() || news.empty() ? std::nullopt : std::optional(olds == news);
}

std::vector<Counterparts> match_launches(const Report& before, const Report& after) {
  std::vector<Counterparts> matches;
  for (Counterparts& kernel : match_kernels(before, after)) {
    if (after.kind == Report::Kind::program || kernel.before.empty()) {
      matches.push_back(std::move(kernel));
    } else {
      match_each_launch(kernel, matches);
    }
  }
  return matches;
}

}  // namespace coalcheck::report
