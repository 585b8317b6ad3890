// Stand-ins for libcuda and libcupti, which pose as one H100 and execute nothing. The environment steers
// them:
//
//   FAKE_GPU_FAIL=FUNCTION=CODE   That function returns that code. A negative one is a signal to raise.
//                                 For cuDriverGetVersion, the code is the version that it gives.
//   FAKE_GPU_BUS_BITS=BITS        The width of the memory bus.
//   FAKE_GPU_LOG=FILE             Each call appends its name, and what matters of its arguments.
//   FAKE_GPU_RECORDING=FILE       What CUPTI reports. See tests/gpu/data/h100.txt.
//
// They keep the rules that the real ones were seen to have, such as that SASS metrics need a subscriber.
#pragma once

#include <string>
#include <vector>

namespace fake {

// Logs the call, and gives the code that it is to return.
int enter(const std::string& function, const std::string& details = "");

// The kernels launched since the last call.
std::vector<std::string> take_launches();

bool has_current_context();

}  // namespace fake

// Returns from a stand-in that is to fail.
#define FAKE_ENTER(Result, ...) \
  if (const int code = fake::enter(__func__ __VA_OPT__(, ) __VA_ARGS__)) return static_cast<Result>(code)
