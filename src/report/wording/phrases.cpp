#include "report/wording/phrases.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "report/wording/estimates.h"
#include "support/text.h"
#include "types/names.h"

namespace coalcheck::report {
namespace {

// Empty for a switch that is off.
std::string describe(const Parameter& parameter) {
  if (const bool* on = std::get_if<bool>(&parameter.value)) return *on ? words(parameter.name) : "";
  const bool speaks_for_itself =
      parameter.name == "type" || parameter.name == "variant" || parameter.name == "arch";
  return (speaks_for_itself ? "" : parameter.name + " ") + to_string(parameter.value);
}

std::string describe(std::string_view counter, uint64_t requests, uint64_t transactions) {
  return fmt::format("{} {} requests, {} transactions, {} a request", counter, requests, transactions,
                     decimal(ratio(transactions, requests)));
}

std::string describe(const Timing& timing) {
  std::string text = gigabytes(timing.useful_bytes_per_second) + " GB/s of useful data";
  if (timing.peak_bytes_per_second > 0) {
    text += fmt::format(", {} of this GPU's peak",
                        percent(timing.useful_bytes_per_second / timing.peak_bytes_per_second));
  }
  if (timing.time_vs_baseline) {
    text += fmt::format("; {}× the time of {}", decimal(*timing.time_vs_baseline), timing.baseline);
  }
  return text;
}

std::string device_name(const Report& report) {
  return report.device ? fmt::format("{} ({})", report.device->name, to_string(report.device->arch))
                       : "the GPU";
}

}  // namespace

std::string percent(double share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1) return ">99.9%";
  const bool near_an_end = (share > 0 && share < 0.01) || (share > 0.99 && share < 1);
  const bool is_halfway = std::abs(std::fmod(100 * share, 1) - 0.5) < 1e-9;  // As eighths are.
  return fmt::format("{:.{}f}%", 100 * share, near_an_end || is_halfway ? 1 : 0);
}

std::string decimal(double value) { return fmt::format("{:.2f}", value); }

std::string gigabytes(double bytes) { return fmt::format("{:.{}f}", bytes / 1e9, bytes < 1e10 ? 2 : 0); }

std::string duration(double elapsed_ns) {
  for (const char* unit : {"ns", "µs", "ms"}) {
    if (elapsed_ns < 999.5) return fmt::format("{:.3g} {}", elapsed_ns, unit);
    elapsed_ns /= 1000;
  }
  return fmt::format("{:.2f} s", elapsed_ns);
}

std::string count(uint64_t number, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", number, number == 1 ? one : many);
}

std::string words(std::string_view name) { return replace_all(name, "_", " "); }

