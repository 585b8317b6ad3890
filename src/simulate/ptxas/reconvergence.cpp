#include "simulate/ptxas/reconvergence.h"

#include <algorithm>
#include <set>
#include <span>
#include <tuple>

#include "simulate/ptxas/flow.h"

namespace coalcheck::simulate {
namespace {

// A loop, or the whole function.
struct Scope {
  uint32_t again;               // Where an iteration ends: the loop's header, or the function's end.
  std::vector<uint32_t> nodes;  // Sorted.

  bool holds(uint32_t node) const { return std::ranges::binary_search(nodes, node); }
};

// The function, then its natural loops, each after those around it.
std::vector<Scope> find_scopes(const Flow& flow, const Graph& predecessors, const Dominators& dominators) {
  std::vector<Scope> scopes = {{flow.end(), dominators.order()}};
  std::erase(scopes[0].nodes, flow.end());
  std::ranges::sort(scopes[0].nodes);
  for (const uint32_t header : dominators.order()) {
    std::vector<uint32_t> pending;
    std::ranges::copy_if(predecessors[header], std::back_inserter(pending),
                         [&](uint32_t latch) { return dominators.dominates(header, latch); });
    if (pending.empty()) continue;
    std::set<uint32_t> nodes = {header};
    while (!pending.empty()) {
      const uint32_t node = pending.back();
      pending.pop_back();
      if (!dominators.reaches(node) || !nodes.insert(node).second) continue;
      pending.insert(pending.end(), predecessors[node].begin(), predecessors[node].end());
    }
    scopes.push_back({header, {nodes.begin(), nodes.end()}});
  }
  return scopes;
}

// For each node, the instructions from it to the end if no other path enters them. Otherwise kNoNode.
std::vector<uint32_t> private_tails(const Flow& flow, const Graph& predecessors,
                                    const Dominators& dominators) {
  std::vector<uint32_t> sizes(flow.successors.size());
  std::vector<bool> shared(sizes.size());
  for (auto node = dominators.order().rbegin(); node != dominators.order().rend(); ++node) {
    if (*node == flow.end()) continue;
    sizes[*node] += flow.starts[*node + 1] - flow.starts[*node];
    if (*node != 0) sizes[dominators.parent(*node)] += sizes[*node];
    int entries = 0;
    for (uint32_t before : predecessors[*node]) {
      if (!dominators.reaches(before)) continue;
      // The nodes between this edge and its target's dominator flow into code that other paths also enter.
      for (; before != *node && before != dominators.parent(*node); before = dominators.parent(before)) {
        shared[before] = true;
      }
      entries += before != *node ? 1 : 0;
    }
    if (entries > 1) shared[*node] = true;
  }
  for (size_t node = 0; node < sizes.size(); ++node) sizes[node] = shared[node] ? kNoNode : sizes[node];
  return sizes;
}

bool leads_to(const Graph& graph, uint32_t from, uint32_t goal) {
  std::set<uint32_t> seen = {from};
  for (std::vector<uint32_t> pending = {from}; !pending.empty() && !seen.contains(goal);) {
    const uint32_t node = pending.back();
    pending.pop_back();
    std::ranges::copy_if(graph[node], std::back_inserter(pending),
                         [&](uint32_t next) { return seen.insert(next).second; });
  }
  return seen.contains(goal);
}

// Drops the edges to early returns. Of a loop's or branch's exits, the longest stays as the main one.
Graph without_early_returns(const Flow& flow, const Graph& predecessors, const Dominators& dominators) {
  const std::vector<uint32_t> tails = private_tails(flow, predecessors, dominators);
  std::vector<std::tuple<uint32_t, uint32_t, uint32_t>> returns;
  for (const uint32_t node : dominators.order()) {
    for (const uint32_t next : flow.successors[node]) {
      if (tails[next] != kNoNode && !dominators.dominates(next, node)) {
        returns.emplace_back(tails[next], node, next);
      }
    }
  }
  std::ranges::sort(returns);
  Graph graph = flow.successors;
  for (const auto& [size, node, next] : returns) {
    if (graph[node].size() < 2 || std::erase(graph[node], next) == 0) continue;
    if (!leads_to(graph, node, flow.end())) graph[node].push_back(next);
  }
  return graph;
}

// Each of the scope's nodes' immediate post-dominator within one iteration, ignoring the ways out.
std::map<uint32_t, uint32_t> post_dominators(const Scope& scope, const Graph& graph) {
  const auto sink = static_cast<uint32_t>(scope.nodes.size());
  Graph backwards(sink + 1);
  for (uint32_t from = 0; from < sink; ++from) {
    for (const uint32_t next : graph[scope.nodes[from]]) {
      const auto to = std::ranges::lower_bound(scope.nodes, next) - scope.nodes.begin();
      if (next == scope.again || scope.holds(next)) {
        backwards[next == scope.again ? sink : to].push_back(from);
      }
    }
  }
  const Dominators dominators(backwards, sink);
  std::map<uint32_t, uint32_t> result;
  for (uint32_t node = 0; node < sink; ++node) {
    const uint32_t parent = dominators.parent(node);
    result[scope.nodes[node]] = parent == kNoNode ? kNoNode
                                : parent == sink  ? scope.again
                                                  : scope.nodes[parent];
  }
  return result;
}

// A block that only some of the lanes reach, by several ways or in different iterations of a loop.
struct Meeting {
  uint32_t node;
  std::set<uint32_t> region;  // What leads to it from its dominator, with every loop that is left on the way.
};

class Meetings {
 public:
  Meetings(const Flow& flow, const Graph& predecessors, const Dominators& dominators,
           std::span<const Scope> loops)
      : flow_(flow), predecessors_(predecessors), dominators_(dominators), loops_(loops) {}

