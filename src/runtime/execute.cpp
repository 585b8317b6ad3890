// Hands a program's launches to the CPU.
#include <cstdio>

#include "pipeline/compare/verdict.h"
#include "runtime/buffer_names.h"
#include "runtime/kernels.h"
#include "runtime/runtime.h"
#include "runtime/snapshots.h"
#include "simulate/over_limit.h"

namespace coalcheck::runtime {
namespace {

class Running : public Console::Listener {
 public:
  Running(const launch::Launch& launch, BufferNames& names)
      : Listener(the_runtime().console, launch), names_(names) {}

  bool give_way(const Error& waiting) override {
    // `compare` watches one launch at a time.
    if (the_runtime().read_backs) return false;
    names_.swap();
    const bool may_end = the_runtime().queue.pause(fmt::format("{} can't go on: {}", name(), waiting.what()));
    names_.swap();
    return may_end;
  }

 private:
  BufferNames& names_;
};

// Returns the launches that it makes.
std::vector<launch::Launch> execute_one(Module& module, const launch::Launch& launch, Context& context,
                                        const std::string& nvtx_range) {
  Runtime& state = the_runtime();
  state.session.program(launch);  // An error here is not the kernel's fault.
  pipeline::Session::Launched launched;
  {
    BufferNames names(the_device(), launch, state.options.working_folder);
    Running running(launch, names);
    const auto prepare = [&](const simulate::Program& program, const SourceFiles& files,
                             simulate::Options& how) {
      how.host = &running;
      if (how.counts && state.options.snapshots == inject::Snapshots::whole) take_snapshot(module, launch);
      if (!state.read_backs) return;
      state.read_backs->watch.prepare(program, launch.block, pipeline::declared_types(names.facts(files)),
                                      how);
    };
    try {
      launched =
          state.session.launch(launch, {.nvtx_range = nvtx_range,
                                        .facts = [&](const SourceFiles& files) { return names.facts(files); },
                                        .prepare = prepare});
      if (state.read_backs) state.read_backs->launched();
    } catch (const simulate::FailedAssertion& failed) {
      state.console.flush();
      std::fflush(stdout);
      std::fprintf(stderr, "%s\n", failed.what());
      context.fault = CUDA_ERROR_ASSERT;
    } catch (const Error& error) {
      if (error.code() != ExitCode::bad_input ||
          dynamic_cast<const simulate::OverLimit*>(&error) != nullptr) {
        throw;
      }
      running.fault(error.what());
      context.fault = dynamic_cast<const simulate::Trap*>(&error) != nullptr ? CUDA_ERROR_LAUNCH_FAILED
                      : dynamic_cast<const simulate::MisalignedAddress*>(&error) != nullptr
                          ? CUDA_ERROR_MISALIGNED_ADDRESS
                          : CUDA_ERROR_ILLEGAL_ADDRESS;
    }
  }
  state.now_ns += launched.ns;
  if (state.session.launches_counted() >= state.options.stop_after) state.end(0);
  if (context.fault != CUDA_SUCCESS) state.save();
  state.save_soon(launched.is_new);
  return std::move(launched.children);
}

}  // namespace

void execute(Module& module, const launch::Launch& launch, Context& context, const std::string& nvtx_range) {
  // The next is last. A kernel may launch itself again any number of times.
  std::vector<launch::Launch> left = execute_one(module, launch, context, nvtx_range);
  for (std::ranges::reverse(left); !left.empty() && context.fault == CUDA_SUCCESS;) {
    launch::Launch child = std::move(left.back());
    left.pop_back();
    child.code = module.kernel(child.symbol)->described().unit.code;
    std::vector<launch::Launch> more = execute_one(module, child, context, nvtx_range);
    left.insert(left.end(), std::make_move_iterator(more.rbegin()), std::make_move_iterator(more.rend()));
  }
}

}  // namespace coalcheck::runtime