std::string list(const std::vector<std::string>& items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

std::string extents(Dim3 dim, std::string_view between) {
  if (dim.z != 1) return fmt::format("{1}{0}{2}{0}{3}", between, dim.x, dim.y, dim.z);
  return dim.y != 1 ? fmt::format("{}{}{}", dim.x, between, dim.y) : std::to_string(dim.x);
}

std::string title(const Result& result) {
  std::string details = result.label;
  if (result.library_kernel && result.operator_call) {
    details = result.operator_call->name;
    const std::string line = result.accesses.empty() ? "" : short_place(result.accesses.front());
    if (!line.empty()) details += (details.empty() ? "" : " at ") + line;
  }
  for (const Parameter& parameter : result.parameters) {
    const std::string detail = describe(parameter);
    if (!detail.empty()) details += (details.empty() ? "" : ", ") + detail;
  }
  return details.empty() ? result.name : fmt::format("{} ({})", result.name, details);
}

std::string launch_shape(const Result& result) {
  return fmt::format("{} block{} of {} thread{}", extents(result.grid, "×"),
                     result.grid.volume() == 1 ? "" : "s", extents(result.block, "×"),
                     result.block.volume() == 1 ? "" : "s");
}

std::string subject(const Access& access) {
  std::string kind(name_of(access.op));
  if (access.space != Space::global) kind = fmt::format("{} {}", name_of(access.space), kind);
  const std::string_view link = access.op == Op::load ? "from" : access.op == Op::store ? "to" : "on";
  return access.buffer.empty() ? kind : fmt::format("{} {} '{}'", kind, link, access.buffer);
}

std::string place(const Access& access) {
  if (access.source.line != 0 || !access.instruction_offset) return to_string(access.source);
  return fmt::format("instruction {:#x}", *access.instruction_offset);
}

std::string without_folders(const std::string& place) { return place.substr(place.rfind('/') + 1); }

std::string short_place(const Access& access) { return without_folders(place(access)); }

std::string verdict_text(const Access& access) {
  std::string text = words(name_of(access.verdict));
  if (access.cause && access.verdict == Verdict::uncoalesced) text += ": " + words(name_of(*access.cause));
  return text;
}

std::string verdict_text(const Result& result) {
  const auto worst = std::ranges::find_if(result.accesses, [&](const Access& access) {
    return access.verdict == result.verdict && !access.accepted;
  });
  std::string text = worst != result.accesses.end() ? verdict_text(*worst) : words(name_of(result.verdict));
  if (std::ranges::count(result.accesses, Verdict::bank_conflict, &Access::verdict) != 0) {
    text += "; bank conflict";
  }
  if (!result.not_judged.empty()) text += fmt::format("; {} not judged", result.not_judged[0].what);
  return text;
}

Cost cost(const Traffic& traffic, Space space, Arch arch) {
  const auto per_request = [&](uint64_t actual, uint64_t minimum, std::string_view unit) {
    return Cost{ratio(actual, traffic.requests), ratio(minimum, traffic.requests), unit};
  };
  if (space != Space::global) return per_request(traffic.wavefronts, traffic.ideal_wavefronts, "wavefronts");
  return counts_sectors(arch) ? per_request(traffic.sectors, traffic.ideal_sectors, "sectors")
                              : per_request(traffic.moved_bytes(), traffic.ideal_bytes, "bytes");
}

std::string transaction_sizes(const Traffic& traffic) {
  std::string sizes;
  for (size_t size = traffic.transactions_by_size.size(); size-- > 0;) {
    if (traffic.transactions_by_size[size] == 0) continue;
    sizes += fmt::format("{}{:.3g}×{}", sizes.empty() ? "" : " + ",
                         ratio(traffic.transactions_by_size[size], traffic.requests), kSectorBytes << size);
  }
  return sizes;
}

std::string statement(const Result& result, const Access& access) {
  const std::string what = fmt::format("The {} B {}", access.width_bytes, subject(access));
  if (access.verdict == Verdict::depends_on_data) {
    return what + " can't be judged: its address depends on data that wasn't given.";
  }
  const Cost each = cost(access.traffic, access.space, result.arch);
  const std::string cause = access.cause ? fmt::format(" ({})", words(name_of(*access.cause))) : "";
  return fmt::format("{} {} {}{}: {} {} a request against a minimum of {}.", what,
                     access.verdict == Verdict::bank_conflict ? "has a" : "is",
                     words(name_of(access.verdict)), cause, decimal(each.actual), each.unit,
                     decimal(each.minimum));
}

std::string statement(const Omission& omission, size_t more_places) {
  return fmt::format("{}{}{}{}{}", omission.what,
                     omission.source.line == 0 ? "" : " at " + to_string(omission.source),
                     more_places == 0 ? "" : " and " + count(more_places, "more place", "more places"),
                     omission.reason.empty() ? "" : ": ", omission.reason);
}

std::string advice(const Result& result, const Access& access) {
  const bool cause_unknown = access.verdict == Verdict::uncoalesced && access.advice.empty();
  return cause_unknown && result.via == Via::counters
             ? "Counters don't show addresses: run with --via trace to find the cause."
             : access.advice;
}

std::vector<Measurement> measurements(const Result& result) {
  std::vector<Measurement> lines;
  if (const std::optional<HardwareCounters>& counters = result.hardware) {
    lines.push_back({"Hardware", describe("gld", counters->gld_requests, counters->gld_transactions)});
    lines.push_back({"Hardware", describe("gst", counters->gst_requests, counters->gst_transactions)});
  }
  if (const std::optional<Timing>& timing = result.timing) {
    lines.push_back({"Time", describe(*timing)});
    lines.push_back(
        {"Time", fmt::format("median {} of {} ({} to {}) on a grid of {}", duration(timing->median_ns),
                             count(timing->runs, "run", "runs"), duration(timing->min_ns),
                             duration(timing->max_ns), extents(timing->grid, "×"))});
    if (timing->dram_read_bytes && timing->dram_write_bytes) {
      lines.push_back({"DRAM", fmt::format("{} read and {} written by the timed launch",
                                           format_bytes(*timing->dram_read_bytes),
                                           format_bytes(*timing->dram_write_bytes))});
    }
  }
  return lines;
}

std::string provenance(const Report& report) {
  std::map<Via, std::set<Arch>> sources;
  bool timed = false;
  for (const Result& result : report.results) {
    sources[result.via].insert(result.arch);
    timed |= result.timing.has_value();
  }
  std::vector<std::string> sentences;
  for (const auto& [via, archs] : sources) {
    const bool alone = sources.size() == 1;
    if (via == Via::cpu) {
      std::vector<std::string> names;
      for (const Arch arch : archs) names.push_back(to_string(arch));
      const char* lead = !alone ? "Some counts computed" : timed ? "Counts computed" : "Computed";
      sentences.push_back(fmt::format("{} on the CPU under the rules of {}.", lead, list(names)));
      if (timed && alone) sentences.push_back(fmt::format("Times measured on {}.", device_name(report)));
    } else {
      sentences.push_back(fmt::format("{} {} on {}.", alone ? "Measured" : "Some counts measured",
                                      via == Via::counters ? "with CUPTI" : "by tracing addresses",
                                      device_name(report)));
    }
  }
  std::set<std::optional<GainSource>> gains;
  for (const Result& result : report.results) {
    for (const Finding& finding : result.findings) {
      gains.insert(finding.remedies.empty() ? std::nullopt : finding.remedies.front().gain_source);
    }
  }
  if (const std::string gpus = estimated_gpus(report.results);
      !gpus.empty() && (!report.program || gains != decltype(gains){GainSource::measured})) {
    sentences.push_back(fmt::format("Gains estimated for {}.", gpus));
  }
  return fmt::format("{}", fmt::join(sentences, " "));
}

}  // namespace coalcheck::report
