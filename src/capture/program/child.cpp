#include "capture/program/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "support/error.h"
#include "support/process.h"

namespace coalcheck::capture {
namespace {

// Holds back the signals that we wait for.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held_);
    for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}) {
      sigaddset(&held_, signal);
    }
    sigprocmask(SIG_BLOCK, &held_, &before_);
    std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, the program's status is thrown away.
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

  const sigset_t& before() const { return before_; }

  // Its number is zero if there is none, or with `wait` if none comes within half a second.
  siginfo_t next(bool wait) const {
    const timespec patience{.tv_nsec = wait ? 500'000'000 : 0};
    siginfo_t signal{};
    sigtimedwait(&held_, &signal, &patience);
    return signal;
  }

 private:
  sigset_t held_{};
  sigset_t before_{};
};

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!changes.contains(std::string(*variable, std::strcspn(*variable, "=")))) {
      variables.emplace_back(*variable);
    }
  }
  for (const auto& [name, value] : changes) variables.push_back(name + "=" + value);
  return variables;
}

pid_t spawn(const Child& child, const sigset_t& mask) {
  const std::vector<std::string> environment = environment_with(child.environment);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (child.stdout_to_stderr) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  if (child.is_silent) {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t process = 0;
  const int failure = posix_spawnp(&process, child.command[0].c_str(), &actions, &attributes,
                                   c_strings(child.command).data(), c_strings(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw BadInput("cannot run '{}': {}", child.command[0], std::strerror(failure));
  return process;
}

std::optional<std::string> failure_of(int status) {
  if (WIFEXITED(status)) {
    if (WEXITSTATUS(status) == 0) return std::nullopt;
    return fmt::format("exited with status {}", WEXITSTATUS(status));
  }
  constexpr std::pair<int, const char*> kNames[] = {
      {SIGABRT, "SIGABRT"}, {SIGALRM, "SIGALRM"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGHUP, "SIGHUP"},   {SIGILL, "SIGILL"},   {SIGINT, "SIGINT"},   {SIGKILL, "SIGKILL"},
      {SIGPIPE, "SIGPIPE"}, {SIGQUIT, "SIGQUIT"}, {SIGSEGV, "SIGSEGV"}, {SIGTERM, "SIGTERM"}};
  for (const auto& [signal, name] : kNames) {
    if (signal == WTERMSIG(status)) return fmt::format("was killed by {}", name);
  }
  return fmt::format("was killed by signal {}", WTERMSIG(status));
}

}  // namespace

Ending run_child(const Child& child) {
  const HeldSignals signals;
  const pid_t process = spawn(child, signals.before());
  Ending ending;
  int status = 0;
  for (bool running = true;;) {
    running = running && waitpid(process, &status, WNOHANG) == 0;
    // Once the program has ended, what is still pending was meant for it, and mustn't cost the report.
    const siginfo_t signal = signals.next(running);
    if (!running && signal.si_signo == 0) break;
    if (running) child.while_running();
    ending.interrupted |= signal.si_signo == SIGINT;
    const bool sent_to_us = signal.si_code == SI_USER || signal.si_code == SI_QUEUE;
    if (running && sent_to_us && signal.si_signo != 0 && signal.si_pid != process) {
      kill(process, signal.si_signo);
    }
  }
  ending.failure = failure_of(status);
  return ending;
}

}  // namespace coalcheck::capture
