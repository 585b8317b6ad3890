#include "inject/pytorch/blame.h"

#include <algorithm>
#include <exception>
#include <tuple>

namespace coalcheck::pytorch {
namespace {

constexpr size_t kLinks = 1 << 16;
constexpr uint64_t kLongestPatience = 8192;
constexpr uint64_t kPatienceInPass = 4 * kLongestPatience;

// The engine announces this region around each node. It also holds the summing of the node's gradients.
constexpr std::string_view kNodePrefix = "autograd::engine::evaluate_function: ";

// An autograd node that is being run.
struct OpenNode {
  const Record* record = nullptr;
  const Call* forward = nullptr;
  const Call* place = nullptr;  // The frames, if any, that were running before it.
};

// What a thread is in the middle of. Plain values, as operators run after thread-local objects are destroyed.
struct Running {
  std::array<OpenOperator, 16> operators;  // Outermost first. Deeper ones go unseen.
  size_t depth = 0;

  // Of the outermost operator.
  const Call* place = nullptr;
  const Call* call = nullptr;  // Null until it launches something.
  uint64_t first_sequence = 0;
  bool is_described = false;         // In `invocation`.
  Invocation* invocation = nullptr;  // Never freed.

  // Where a launch was sighted while asleep, and how many more may belong to the operator that was missed.
  const Call* missed = nullptr;
  uint32_t doubts_left = 0;

  std::array<OpenNode, 8> nodes;  // A checkpoint runs a backward pass within a node.
  size_t node_depth = 0;

