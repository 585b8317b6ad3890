#include "gpu/driver/presence.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "gpu/driver/device.h"
#include "support/error.h"

namespace coalcheck::gpu {
namespace {

constexpr std::string_view kFound = "found";

// In one write, which a pipe keeps whole.
[[noreturn]] void answer_and_exit(int pipe) noexcept {
  unsetenv("CUDA_INJECTION64_PATH");
  std::string answer(kFound);
  try {
    count_gpus();
  } catch (const std::exception& error) {
    answer = error.what();
  }
  _exit(write(pipe, answer.data(), answer.size()) > 0 ? 0 : 1);
}

std::string ask_in_child() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::strerror(errno);
  const pid_t child = fork();
  if (child == 0) answer_and_exit(ends[1]);
  close(ends[1]);
  std::array<char, PIPE_BUF> answer{};
  const ssize_t size_bytes = TEMP_FAILURE_RETRY(read(ends[0], answer.data(), answer.size()));
  close(ends[0]);
  if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  if (size_bytes <= 0) return "the process that was to ask the NVIDIA driver for a GPU gave no answer";
  return {answer.data(), static_cast<size_t>(size_bytes)};
}

}  // namespace

bool has_started() {
  int count = 0;
  return driver().cuDeviceGetCount(&count) != CUDA_ERROR_NOT_INITIALIZED;
}

void require_gpu() {
  if (has_started()) {
    count_gpus();
  } else if (const std::string answer = ask_in_child(); answer != kFound) {
    throw CannotMeasure("{}", answer);
  }
}

}  // namespace coalcheck::gpu
