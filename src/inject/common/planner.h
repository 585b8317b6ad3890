// Works out which kernels a call to the driver will launch, and from which line of Python, and has the ledger
// plan and book them. Any thread may call.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "inject/common/absence.h"
#include "inject/common/gate.h"
#include "inject/common/ledger.h"
#include "inject/pytorch/blame.h"

namespace coalcheck::inject {

// A kernel node of a graph, and the Python caller whose launch was captured as that node.
struct Node {
  Ledger::Series* series = nullptr;
  const pytorch::Caller* caller = nullptr;
  std::shared_ptr<const Arguments> arguments;  // Until its first launch with them.
};

// The state of one of the program's driver calls, from its entry to its return.
struct Visit {
  virtual ~Visit() = default;

  Call call;
  CallTimes times;
  std::shared_ptr<Gate> gate;            // Of the current context.
  std::vector<Ledger::Launch> launches;  // What the call is expected to launch.

  // For a graph launch: whether node callbacks have confirmed `launches` since the graph last changed. A
  // Watcher that gets such callbacks sets this.
  bool confirmed = false;

  // For a call that prepares a graph: the kernels that it puts there, and whether these are known to be all.
  std::vector<Node> nodes;
  bool nodes_complete = false;
};

class Planner {
 public:
  Planner(Ledger& ledger, const Selection& selection) : ledger_(ledger) { restart(selection); }

  // Call before entering the gate, as it may wait for Python's GIL.
  void plan(Visit& visit);
  void conclude(const Visit& visit, bool succeeded);

  // Once the call has left all of our code.
  void note_times(const Visit& visit);
  Absence::News news_in(const Visit& visit) const;

  // Starts following Python's lines and PyTorch's operators, as far as the process has those.
  void look_for_python();
  bool knows(CUcontext context, CUfunction handle);  // Whether it has been launched before.
  std::vector<uint32_t> argument_bytes(CUcontext context, CUfunction handle);
  // Call when a module or context goes away, as the driver may reuse its function handles.
  void forget_functions();

  void restart(const std::optional<Selection>& selection);
  bool is_active() const { return active_; }

 private:
  struct Function {
    Ledger::Kernel* kernel = nullptr;
    Resources resources;
    std::vector<uint32_t> argument_bytes;
  };
  struct Graph {
    std::vector<Node> nodes;
    bool confirmed = false;
    bool hides_launches = false;  // It has a conditional node, or kernels may launch it.
  };

  // Null for a kernel that the driver doesn't know.
  std::shared_ptr<const Function> function_of(CUcontext context, CUfunction handle);
  Ledger::Series& series_of(const Function& function, const KernelLaunch& launch, bool resized = false);
  void plan_kernel(Visit& visit, bool captured);
  void plan_graph_launch(Visit& visit);
  void plan_nodes(Visit& visit);
  void follow_graph(const Visit& visit);

  Ledger& ledger_;
  std::atomic<bool> active_ = true;
  std::atomic<bool> may_sleep_ = true;
  std::atomic<pytorch::Blame*> blame_ = nullptr;
  std::mutex mutex_;
  std::map<std::pair<CUcontext, CUfunction>, std::shared_ptr<const Function>> functions_;
  std::map<CUgraphExec, Graph> graphs_;
  // The driver lists a graph's nodes in the order of their capture.
  std::map<const Ledger::Series*, std::deque<const pytorch::Caller*>> captured_;
};

}  // namespace coalcheck::inject
