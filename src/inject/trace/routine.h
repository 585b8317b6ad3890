// Tallies the launches of a program that only repeats itself, at a small part of the cost of planning them.
// common/absence.h says when. Any thread may call.
#pragma once

#include <mutex>
#include <unordered_map>

#include "inject/common/planner.h"
#include "inject/trace/modules.h"

namespace coalcheck::inject {

class Routine {
 public:
  Routine(Ledger& ledger, Planner& planner, double budget_percent)
      : ledger_(ledger), planner_(planner), absence_(budget_percent) {}

  bool is_away() const { return absence_.is_away(); }

  // Learns from a call that was watched in full. Returns whether the calls before it were watched too.
  bool watched(const Visit& visit, const Modules& modules);

  // Books a launch and takes it into its gate, if it is known and its code is plain. `leave` must then follow
  // on this thread, and does nothing otherwise.
  bool enter(CUcontext context, const Call& call);
  void leave(CUresult result);
  static bool has_entered();

 private:
  struct Key {
    CUcontext context = nullptr;
    CUfunction function = nullptr;
    Shape shape;
    size_t range = 0;  // A hash.

    bool operator==(const Key&) const = default;
  };
  struct HashOfKey {
    size_t operator()(const Key& key) const;
  };
  struct Known {
    std::shared_ptr<Gate> gate;
    std::shared_ptr<Module> module;
    Ledger::Habit habit;
    std::vector<uint32_t> argument_bytes;
  };

  static Key key_of(CUcontext context, const Call& call);

  Ledger& ledger_;
  Planner& planner_;
  std::mutex mutex_;
  Absence absence_;
  std::unordered_map<Key, Known, HashOfKey> known_;
};

}  // namespace coalcheck::inject