  const OpenNode* node() const { return node_depth > 0 ? &nodes[node_depth - 1] : nullptr; }
};

thread_local Running running;
std::atomic<Blame*> instance = nullptr;

size_t home_of(uint64_t thread, uint64_t sequence) { return (sequence + thread * (kLinks / 7)) % kLinks; }

bool have_same_sizes(const Operator& one, const Operator& other) {
  return std::ranges::equal(one.operands, other.operands, {}, &Operand::sizes, &Operand::sizes);
}

}  // namespace

bool Drowsiness::after(Launch launch, bool in_pass) {
  ++since_waking_;
  since_novel_ = launch == Launch::novel ? 0 : since_novel_ + 1;
  since_needed_ = launch == Launch::known ? since_needed_ + 1 : 0;
  if (launch == Launch::novel) patience_ = std::clamp(since_waking_, patience_, kLongestPatience);
  if (since_novel_ < patience_ || since_needed_ < (in_pass ? kPatienceInPass : patience_ / 4)) return false;
  since_waking_ = since_novel_ = since_needed_ = 0;
  return true;
}

Blame::Blame(Listener listener) : listener_(std::move(listener)) {}

Blame* Blame::attach(const Listener& listener, DeviceType device) {
  static std::once_flag made;
  static std::atomic_flag tried;
  const bool has_pytorch = !tried.test() && LibTorch::is_loaded();
  if (has_pytorch || has_python()) std::call_once(made, [&] { instance = new Blame(listener); });
  if (has_pytorch && !tried.test_and_set()) instance.load()->follow_operators(device);
  return instance;
}

void Blame::follow_operators(DeviceType device) {
  const std::lock_guard lock(mutex_);
  links_.resize(kLinks);
  invocations_.emplace(torch_.emplace(on_start, on_end), device);
  torch_->announce(awake_);
  follows_operators_ = true;
}

State Blame::on_start(const Record& record) noexcept {
  Blame* const blame = instance;
  try {
    if (blame->follows_operators_ && blame->trusts(record)) blame->start(record);
  } catch (const std::exception& failure) {
    blame->listener_.on_problem(failure.what());
  }
  return nullptr;
}

void Blame::on_end(const Record& record, void* /*state*/) noexcept {
  Blame* const blame = instance;
  try {
    blame->end(record);
  } catch (const std::exception& failure) {
    blame->listener_.on_problem(failure.what());
  }
}

bool Blame::trusts(const Record& record) {
  if (layout_ == Layout::unchecked && std::string_view(torch_->name_of(record)).starts_with("aten::")) {
    layout_ = Layout::unknown;
    if (torch_->is_as_expected(record)) {
      layout_ = Layout::known;
    } else {
      listener_.on_problem(
          "this version of PyTorch describes its operators in a way that coalcheck doesn't know, so findings "
          "name no operator. Versions 2.7 to 2.14 work");
    }
  }
  return layout_ == Layout::known;
}

// In the backward pass, Python runs only in a function of the user's own or for a checkpoint.
const Call* Blame::place_here() {
  const Call* const here = callers_.place(PythonFrames());
  const OpenNode* const node = running.node();
  if (node == nullptr || here->is_tuning) return here;
  return here == node->place || here->frames.empty() ? node->forward : callers_.within(here, node->forward);
}

void Blame::start(const Record& record) {
  if (record.scope == Record::Scope::backward) {
    if (running.node_depth > 0) running.nodes[running.node_depth - 1].forward = linked_to(record);
  } else if (!record.is_operator && std::string_view(torch_->name_of(record)).starts_with(kNodePrefix)) {
    if (running.node_depth == running.nodes.size()) return;
    const Call* const place = callers_.place(PythonFrames());
    running.nodes[running.node_depth++] = {&record, callers_.nowhere(), place};
  } else if (!record.is_operator) {
    if (record.sequence < 0 || running.depth > 0) return;
    const Operator function{torch_->name_of(record), invocations_->odd_matrices(record)};
    link({record.thread, static_cast<uint64_t>(record.sequence), callers_.call(place_here(), function)});
  } else if (running.depth < running.operators.size()) {
    invocations_->learn_tags(record);
    if (running.depth == 0) {
      running.place = place_here();
      const bool derived = running.node() != nullptr && running.place == running.node()->forward;
      running.first_sequence = torch_->next_sequence();
      // The names of PyTorch's own nodes end in a number. Running their forward call again covers them.
      const bool by_python =
          !derived || std::string_view(torch_->name_of(*running.node()->record)).ends_with("Backward");
      running.call = by_python ? nullptr : running.place;
      if (running.invocation == nullptr) running.invocation = new Invocation;
      running.is_described =
          by_python && wants_invocations_ && invocations_->start(record, *running.invocation);
    }
    running.operators[running.depth++] = OpenOperator(record, torch_->overload_of(record));
  }
}

void Blame::end(const Record& record) {
  if (running.node() != nullptr && running.node()->record == &record) --running.node_depth;
  if (running.depth == 0 || running.operators[running.depth - 1].record != &record) return;
  if (--running.depth > 0) return;
  if (running.place == running.missed && running.doubts_left > 0) return;
  const bool is_wanted = running.is_described && invocations_->end(record, *running.invocation);
  if (!is_wanted && running.first_sequence == torch_->next_sequence()) return;
  if (running.call == nullptr) running.call = callers_.call(running.place, {torch_->name_of(record)});
  uint32_t* const is_differentiated = is_wanted ? announce_invocation() : nullptr;
  for (uint64_t sequence = running.first_sequence; sequence < torch_->next_sequence(); ++sequence) {
    link({record.thread, sequence, running.call, is_differentiated});
  }
}

uint32_t* Blame::announce_invocation() {
  if (!told_interpreter_.test_and_set()) {
    Interpreter interpreter = PythonFrames().interpreter();
    interpreter.device = invocations_->device_index();
    listener_.on_interpreter(interpreter);
  }
  uint32_t* const flag = listener_.on_invocation(*running.call, *running.invocation);
  if (flag == nullptr) wants_invocations_ = false;
  return flag;
}

void Blame::link(const Link& link) {
  const std::lock_guard lock(mutex_);
  links_[home_of(link.thread, link.sequence)] = link;
}

const Call* Blame::linked_to(const Record& node) {
  const auto sequence = static_cast<uint64_t>(node.sequence);
  const std::lock_guard lock(mutex_);
  const Link& link = links_[home_of(node.forward_thread, sequence)];
  const bool found = link.call != nullptr && link.thread == node.forward_thread && link.sequence == sequence;
  if (found && link.is_differentiated != nullptr) *link.is_differentiated = 1;
  return found ? link.call : callers_.nowhere();
}

bool Blame::is_doubtful(const Call* place) const {
  running.doubts_left = place == running.missed && running.doubts_left > 0 ? running.doubts_left - 1 : 0;
  return running.doubts_left > 0 || (has_slept_ && place->frames.empty());
}

Blame::Sighting Blame::sight() {
  const OpenNode* const node = running.node();
  const std::string_view backward =
      node != nullptr ? torch_->name_of(*node->record) + kNodePrefix.size() : "";
  if (running.depth == 0) {
    constexpr uint32_t kMostLaunchesOfOperator = 16;
    const Call* const place = place_here();
    if (!awake_) std::tie(running.missed, running.doubts_left) = std::pair(place, kMostLaunchesOfOperator);
    return {.caller = callers_.caller(place, backward, {}), .doubtful = is_doubtful(place)};
  }
  const Operator launching = torch_->describe(running.operators[running.depth - 1]);
  if (running.call == nullptr) {
    running.call =
        callers_.call(running.place, running.depth > 1 ? torch_->describe(running.operators[0]) : launching);
  }
  const Caller* caller = callers_.caller(running.call, backward, launching);
  return {caller, !have_same_sizes(caller->launching, launching), is_doubtful(running.place)};
}

void Blame::launched(Drowsiness::Launch launch, bool in_pass) {
  std::unique_lock lock(mutex_);
  const bool tired = drowsiness_.after(launch, in_pass);
  patience_ = drowsiness_.patience();
  lock.unlock();
  if (tired) sleep();
}

void Blame::start_afresh() {
  wake();
  has_slept_ = false;
  wants_invocations_ = true;
  const std::lock_guard lock(mutex_);
  drowsiness_ = {};
}

void Blame::set_awake(bool awake) {
  if (!awake) has_slept_ = true;
  const std::lock_guard lock(mutex_);
  if (awake_.exchange(awake) != awake && torch_) torch_->announce(awake);
}

}  // namespace coalcheck::pytorch
