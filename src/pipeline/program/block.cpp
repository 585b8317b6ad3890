#include "pipeline/program/block.h"

#include "capture/program/injection.h"
#include "gpu/driver/presence.h"
#include "pipeline/program/collect.h"
#include "pipeline/program/stale_sources.h"
#include "pipeline/program/steps.h"
#include "support/error.h"
#include "support/process.h"

namespace coalcheck::pipeline {
namespace {

using Kind = inject::BlockOrder::Kind;

std::string tracing_library() {
  gpu::require_gpu();
  const std::string library = environment_variable(capture::kCudaInjection);
  if (!library.empty() && !inject::injection_is_for_python()) {
    throw CannotMeasure(
        "another tool is attached to CUDA, such as `coalcheck run`, and CUDA allows only one");
  }
  if (library.empty()) {
    throw CannotMeasure(
        "`import coalcheck` found no libcoalcheck-trace.so, COALCHECK_ATTACH is 0, or this is under "
        "`coalcheck run`");
  }
  return library;
}

}  // namespace

TracedBlock::TracedBlock(inject::Selection selection, std::optional<timing::GpuModel> gpu)
    : selection_(std::move(selection)), gpu_(std::move(gpu)), tracer_(tracing_library()) {
  if (!order(Kind::end).attached && gpu::has_started()) {
    throw CannotMeasure(
        "CUDA had started before `import coalcheck`, as even torch.cuda.is_available() starts it. Move that "
        "import to the top of the script, or restart the notebook's kernel");
  }
  order(Kind::begin);
}

TracedBlock::~TracedBlock() {
  try {
    order(Kind::end);
  } catch (const Error&) {  // The next block starts afresh in any case.
  }
}

inject::BlockReply TracedBlock::order(Kind kind) const {
  const inject::BlockOrder order{kind, &selection_};
  inject::BlockReply reply;
  tracer_.get<decltype(coalcheck_block)>("coalcheck_block")(&order, &reply);
  if (reply.failure != nullptr) throw CannotMeasure("{}", reply.failure);
  return reply;
}

Report TracedBlock::report() const {
  const std::filesystem::path folder = order(Kind::catch_up).folder;
  Report report = collect(folder, Via::trace, selection_, gpu_, kDefaultMeasuringSeconds);
  attach_current_sources(report, folder);
  return report;
}

}  // namespace coalcheck::pipeline
