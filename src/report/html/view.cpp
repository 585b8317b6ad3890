#include "report/html/view.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "report/json/writer.h"
#include "report/patch.h"
#include "report/times.h"
#include "report/wording/caveats.h"
#include "report/wording/entries.h"
#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"
#include "types/names.h"

namespace coalcheck::report {
namespace {

// What holds for all results of a report.
struct Context {
  const Report& report;
  Arch oldest_arch;  // Sets the unit of the plots.
  double moved_bytes = 0;

  bool in_program() const { return report.kind == Report::Kind::program; }
};

// Each lane's address from the start of the first row of banks that the request touches, or null.
void write_lanes(JsonWriter& json, const Request& request) {
  if (request.active == 0) return;
  uint64_t origin = UINT64_MAX;
  for (const uint32_t lane : EachLane{request.active}) origin = std::min(origin, request.addresses[lane]);
  origin -= origin % (kBanks * kBankBytes);
  json.key("lanes").array([&] {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      (request.active >> lane & 1) != 0 ? json.integer(request.addresses[lane] - origin) : json.null();
    }
  });
}

void write_cost(JsonWriter& json, const Cost& each) {
  json.key("actual").real(each.actual);
  json.key("minimum").real(each.minimum);
  json.key("unit").string(each.unit);
}

void write_access(JsonWriter& json, const Result& result, const Access& access) {
  json.key("subject").string(subject(access));
  json.key("place").string(place(access));
  json.key("file").string(access.source.file);
  json.key("line").integer(access.source.line);
  json.key("space").string(name_of(access.space));
  json.key("width").integer(access.width_bytes);
  json.key("verdict").string(name_of(access.verdict));
  json.key("verdictText").string(verdict_text(access));
  json.key("excess").real(excess_of(result, access));
  if (access.verdict != Verdict::depends_on_data) {
    write_cost(json, cost(access.traffic, access.space, result.arch));
    if (!access.samples.empty()) write_lanes(json, access.samples[0]);
  }
  json.key("statement").string(statement(result, access));
  if (access.accepted) json.key("accepted").string(*access.accepted);
}

void write_remedy(JsonWriter& json, const Entry& entry, const Remedy& remedy) {
  json.key("text").string(remedy.text);
  json.key("code").string(remedy.code);
  if (!remedy.patch.empty()) json.key("patch").string(without_returns(remedy.patch));
  json.key("outcome").string(outcome(entry, remedy));
  if (!remedy.sample || entry.access == nullptr) return;
  json.key("space").string(name_of(entry.space()));
  json.key("width").integer(remedy.sample_width_bytes != 0 ? remedy.sample_width_bytes
                                                           : entry.access->width_bytes);
  write_lanes(json, *remedy.sample);
}

// The share of the launch's time that the entry loses, dealt out to its lines by their excess.
void write_losses(JsonWriter& json, const Entry& entry) {
  std::map<std::pair<std::string_view, uint32_t>, double> parts;
  for (const Access* row : entry.accesses()) {
    if (row->space == entry.space() && entry.excess > 0) {
      parts[{row->source.file, row->source.line}] += excess_of(*entry.result, *row) / entry.excess;
    }
  }
  if (parts.empty()) parts[{entry.source().file, entry.source().line}] = 1;
  json.key("losses").objects(parts, [&](const auto& part) {
    json.key("file").string(part.first.first);
    json.key("line").integer(part.first.second);
    json.key("share").real(part.second * (1 - 1 / std::max(*entry.gain(), 1.0)));
    json.key("ns").real(part.second * entry.saved_ns);
  });
}

void write_entry(JsonWriter& json, const Entry& entry, const std::string& weight) {
  json.key("subject").string(subject(entry));
  json.key("culprit").string(culprit(entry));
  json.key("cause").string(cause_text(entry));
  json.key("summary").string(summary(entry));
  json.key("place").string(place(entry));
  json.key("file").string(entry.source().file);
  json.key("line").integer(entry.source().line);
  json.key("harmless").boolean(entry.harmless);
  if (entry.access != nullptr) json.key("access").integer(entry.access - entry.result->accesses.data());
  if (entry.accepted()) json.key("accepted").string(*entry.accepted());
  if (entry.gain()) {
    json.key("gain").string(factor(*entry.gain()));
    write_losses(json, entry);
  }
  json.key("sentences").strings({other_lines(entry), evidence(entry), weight});
  if (entry.finding != nullptr && !entry.finding->remedies.empty()) {
    json.key("remedies").objects(entry.finding->remedies, [&](const Remedy& remedy) {
      write_remedy(json, entry, remedy);
    });
  } else {
    json.key("lastResort").string(last_resort(entry));
  }
}

std::vector<std::string> limits(const Result& result) {
  std::vector<std::string> lines = caveats(result, Detail::full);
  for (const Omission& omission : result.not_judged) lines.push_back("Not judged: " + statement(omission));
  for (const Omission& omission : result.unreached) lines.push_back("Never reached: " + statement(omission));
  return lines;
}

void write_estimate(JsonWriter& json, const Result& result, const Estimate& estimate) {
  json.key("slowdown").real(estimate.slowdown);
  json.key("slowdownText").string(factor(estimate.slowdown));
  json.key("limit").string(part_name(estimate.limit));
  json.key("fillsGpu").boolean(estimate.fills_gpu);
  json.key("scaledNs").real(scaled_ns(estimate));
  json.key("mendedNs").real(estimate.mended_ns / estimate.fill);
  if (result.library_kernel) return;  // Mended, the call takes other kernels.
  const auto write_times = [&](const BusyTimes& times) {
    for (const double ns : times) json.real(std::round(ns));
  };
  json.key("busyNs").array([&] { write_times(estimate.busy_ns); });
  json.key("mendedBusyNs").array([&] { write_times(estimate.mended_busy_ns); });
}

void write_figures(JsonWriter& json, const Result& result, Arch oldest_arch) {
  if (result.verdict == Verdict::coalesced || result.verdict == Verdict::uncoalesced) {
    Traffic known;
    for (const Op op : {Op::load, Op::store, Op::atomic}) known += traffic_of(result, op);
    write_cost(json, cost(known, Space::global, oldest_arch));
  }
  if (result.estimate) write_estimate(json, result, *result.estimate);
  if (result.timing) json.key("bandwidth").real(result.timing->useful_bytes_per_second / 1e9);
  json.key("measurements").array([&] {
    for (const Measurement& line : measurements(result)) json.strings({std::string(line.label), line.text});
  });
}

void write_result(JsonWriter& json, const Result& result, const Context& context) {
  json.key("name").string(result.name);
  json.key("title").string(title(result));
  json.key("headline").string(headline(result));
  json.key("grounds").strings(grounds(result));
  const std::string launches =
      context.in_program() ? count(result.coverage.total, "launch", "launches") + " with " : "";
  json.key("shape").string(launches + launch_shape(result));
  json.key("range").string(result.nvtx_range);
  json.key("verdict").string(name_of(result.verdict));
  json.key("verdictText").string(verdict_text(result));
  json.key("computedLanes").boolean(result.via != Via::trace);
  json.key("values").array([&] {
    for (const std::string& name : context.report.swept) json.string(parameter_text(result, name));
  });
  write_figures(json, result, context.oldest_arch);
  json.key("limits").strings(limits(result));
  json.key("accesses").objects(result.accesses, [&](const Access& access) {
    write_access(json, result, access);
  });
  const double moved_bytes = context.in_program() ? context.moved_bytes : totals({&result, 1}).moved_bytes;
  json.key("entries").objects(rank_each({&result, 1}), [&](const Entry& entry) {
    write_entry(json, entry, weight(entry, moved_bytes, context.in_program() ? "program" : "kernel"));
  });
}

// An entry of the whole report is drawn as that of the result where it weighs most, with the sums of all.
void write_ranking(JsonWriter& json, const Report& report) {
  std::map<const Result*, std::vector<Entry>> own;
  json.key("ranking").objects(rank(report.results), [&](const Entry& entry) {
    std::vector<Entry>& entries = own[entry.result];
    if (entries.empty()) entries = rank_each({entry.result, 1});
    const auto same = [&](const Entry& other) {
      return other.finding == entry.finding && other.access == entry.access;
    };
    json.key("result").integer(entry.result - report.results.data());
    json.key("entry").integer(std::ranges::find_if(entries, same) - entries.begin());
    json.key("savedNs").real(entry.saved_ns);
    json.key("excess").real(entry.excess);
    json.key("space").string(name_of(entry.space()));
    if (entry.access != nullptr && !entry.lacks_data()) {
      write_cost(json, cost(entry.traffic(), entry.space(), entry.result->arch));
    }
  });
}

void write_time_tables(JsonWriter& json, const Report& report) {
  json.key("kernels").objects(time_by_kernel(report), [&](const KernelRow& row) {
    json.key("name").string(row.line.empty() ? row.name : row.name + " at " + row.line);
    json.key("worst").integer(row.worst - report.results.data());
    json.key("totalNs").real(row.sum.elapsed_ns);
    json.key("lostNs").real(row.sum.lost_ns);
    json.key("timed").boolean(row.measured);
  });
  const DataMovement movement = data_movement(report);
  json.key("movement").string(movement.sentence());
  json.key("movers").objects(movement.lines, [&](const DataMovement::Line& line) {
    json.key("share").string(percent(line.share));
    json.key("operator").string(line.call->name);
    json.key("line").string(frame_text(line.call->stack.front()));
    json.key("pass").string(line.pass());
  });
}

// The page shows the brief sentences, and folds the others away.
void write_caveats(JsonWriter& json, const Report& report) {
  const auto grounds_in = [&](Detail detail) {
    return report.kind == Report::Kind::program ? program_grounds(report, detail)
           : report.results.size() == 1         ? grounds(report.results[0])
                                                : estimate_caveats(report.results);
  };
  std::vector<std::string> shown = caveats(report, Detail::brief);
  std::vector<std::string> all = grounds_in(Detail::full);
  std::ranges::move(caveats(report, Detail::full), std::back_inserter(all));
  // That leaves out the brief line on sampling, which names a flag for the terminal.
  std::erase_if(shown, [&](const std::string& sentence) { return std::ranges::count(all, sentence) == 0; });
  if (std::string pointer = pointer_to_fix(report); !pointer.empty()) shown.push_back(std::move(pointer));
  json.key("grounds").strings(grounds_in(Detail::brief));
  json.key("caveats").strings(shown);
  json.key("allCaveats").strings(all);
}

void write_report(JsonWriter& json, const Report& report) {
  const Totals sum = totals(report.results);
  Context context{report, Arch{}, sum.moved_bytes};
  for (const Result& result : report.results) {
    context.oldest_arch = std::min(context.oldest_arch, result.arch);
  }
  json.key("kind").string(name_of(report.kind));
  json.key("verdict").string(name_of(sum.verdict));
  json.key("headline").string(headline(report));
  write_caveats(json, report);
  json.key("gpus").string(estimated_gpus(report.results));
  json.key("savingsUnit").string(goes_by_step(report.results, report.step) ? " a step" : "");
  json.key("notableGain").real(kNotableGain);
  json.key("parts").array([&] {
    for (size_t part = 0; part < kParts; ++part) json.string(part_name(static_cast<Part>(part)));
  });
  json.key("command").strings(report.command);
  json.key("version").string(report.tool_version);
  json.key("provenance").string(provenance(report));
  json.key("swept").strings(report.swept);
  write_ranking(json, report);
  write_time_tables(json, report);
  json.key("results").objects(report.results,
                              [&](const Result& result) { write_result(json, result, context); });
  json.key("sources").objects(report.sources, [&](const auto& file) {
    json.key("file").string(file.first);
    json.key("lines").objects(file.second, [&](const auto& line) {
      json.key("number").integer(line.first);
      json.key("text").string(line.second);
    });
  });
}

}  // namespace

std::string view_json(const Report& report) {
  JsonWriter json;
  json.object([&] { write_report(json, report); });
  return json.take();
}

}  // namespace coalcheck::report
