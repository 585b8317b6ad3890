// What signals do to coalcheck.
//
// Ctrl-C only sets a flag. Long work polls it, so that finished results are kept and temporary files removed.
// SIGTERM and SIGHUP end the process at once, as they would by default, unless it has temporary files. Then
// they set the same flag, and end the process as soon as the last of those files is gone.
#pragma once

namespace coalcheck {

// Installs the handlers. Another signal, a second or more after the first, ends the process at once.
void catch_interrupts();
bool interrupted();
void throw_if_interrupted();

// While one exists, SIGTERM and SIGHUP are deferred. Create it before the temporary file that it protects.
class DeferredTermination {
 public:
  DeferredTermination();
  DeferredTermination(const DeferredTermination&) = delete;
  DeferredTermination& operator=(const DeferredTermination&) = delete;
  ~DeferredTermination();
};

}  // namespace coalcheck
