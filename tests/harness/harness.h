// Runs small kernels and patterns on the CPU, in the test's own process.
#pragma once

#include <gmock/gmock.h>

#include "checks/source_facts.h"
#include "launch/pattern/plan.h"
#include "simulate/simulate.h"
#include "support/error.h"
#include "types/result.h"

namespace coalcheck::test {

// CUDA source, compiled with NVRTC when a kernel of it is first launched. It has common.cuh at hand.
class Kernels {
 public:
  explicit Kernels(std::string source) : source_(std::move(source)) {}

  // `data` is as for --data.
  launch::Launch launch(const std::string& line, const std::vector<std::string>& data = {});
  // Every block is run, and memory is kept.
  simulate::Outcome run(const std::string& line, const std::vector<std::string>& data = {});
  Result judge(const std::string& line, const std::vector<std::string>& data = {}, Arch arch = {});

 private:
  std::string source_;
  std::map<std::string, launch::Compiled> compiled_;
};

launch::Launch launch_of_ptx(const std::string& ptx, const std::string& line);
simulate::Outcome execute(const launch::Launch& launch,
                          const simulate::Options& options = {.exact = true, .keep_memory = true});
// These two word the result, but make no estimate and try no remedy.
Result judged(const MeasuredLaunch& measured, const checks::SourceFacts& source = {});
Result judged(const launch::Launch& launch, Arch arch = {});

// The launches of `--pattern OPTION --sweep …`.
std::vector<launch::Launch> pattern_launches(const std::string& option,
                                             const std::vector<std::string>& sweeps = {});

// The first row for this buffer and kind of access. The test fails if there is none.
Access row(const Result& result, const std::string& buffer, Op op = Op::load);
Access row(const MeasuredLaunch& measured, const std::string& buffer, Op op = Op::load);

template <class T>
std::vector<T> values_of(const std::vector<std::byte>& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::copy_n(bytes.begin(), values.size() * sizeof(T), reinterpret_cast<std::byte*>(values.data()));
  return values;
}

// "exit 2: the message", or "no error".
std::string failure_of(const std::function<void()>& work);

}  // namespace coalcheck::test

// `pattern` is a regular expression that must occur in the message.
#define EXPECT_FAILURE(code, pattern, ...)                                            \
  EXPECT_THAT(::coalcheck::test::failure_of([&] { static_cast<void>(__VA_ARGS__); }), \
              ::testing::ContainsRegex("^exit " #code ": .*" pattern))
