#include "support/process.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <future>

#include "support/error.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace coalcheck {
namespace {

namespace fs = std::filesystem;

char** kept_environment = nullptr;

// Null after clearenv.
char** current_environment() { return kept_environment != nullptr ? kept_environment : environ; }

std::vector<std::string> copy_environment() {
  std::vector<std::string> variables;
  for (char** each = current_environment(); each != nullptr && *each != nullptr; ++each) {
    variables.emplace_back(*each);
  }
  return variables;
}

// A tool may run inside the user's program, which must neither get its SIGCHLD nor reap it. Only a child that
// never calls exec can end without that signal. So such a child, which shares our memory, starts the tool and
// waits for it.
//
// The tool gets a process group and a temporary folder of its own, so that it can be stopped together with
// the programs that it starts, and leaves nothing behind.
class Tool {
 public:
  Tool(const std::vector<std::string>& arguments, const fs::path& scratch)
      : variables_(copy_environment()), arguments_(c_strings(arguments)) {
    if (output_ < 0) throw CannotMeasure("cannot run {}: {}", arguments[0], std::strerror(errno));
    // Inside the user's program, what is preloaded is the stand-in for CUDA, which no tool needs.
    std::erase_if(variables_, [](const std::string& variable) {
      return variable.starts_with("TMPDIR=") ||
             (kept_environment != nullptr && variable.starts_with("LD_PRELOAD="));
    });
    variables_.push_back("TMPDIR=" + scratch.string());
    environment_ = c_strings(variables_);
    posix_spawn_file_actions_init(&actions_);
    posix_spawn_file_actions_adddup2(&actions_, output_, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions_, output_, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions_, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_init(&attributes_);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  }
  Tool(const Tool&) = delete;
  Tool& operator=(const Tool&) = delete;
  ~Tool() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&actions_);
    close(output_);
  }

  // Suspends the calling thread until the tool has ended, and leaves its signals blocked.
  void run() {
    block_signals();
    std::vector<std::max_align_t> stack(4096);
    const pid_t parent =
        clone(start_and_wait, stack.data() + stack.size(), CLONE_VM | CLONE_FILES | CLONE_VFORK, this);
    if (parent < 0) start_error = errno;
    if (parent > 0) waitpid(parent, nullptr, __WALL);
  }

  std::string output() const {
    std::string text(lseek(output_, 0, SEEK_END), '\0');
    text.resize(std::max<ssize_t>(pread(output_, text.data(), text.size(), 0), 0));
    return text;
  }

  std::atomic<pid_t> process = 0;
  int start_error = 0;
  int status = -1;

 private:
  [[gnu::no_sanitize_address]] static int start_and_wait(void* self) {
    Tool& tool = *static_cast<Tool*>(self);
    std::signal(SIGCHLD, SIG_DFL);  // The program may ignore it, which would hide the status.
    pid_t child = 0;
    tool.start_error = posix_spawnp(&child, tool.arguments_[0], &tool.actions_, &tool.attributes_,
                                    tool.arguments_.data(), tool.environment_.data());
    tool.process = child;
    if (tool.start_error == 0) waitpid(child, &tool.status, 0);
    return 0;
  }

  std::vector<std::string> variables_;
  std::vector<char*> arguments_;
  std::vector<char*> environment_;
  const int output_ = memfd_create("output", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

// Not every part of a compiler says so when its disk is full, and by now it has removed its files again.
void require_space(const fs::path& folder, const std::string& tool, const std::string& output) {
  constexpr uint64_t kEnoughForNvccBytes = 16 << 20;
  std::error_code unknown;
  const fs::space_info space = fs::space(folder, unknown);
  const bool is_scarce = !unknown && space.capacity != 0 && space.available < kEnoughForNvccBytes;
  const auto says = [&](int code) { return output.find(std::strerror(code)) != std::string::npos; };
  if (!is_scarce && !says(ENOSPC) && !says(EDQUOT)) return;
  throw CannotMeasure(
      "{} failed, and the temporary folder '{}' is full or nearly so. Free some space, or set TMPDIR to "
      "another folder:\n{}",
      fs::path(tool).filename().string(), folder.string(), trim(output));
}

}  // namespace

std::string environment_variable(const char* name) {
  const size_t length = std::strlen(name);
  for (char** each = current_environment(); each != nullptr && *each != nullptr; ++each) {
    if (std::strncmp(*each, name, length) == 0 && (*each)[length] == '=') return *each + length + 1;
  }
  return "";
}

void keep_environment() {
  static const std::vector<std::string> kVariables = copy_environment();
  static std::vector<char*> pointers = c_strings(kVariables);
  kept_environment = pointers.data();
}

void block_signals() {
  sigset_t all;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
}

std::vector<char*> c_strings(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

ToolRun run_tool(const std::vector<std::string>& arguments) {
  const TemporaryFolder scratch;
  Tool tool(arguments, scratch.path());
  std::future<void> ended = std::async(std::launch::async, &Tool::run, &tool);
  while (ended.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (interrupted() && tool.process != 0) kill(-tool.process, SIGKILL);
  }
  ended.get();
  throw_if_interrupted();
  if (tool.start_error != 0) {
    throw CannotMeasure("cannot run {}: {}", arguments[0], std::strerror(tool.start_error));
  }
  ToolRun run{tool.status == 0, tool.output()};
  if (!run.succeeded) require_space(scratch.path().parent_path(), arguments[0], run.output);
  return run;
}

}  // namespace coalcheck
