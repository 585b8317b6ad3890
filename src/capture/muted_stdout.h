#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace coalcheck::capture {

// Discards standard output while it lives. The driver writes a kernel's printf there, into the report.
class MutedStdout {
 public:
  MutedStdout() { point_at(open("/dev/null", O_WRONLY)); }
  MutedStdout(const MutedStdout&) = delete;
  MutedStdout& operator=(const MutedStdout&) = delete;
  ~MutedStdout() { point_at(saved_); }

 private:
  static void point_at(int descriptor) {
    std::fflush(stdout);
    dup2(descriptor, STDOUT_FILENO);
    close(descriptor);
  }

  int saved_ = dup(STDOUT_FILENO);
};

}  // namespace coalcheck::capture
