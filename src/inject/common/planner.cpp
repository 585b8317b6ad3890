#include "inject/common/planner.h"

#include <algorithm>

#include "inject/common/nvtx.h"
#include "support/process.h"

namespace coalcheck::inject {
namespace {

using namespace std::chrono_literals;
using Blamed = Ledger::Launch::Blamed;
using pytorch::Drowsiness;

// What following PyTorch's operators adds to each launch, with the timing that comes with it.
constexpr auto kCostOfBlame = 15us;

// A launch into a stream that is being captured only adds a node to a graph.
bool is_captured(CUstream stream, const Gate& gate) {
  if (!gate.capturing()) return false;
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return cuda().cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

Drowsiness::Launch interest_of(const Ledger::Launch& launch) {
  if (launch.is_first) return Drowsiness::Launch::novel;
  const bool needed = launch.timed ? launch.time_needed : launch.counted && launch.reason == Reason::required;
  return needed ? Drowsiness::Launch::needed : Drowsiness::Launch::known;
}

}  // namespace

void Planner::look_for_python() {
  if (environment_variable("COALCHECK_PYTORCH") == "0") return;
  blame_ = pytorch::Blame::attach({std::bind_front(&Ledger::add_problem, &ledger_),
                                   std::bind_front(&Ledger::add_interpreter, &ledger_),
                                   std::bind_front(&Ledger::add_invocation, &ledger_)});
  if (blame_ != nullptr && !active_) blame_.load()->sleep();
}

void Planner::note_times(const Visit& visit) {
  // Other threads, such as those that load data, wait without holding the launches back.
  thread_local bool launches_kernels = false;
  launches_kernels |= visit.call.launches();
  const bool was_blocked =
      visit.call.blocks != Call::Blocks::no && visit.times.returned - visit.times.entered > 50us;
  const pytorch::Blame* const blame = blame_;
  ledger_.add_call(visit.times, visit.launches,
                   launches_kernels && (visit.call.kind == Call::Kind::wait || was_blocked),
                   blame != nullptr && blame->is_awake());
}

void Planner::restart(const std::optional<Selection>& selection) {
  active_ = selection.has_value();
  may_sleep_ = !selection || (selection->skip == 0 && !selection->launches);
  if (pytorch::Blame* blame = blame_) selection ? blame->start_afresh() : blame->sleep();
}

bool Planner::knows(CUcontext context, CUfunction handle) {
  const std::lock_guard lock(mutex_);
  return functions_.contains({context, handle});
}

std::vector<uint32_t> Planner::argument_bytes(CUcontext context, CUfunction handle) {
  const std::shared_ptr<const Function> function = function_of(context, handle);
  return function ? function->argument_bytes : std::vector<uint32_t>{};
}

Absence::News Planner::news_in(const Visit& visit) const {
  using News = Absence::News;
  const pytorch::Blame* const blame = blame_;
  News news = !may_sleep_ || (blame != nullptr && blame->is_awake()) ? News::unsettled : News::none;
  for (const Ledger::Launch& launch : visit.launches) {
    const Drowsiness::Launch interest = interest_of(launch);
    // New arguments alone are mostly the uninitialised parts of a struct.
    if (interest == Drowsiness::Launch::novel && !launch.cost_of_looking) return News::novel;
    if (interest == Drowsiness::Launch::needed) news = News::unsettled;
  }
  return news;
}

void Planner::forget_functions() {
  const std::lock_guard lock(mutex_);
  functions_.clear();
}

std::shared_ptr<const Planner::Function> Planner::function_of(CUcontext context, CUfunction handle) {
  const std::pair key(context, handle);
  std::unique_lock lock(mutex_);
  if (const auto known = functions_.find(key); known != functions_.end()) return known->second;
  lock.unlock();
  LoadedFunction loaded = describe_function(handle);
  if (loaded.module == nullptr) return nullptr;
  look_for_python();
  auto function = std::make_shared<const Function>(Function{
      &ledger_.kernel(loaded.module, loaded.symbol), loaded.resources, std::move(loaded.argument_bytes)});
  lock.lock();
  return functions_[key] = std::move(function);
}

Ledger::Series& Planner::series_of(const Function& function, const KernelLaunch& launch, bool resized) {
  Resources resources = function.resources;
  resources.shared_bytes += launch.dynamic_shared_bytes;
  return ledger_.series(*function.kernel, launch.shape, resources, resized);
}

void Planner::plan_kernel(Visit& visit, bool captured) {
  const std::shared_ptr<const Function> function =
      function_of(visit.gate->context(), visit.call.kernel.function);
  if (!function) return;
  pytorch::Blame* const blame = blame_;
  const bool followed = blame != nullptr && blame->is_awake();
  const pytorch::Blame::Sighting seen = followed ? blame->sight() : pytorch::Blame::Sighting{};
  Ledger::Series& series = series_of(*function, visit.call.kernel, seen.resized);
  if (captured) {
    const std::lock_guard lock(mutex_);
    if (followed) captured_[&series].push_back(seen.caller);
    return;
  }
  const Arguments arguments(visit.call.kernel, function->argument_bytes);
  Ledger::Launch launch{.series = &series, .caller = seen.caller, .arguments = &arguments};
  if (seen.doubtful) {
    Ledger::Launch guessed{&series};
    if (ledger_.guess_caller(guessed, current_range()) == Ledger::News::none) launch = guessed;
  } else if (blame != nullptr && !followed) {
    const Ledger::News news = ledger_.guess_caller(launch, current_range());
    if (news != Ledger::News::none) {
      launch.caller = blame->sight().caller;
      launch.blamed = Blamed::by_frames;
      if (news == Ledger::News::arguments) launch.cost_of_looking = blame->patience() * kCostOfBlame;
      blame->wake();
    }
  }
  ledger_.plan({&launch, 1}, current_range());
  launch.arguments = nullptr;
  visit.launches.push_back(launch);
}

void Planner::plan_graph_launch(Visit& visit) {
  std::unique_lock lock(mutex_);
  Graph& graph = graphs_[*visit.call.executable];
  visit.confirmed = graph.confirmed;
  visit.launches.reserve(graph.nodes.size());
  std::vector<std::shared_ptr<const Arguments>> unjudged;
  for (Node& node : graph.nodes) {
    visit.launches.push_back(
        {.series = node.series, .caller = node.caller, .arguments = node.arguments.get()});
    if (node.arguments) unjudged.push_back(std::move(node.arguments));
  }
  lock.unlock();
  ledger_.plan(visit.launches, current_range());
  for (Ledger::Launch& launch : visit.launches) launch.arguments = nullptr;
}

void Planner::plan_nodes(Visit& visit) {
  const Call& call = visit.call;
  GraphKernels kernels = call.graph != nullptr ? kernels_in(call.graph) : GraphKernels{};
  if (call.kernel.function != nullptr) kernels.launches.push_back(call.kernel);
  for (const KernelLaunch& launch : kernels.launches) {
    const std::shared_ptr<const Function> function = function_of(visit.gate->context(), launch.function);
    if (!function) continue;
    const auto arguments = std::make_shared<Arguments>(launch, function->argument_bytes);
    Node& node = visit.nodes.emplace_back(Node{&series_of(*function, launch), nullptr, arguments});
    const std::lock_guard lock(mutex_);
    if (const auto callers = captured_.find(node.series);
        callers != captured_.end() && !callers->second.empty()) {
      node.caller = callers->second.front();
      callers->second.pop_front();
    }
  }
  visit.nodes_complete = kernels.complete && visit.nodes.size() == kernels.launches.size();
}

void Planner::plan(Visit& visit) {
  const Call& call = visit.call;
  if (call.prepares_graph()) return plan_nodes(visit);
  if (call.kind == Call::Kind::begin_capture && blame_ != nullptr) {
    blame_.load()->wake();
    const std::lock_guard lock(mutex_);
    if (!visit.gate->capturing()) captured_.clear();
  }
  if (!call.launches()) return;
  const bool captured = is_captured(call.stream, *visit.gate);
  if (!captured) visit.gate->expect_launch(call.stream);
  if (call.kind == Call::Kind::launch) {
    plan_kernel(visit, captured);
  } else if (!captured) {
    plan_graph_launch(visit);
  }
}

// An edit of one node is left to the graph's next launch, whose callbacks may tell what really ran. Any node
// of that kernel and shape may be the one that has the new arguments.
void Planner::follow_graph(const Visit& visit) {
  const Call& call = visit.call;
  const std::lock_guard lock(mutex_);
  Graph& graph = graphs_[*call.executable];
  if (call.kind == Call::Kind::graph_launch && graph.hides_launches) ledger_.book_hidden();
  if (call.kind == Call::Kind::graph_destroy) {
    graphs_.erase(*call.executable);
  } else if (call.prepares_graph()) {
    graph.confirmed = false;
    graph.hides_launches |= !visit.nodes_complete || call.for_device_launch;
    if (call.kind != Call::Kind::graph_edit) {
      graph.nodes = visit.nodes;
    } else {
      for (const Node& edited : visit.nodes) {
        for (Node& node : graph.nodes) {
          if (node.series == edited.series) node.arguments = edited.arguments;
        }
      }
    }
  } else if (visit.confirmed && !graph.confirmed) {
    graph.confirmed = true;
    graph.nodes.clear();
    for (const Ledger::Launch& launch : visit.launches) {
      if (launch.made) graph.nodes.push_back({launch.series, launch.caller});
    }
  }
}

void Planner::conclude(const Visit& visit, bool succeeded) {
  if (!visit.launches.empty()) ledger_.book(visit.launches);
  if (succeeded && visit.call.executable != nullptr) follow_graph(visit);
  pytorch::Blame* const blame = blame_;
  if (blame == nullptr || !blame->is_awake() || !may_sleep_ || visit.gate->capturing()) return;
  for (const Ledger::Launch& launch : visit.launches) {
    if (launch.is_tuning()) continue;  // The program's own launch of that kernel is still to come.
    const bool in_pass = visit.call.kind == Call::Kind::launch && launch.caller != nullptr &&
                         (!launch.caller->backward.empty() || !launch.caller->call.module_class.empty());
    blame->launched(interest_of(launch), in_pass);
  }
}

}  // namespace coalcheck::inject