  // For each branch, the meetings that its sides lead to. They must nest, and inner ones take precedence.
  Graph by_branch(const std::vector<uint32_t>& own_join) const {
    Graph kept(flow_.end());
    Graph enclosing(flow_.end());
    for (const Meeting& meeting : candidates(own_join)) {
      const auto leads_there = [&](uint32_t node) {
        return node == meeting.node || meeting.region.contains(node);
      };
      const auto nests = [&](uint32_t node) { return std::ranges::all_of(enclosing[node], leads_there); };
      if (!std::ranges::all_of(meeting.region, nests)) continue;
      for (const uint32_t node : meeting.region) {
        enclosing[node].push_back(meeting.node);
        if (std::ranges::count_if(flow_.successors[node], leads_there) > 1) {
          kept[node].push_back(meeting.node);
        }
      }
    }
    return kept;
  }

 private:
  std::vector<Meeting> candidates(const std::vector<uint32_t>& own_join) const {
    std::set<uint32_t> last_exits;
    for (const Scope& loop : loops_) last_exits.insert(last_exit(loop));
    std::vector<Meeting> meetings;
    for (const uint32_t node : dominators_.order()) {
      if (node == 0 || node == flow_.end() || (entries(node).size() < 2 && !last_exits.contains(node))) {
        continue;
      }
      const uint32_t parent = dominators_.parent(node);
      const auto left = std::ranges::find_if(
          loops_, [&](const Scope& loop) { return loop.holds(parent) && !loop.holds(node); });
      if (left == loops_.end() && own_join[parent] == node) continue;
      meetings.push_back(between(left == loops_.end() ? parent : left->again, node));
    }
    std::ranges::stable_sort(meetings, {}, [](const Meeting& meeting) { return meeting.region.size(); });
    return meetings;
  }

  uint32_t last_exit(const Scope& loop) const {
    uint32_t exit = kNoNode;
    for (const uint32_t node : loop.nodes) {
      for (const uint32_t next : flow_.successors[node]) exit = loop.holds(next) ? exit : next;
    }
    return exit;
  }

  // The node's predecessors, without back edges.
  std::vector<uint32_t> entries(uint32_t node) const {
    std::vector<uint32_t> found = predecessors_[node];
    std::erase_if(found, [&](uint32_t before) {
      return !dominators_.reaches(before) || dominators_.dominates(node, before);
    });
    return found;
  }

  Meeting between(uint32_t from, uint32_t node) const {
    Meeting meeting{node};
    for (std::vector<uint32_t> pending = entries(node); !pending.empty();) {
      const uint32_t next = pending.back();
      pending.pop_back();
      if (dominators_.dominates(from, next) && meeting.region.insert(next).second) {
        const bool stops = next == from && !starts_loop_without(from, node);
        if (!stops) pending.insert(pending.end(), predecessors_[next].begin(), predecessors_[next].end());
      }
    }
    return meeting;
  }

  bool starts_loop_without(uint32_t header, uint32_t node) const {
    return std::ranges::any_of(loops_,
                               [&](const Scope& loop) { return loop.again == header && !loop.holds(node); });
  }

  const Flow& flow_;
  const Graph& predecessors_;
  const Dominators& dominators_;
  std::span<const Scope> loops_;
};

}  // namespace

std::map<uint32_t, std::vector<uint32_t>> find_joins(const ptx::Function& function) {
  const Flow flow(function);
  const Graph predecessors = reversed(flow.successors);
  const Dominators dominators(flow.successors, 0);
  const Graph graph = without_early_returns(flow, predecessors, dominators);

  std::vector<std::vector<uint32_t>> loop_joins(graph.size());
  std::vector<uint32_t> own_join(graph.size(), kNoNode);  // In the innermost scope seen so far.
  std::vector<bool> parts_within(graph.size());
  const std::vector<Scope> scopes = find_scopes(flow, predecessors, dominators);
  for (const Scope& scope : scopes) {
    uint32_t exit = scope.again;
    for (size_t hops = 0; scope.holds(exit) && hops <= scope.nodes.size(); ++hops) exit = own_join[exit];
    for (const auto& [node, join] : post_dominators(scope, graph)) {
      own_join[node] = join;
      parts_within[node] =
          std::ranges::count_if(graph[node], [&](uint32_t next) { return scope.holds(next); }) > 1;
      if (exit < flow.end()) loop_joins[node].push_back(exit);
    }
  }

  const Graph meetings =
      Meetings(flow, predecessors, dominators, std::span(scopes).subspan(1)).by_branch(own_join);
  std::map<uint32_t, std::vector<uint32_t>> joins;
  for (uint32_t node = 0; node < flow.end(); ++node) {
    if (flow.successors[node].size() < 2) continue;
    std::vector<uint32_t> chain = loop_joins[node];
    // A branch that only leaves a loop or returns has nobody to wait for at its other successor.
    if (own_join[node] < flow.end() && parts_within[node]) chain.push_back(own_join[node]);
    for (const uint32_t meeting : meetings[node]) {
      // A join at a loop's header ends the iteration, so it comes after the joins inside the loop.
      const auto inner = [&](uint32_t join) {
        const auto loop = std::ranges::find(scopes, join, &Scope::again);
        return loop != scopes.end() && loop->holds(node) ? !loop->holds(meeting)
                                                         : dominators.precedes(join, meeting);
      };
      if (std::ranges::count(chain, meeting) == 0) chain.insert(std::ranges::find_if(chain, inner), meeting);
    }
    for (const uint32_t join : chain) joins[flow.starts[node + 1] - 1].push_back(flow.starts[join]);
  }
  return joins;
}

}  // namespace coalcheck::simulate
