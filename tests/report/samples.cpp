#include "report/samples.h"

#include <algorithm>

#include "types/rules.h"

namespace coalcheck::samples {

Access access(Op op, const std::string& buffer, uint32_t line, const Shape& shape) {
  Request request{.active = kAllLanes};
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    request.addresses[lane] = shape.offset_bytes + lane * shape.step_bytes;
  }
  const bool global = shape.space == Space::global;
  const Traffic each = global
                           ? global_traffic(request.addresses, kAllLanes, shape.width_bytes, op, shape.arch)
                           : shared_traffic(request.addresses, kAllLanes, shape.width_bytes, op);
  Access made{.source = {"k.cu", line},
              .buffer = buffer,
              .op = op,
              .space = shape.space,
              .width_bytes = shape.width_bytes,
              .samples = {request}};
  for (uint64_t i = 0; i < shape.requests; ++i) made.traffic += each;
  if (!global) {
    made.verdict = each.excess_wavefronts() == 0 ? Verdict::conflict_free : Verdict::bank_conflict;
  } else if (each.excess_bytes() == 0) {
    made.verdict = Verdict::coalesced;
  } else {
    made.verdict = Verdict::uncoalesced;
    made.cause = Cause::strided;
    made.evidence = "Lanes are apart.";
    made.advice = "Pack the data.";
  }
  return made;
}

Access gather(uint32_t line) {
  Access made = load(line, 0);
  made.verdict = Verdict::depends_on_data;
  made.missing_data = {"index"};
  made.advice = "Give the real data: --data index=FILE.";
  return made;
}

Result result(const std::string& name, std::vector<Access> accesses) {
  Result made{.name = name, .grid = {64}, .block = {256}, .accesses = std::move(accesses)};
  for (const Access& each : made.accesses) {
    if (each.space == Space::global) made.verdict = std::max(made.verdict, each.verdict);
  }
  return made;
}

Report report(Report::Kind kind, std::vector<Result> results) {
  return {.kind = kind, .tool_version = "0.1.0", .results = std::move(results)};
}

Result copy(int64_t stride, Arch arch) {
  const Shape shape{.width_bytes = 1, .step_bytes = static_cast<uint64_t>(stride), .arch = arch};
  Result made = result("copy", {access(Op::load, "in", 9, shape), access(Op::store, "out", 9, shape)});
  made.parameters = {{"stride", stride}, {"offset", int64_t{0}}, {"type", "char"}, {"in_place", false}};
  made.arch = arch;
  return made;
}

Report program() {
  Report made = report(Report::Kind::program, {result("once", {load(3, 32), load(4, 16)}),
                                               result("often", {load(7, 8)}), result("fine", {load(9, 4)})});
  for (Result& each : made.results) {
    each.via = Via::trace;
    each.coverage = {Coverage::Unit::launches, 1, 1};
  }
  made.results[1].coverage.total = 100;
  made.results[1].nvtx_range = "backward";
  made.device = {"NVIDIA H100", {90}};
  made.program = {1, 102, 3};
  return made;
}

Report everything() {
  Access odd = access(Op::atomic, "hist", 5, {.offset_bytes = 4, .arch = {13}});
  odd.source.column = 7;
  odd.stack = {{"view.h", 2}, odd.source};
  odd.instruction_offset = 0;
  odd.missing_data = {"index"};
  odd.pinned_host = true;
  odd.reuse = "The next warp uses the rest.";
  odd.fix = {28, 4096, 32, 4};
  odd.accepted = "rare";
  odd.samples.push_back({{1, 2, 3}, 4, 5, 1, {UINT64_MAX - 3}});
  Access unplaced = access(Op::store, "", 0, {.step_bytes = 128, .space = Space::shared});
  unplaced.source = {};

  Report made = program();
  Result& full = made.results.emplace_back(result("k<é, \"x\">", {odd, unplaced}));
  full.symbol = "_Z1k";
  full.code_hash = "c0";
  full.label = "first";
  full.only_moves_data = true;
  full.launch = "k<<<1, 32>>>(a)";
  full.kernel_time = {1500.5, 3};
  full.estimate = {
      "h100", "5d", true, 9e3, Doubt::missing_data, false, 64, 8e5, 2e5, 4, 1.5, Part::l1, {1, 2}, {3},
      5,      6,    7,    8};
  const Remedy remedy{RemedyKind::pad,
                      true,
                      "Pad it.",
                      "float a[33];",
                      MemoryPrice{Space::shared, 128, 132},
                      "--- a/k.cu\n+++ b/k.cu\n@@ -1 +1 @@\n-float a[32];\r\n+float a[33];\r\n",
                      {},
                      4.0,
                      GainSource::estimated,
                      odd.traffic,
                      odd.samples[0],
                      4};
  full.findings = {{Cause::strided,
                    "hist",
                    {"other"},
                    {0, 1},
                    odd.source,
                    odd.stack,
                    "Seen.",
                    4.0,
                    250.0,
                    {remedy},
                    "rare"},
                   {}};
  full.parameters = {{"z", int64_t{-3}}, {"on", true}, {"empty", ""}};
  full.arch = {13};
  full.hardware = {1, 2, 3, 4};
  full.timing = {{9, 8, 7}, 11, 1234.5, 0.1, 2e9, 6.12e11, 3.35e12, "stride 1", 3.9, 100, 0};
  full.not_judged = {{{"k.cu", 2, 1}, "texture fetch", "no rule covers it"}};
  full.unreached = {{{}, "load", ""}};
  full.branches_depend_on = {"flags"};
  full.notes = {"A note.\n\t\x01"};
  made.command = {"coalcheck", ""};
  made.swept = {"z"};
  made.program->failure = "exited with status 3";
  made.sources = {{"k.cu", {{5, "  atomicAdd(hist + i, 1);"}, {10, ""}}}};
  made.notes = {"Another."};
  made.step = {3e6, 2e6, 1e6};
  made.interrupted = true;
  return made;
}

}  // namespace coalcheck::samples
