// The keys of a saved report. One list serves writing and reading, so the two can't drift apart. A new field
// takes a line here, and one in docs/report.schema.json.
//
// `io.always` keys are always written and must be there. So are `io.nullable` keys, with null for the
// default. `io.if_set` keys are left out where the field has its default, and `io.added` keys are always
// written but may be missing. A key that version 0.1.0 lacked must be of one of these two kinds. `io.derived`
// keys are written for the convenience of scripts, and not read. `io.checked` keys are derived too, but must
// agree when read.
#pragma once

#include <concepts>
#include <type_traits>

#include "report/wording/phrases.h"
#include "types/omission_kind.h"
#include "types/result.h"

namespace coalcheck::report {

inline constexpr uint64_t kSchemaVersion = 1;

// The writer sees `const T`, and the reader `T`.
template <class Value, class T>
concept Is = std::same_as<std::remove_const_t<Value>, T>;

void fields(auto& io, Is<SourceLine> auto& source) {
  io.nullable("file", source.file);
  io.nullable("line", source.line);
  io.if_set("column", source.column);
}

void fields(auto& io, Is<Fix> auto& fix) {
  io.if_set("shift_bytes", fix.shift_bytes);
  io.if_set("pitch_bytes", fix.pitch_bytes);
  io.if_set("block_x", fix.block_x);
  io.if_set("padding_bytes", fix.padding_bytes);
}

void fields(auto& io, Is<Request> auto& request) {
  io.always("block", request.block);
  io.always("warp", request.warp);
  io.always("visit", request.visit);
  io.always("active", request.active);
  io.always("addresses", request.addresses);
}

void fields(auto& io, Is<Traffic> auto& traffic, Space space) {
  io.always("requests", traffic.requests);
  if (space != Space::global) {
    io.always("wavefronts", traffic.wavefronts);
    io.always("ideal_wavefronts", traffic.ideal_wavefronts);
    return;
  }
  io.always("sectors", traffic.sectors);
  io.always("ideal_sectors", traffic.ideal_sectors);
  io.derived("sectors_per_request", ratio(traffic.sectors, traffic.requests));
  io.if_set("transactions_by_size", traffic.transactions_by_size, {traffic.sectors, 0, 0});
  io.checked("transactions", traffic.transactions());
  io.checked("moved_bytes", traffic.moved_bytes());
  io.always("ideal_bytes", traffic.ideal_bytes);
}

void fields(auto& io, Is<Access> auto& access) {
  fields(io, access.source);
  io.if_set("stack", access.stack);
  io.if_set("instruction_offset", access.instruction_offset);
  io.nullable("buffer", access.buffer);
  io.always("op", access.op);
  io.always("space", access.space);
  io.always("width_bytes", access.width_bytes);
  fields(io, access.traffic, access.space);
  io.always("verdict", access.verdict);
  io.always("cause", access.cause);
  io.nullable("advice", access.advice);
  io.if_set("evidence", access.evidence);
  io.if_set("reuse", access.reuse);
  io.if_set("fix", access.fix);
  io.if_set("missing_data", access.missing_data);
  io.if_set("pinned_host", access.pinned_host);
  io.if_set("accepted", access.accepted);
  io.if_set("samples", access.samples);
}

// The counts that a remedy promises. They may be of both spaces, as for an asynchronous copy.
void fields(auto& io, Is<Traffic> auto& traffic) {
  io.always("requests", traffic.requests);
  io.if_set("sectors", traffic.sectors);
  io.if_set("ideal_sectors", traffic.ideal_sectors);
  io.if_set("transactions_by_size", traffic.transactions_by_size, {traffic.sectors, 0, 0});
  io.if_set("ideal_bytes", traffic.ideal_bytes);
  io.if_set("wavefronts", traffic.wavefronts);
  io.if_set("ideal_wavefronts", traffic.ideal_wavefronts);
}

void fields(auto& io, Is<MemoryPrice> auto& price) {
  io.always("space", price.space);
  io.always("before_bytes", price.before_bytes);
  io.always("after_bytes", price.after_bytes);
}

void fields(auto& io, Is<Remedy> auto& remedy) {
  io.always("kind", remedy.kind);
  io.always("changes_layout", remedy.changes_layout);
  io.always("gain", remedy.gain);
  io.if_set("gain_source", remedy.gain_source);
  io.always("text", remedy.text);
  io.if_set("code", remedy.code);
  io.if_set("patch", remedy.patch);
  io.if_set("price", remedy.price);
  io.if_set("promised", remedy.promised);
  io.if_set("sample", remedy.sample);
  io.if_set("sample_width_bytes", remedy.sample_width_bytes);
}

void fields(auto& io, Is<Finding> auto& finding) {
  io.always("cause", finding.cause);
  io.nullable("buffer", finding.buffer);
  io.if_set("other_buffers", finding.other_buffers);
  io.always("accesses", finding.accesses);
  io.always("gain", finding.gain);
  io.if_set("step_saved_ns", finding.step_saved_ns);
  fields(io, finding.source);
  io.always("stack", finding.stack);
  io.if_set("evidence", finding.evidence);
  io.if_set("accepted", finding.accepted);
  io.always("remedies", finding.remedies);
}

void fields(auto& io, Is<BusyTimes> auto& busy_ns) {
  for (size_t part = 0; part < kParts; ++part) io.added(kNames<Part>[part], busy_ns[part]);
}

void fields(auto& io, Is<Estimate> auto& estimate) {
  io.always("gpu", estimate.gpu);
  io.if_set("gpu_hash", estimate.gpu_hash);
  io.always("calibrated", estimate.calibrated);
  io.always("ns", estimate.ns);
  io.always("limit", estimate.limit);
  io.always("slowdown", estimate.slowdown);
  io.if_set("unaccepted_slowdown", estimate.unaccepted_slowdown, estimate.slowdown);
  io.if_set("doubt", estimate.doubt);
  io.added("fills_gpu", estimate.fills_gpu);
  io.if_set("fill", estimate.fill, 1.0);
  io.added("filled_ns", estimate.filled_ns);
  io.added("mended_ns", estimate.mended_ns);
  io.if_set("busy_ns", estimate.busy_ns);
  io.if_set("mended_busy_ns", estimate.mended_busy_ns);
  io.if_set("distinct_bytes", estimate.distinct_bytes);
  io.if_set("threads", estimate.threads);
  io.if_set("dram_read_bytes", estimate.dram_read_bytes);
  io.if_set("dram_write_bytes", estimate.dram_write_bytes);
  io.if_set("l2_hit_share", estimate.l2_hit_share);
  io.if_set("registers", estimate.registers);
  io.if_set("resident_warps", estimate.resident_warps);
}

void fields(auto& io, Is<KernelTime> auto& time) {
  io.always("ns", time.ns);
  io.always("launches", time.launches);
}

void fields(auto& io, Is<Omission> auto& omission) {
  fields(io, omission.source);
  io.always("what", omission.what);
  io.always("reason", omission.reason);
  io.if_set("kind", omission.kind);
  io.if_set("accepted", omission.accepted);
}

void fields(auto& io, Is<Coverage> auto& coverage) {
  io.always("unit", coverage.unit);
  io.always("counted", coverage.counted);
  io.always("total", coverage.total);
  io.if_set("one_block_in", coverage.one_block_in, uint64_t{1});
}

void fields(auto& io, Is<HardwareCounters> auto& counters) {
  io.always("gld_requests", counters.gld_requests);
  io.always("gld_transactions", counters.gld_transactions);
  io.always("gst_requests", counters.gst_requests);
  io.always("gst_transactions", counters.gst_transactions);
}

void fields(auto& io, Is<Timing> auto& timing) {
  io.always("median_ns", timing.median_ns);
  io.always("useful_bytes_per_second", timing.useful_bytes_per_second);
  io.if_set("peak_bytes_per_second", timing.peak_bytes_per_second);
  io.if_set("min_ns", timing.min_ns);
  io.if_set("max_ns", timing.max_ns);
  io.if_set("runs", timing.runs);
  io.if_set("grid", timing.grid);
  io.if_set("baseline", timing.baseline);
  io.if_set("time_vs_baseline", timing.time_vs_baseline);
  io.if_set("dram_read_bytes", timing.dram_read_bytes);
  io.if_set("dram_write_bytes", timing.dram_write_bytes);
}

void fields(auto& io, Is<OperatorCall> auto& call) {
  io.always("name", call.name);
  io.always("shapes", call.shapes);
  io.always("strides", call.strides);
  io.always("dtypes", call.dtypes);
  io.if_set("module", call.module);
  io.if_set("backward", call.backward);
  io.if_set("stack", call.stack);
}

void fields(auto& io, Is<CallTime> auto& time) {
  io.always("ns", time.ns);
  io.always("measured", time.measured);
}

void fields(auto& io, Is<Result> auto& result) {
  io.always("name", result.name);
  io.if_set("symbol", result.symbol);
  io.if_set("code_hash", result.code_hash);
  io.if_set("label", result.label);
  io.if_set("launch", result.launch);
  io.always("parameters", result.parameters);
  io.always("grid", result.grid);
  io.always("block", result.block);
  io.always("arch", result.arch);
  io.always("via", result.via);
  io.derived("sampled", result.coverage.sampled());
  io.if_set("coverage", result.coverage);
  io.if_set("nvtx_range", result.nvtx_range);
  io.if_set("operator", result.operator_call);
  io.if_set("library_kernel", result.library_kernel);
  io.if_set("only_moves_data", result.only_moves_data);
  io.if_set("call_time", result.call_time);
  io.always("verdict", result.verdict);
  io.added("estimate", result.estimate);
  io.added("findings", result.findings);
  io.always("accesses", result.accesses);
  io.always("hardware", result.hardware);
  io.always("timing", result.timing);
  io.if_set("kernel_time", result.kernel_time);
  io.always("not_judged", result.not_judged);
  io.if_set("unreached", result.unreached);
  io.if_set("branches_depend_on", result.branches_depend_on);
  io.if_set("notes", result.notes);
}

void fields(auto& io, Is<GpuIdentity> auto& device) {
  io.always("name", device.name);
  io.always("arch", device.arch);
}

void fields(auto& io, Is<ProgramRun> auto& run) {
  io.always("processes", run.processes);
  io.always("launches_seen", run.launches_seen);
  io.always("launches_counted", run.launches_counted);
  io.if_set("launches_left_out", run.launches_left_out);
  io.if_set("processes_unfinished", run.processes_unfinished);
  io.always("failure", run.failure);
  io.if_set("refusal", run.refusal);
  io.if_set("budget_percent", run.budget_percent);
  io.if_set("launches_budgeted", run.launches_budgeted);
}

void fields(auto& io, Is<Step> auto& step) {
  io.always("ns", step.ns);
  io.always("busy_ns", step.busy_ns);
  io.always("mended_ns", step.mended_ns);
}

void fields(auto& io, Is<Writer> auto& writer) {
  fields(io, writer.source);
  io.always("thread", writer.thread);
  io.always("block", writer.block);
}

void fields(auto& io, Is<Difference> auto& difference) {
  io.always("buffer", difference.buffer);
  io.always("differing", difference.differing);
  io.always("compared", difference.compared);
  io.always("element", difference.element);
  io.always("old_value", difference.old_value);
  io.always("new_value", difference.new_value);
  io.always("old_writer", difference.old_writer);
  io.always("new_writer", difference.new_writer);
  io.if_set("rtol", difference.rtol);
  io.if_set("atol", difference.atol);
  io.if_set("on_gpu", difference.on_gpu);
}

void fields(auto& io, Is<Hazard> auto& hazard) {
  io.always("kind", hazard.kind);
  io.always("subject", hazard.subject);
  fields(io, hazard.source);
  io.if_set("earlier", hazard.earlier);
  io.always("in_old", hazard.in_old);
  io.always("in_new", hazard.in_new);
}

void fields(auto& io, Is<VersionTime> auto& time) {
  io.always("ns", time.ns);
  io.if_set("min_ns", time.min_ns);
  io.if_set("max_ns", time.max_ns);
}

void fields(auto& io, Is<Comparison> auto& comparison) {
  io.always("name", comparison.name);
  io.always("same", comparison.same);
  io.always("gain", comparison.gain);
  io.always("gain_source", comparison.gain_source);
  io.if_set("gain_is_scaled", comparison.gain_is_scaled);
  io.if_set("gpu", comparison.gpu);
  io.if_set("old_time", comparison.old_time);
  io.if_set("new_time", comparison.new_time);
  io.if_set("obstacle", comparison.obstacle);
  io.if_set("obstacle_detail", comparison.obstacle_detail);
  io.always("outputs", comparison.outputs);
  io.always("elements", comparison.elements);
  io.always("differences", comparison.differences);
  io.always("hazards", comparison.hazards);
  io.if_set("seeded", comparison.seeded);
  io.if_set("only_order_of_sums", comparison.only_order_of_sums);
}

void fields(auto& io, Is<Report> auto& report) {
  io.checked("schema_version", kSchemaVersion);
  io.always("tool_version", report.tool_version);
  io.always("command", report.command);
  io.always("kind", report.kind);
  io.always("device", report.device);
  io.if_set("swept", report.swept);
  io.if_set("program", report.program);
  io.if_set("step", report.step);
  io.if_set("comparison", report.comparison);
  io.if_set("interrupted", report.interrupted);
  io.if_set("notes", report.notes);
  io.always("results", report.results);
  io.if_set("sources", report.sources);
}

}  // namespace coalcheck::report
