// What a report calls a program's buffers: the kernel's parameter that points to each, or else where it was
// allocated.
#pragma once

#include <string>
#include <vector>

#include "checks/source_facts.h"
#include "launch/launch.h"
#include "simulate/device.h"

namespace coalcheck::runtime {

// "main#3" for the third allocation that the function `main` made, itself or through a library such as
// Thrust.
// A freed allocation's number is reused, so that a loop's temporary keeps its name.
std::string name_next_allocation();
void free_name(const std::string& name);

// While it lives, each buffer that a launch's pointer parameters point into has that parameter's name.
class BufferNames {
 public:
  BufferNames(simulate::Device& device, const launch::Launch& launch, const std::string& working_folder);
  BufferNames(const BufferNames&) = delete;
  BufferNames& operator=(const BufferNames&) = delete;
  ~BufferNames() { swap(); }

  // Gives the buffers their own names back, or the parameters' again.
  void swap();

  checks::SourceFacts facts(const SourceFiles& files) const;

 private:
  launch::Launch described_;  // The kernel and its named buffers, for `facts`.
  std::vector<std::pair<launch::Buffer*, std::string>> other_names_;
};

}  // namespace coalcheck::runtime
