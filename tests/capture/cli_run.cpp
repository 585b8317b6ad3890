#include "cli_run.h"

#include <algorithm>

#include "report/formats.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace coalcheck {

size_t CliRun::count(const std::string& prefix) const {
  return std::ranges::count_if(calls, [&](const std::string& call) { return call.starts_with(prefix); });
}

CliRun run_coalcheck(const Words& arguments, const Words& environment) {
  const TemporaryFolder folder;
  const std::string json = folder.path() / "report.json";
  const std::string log = folder.path() / "calls";
  const Words with_exit_code = {"sh", "-c", R"("$@"; echo "exit $?")", "sh", "env", "FAKE_GPU_LOG=" + log};
  Words command = Words{COALCHECK} + arguments;
  if (arguments.at(0) != "doctor") command.insert(std::ranges::find(command, "--"), {"--json", json});
  const std::string output = run_tool(with_exit_code + environment + command).output;

  const size_t last_line = output.rfind("exit ");
  CliRun run{.exit_code = std::stoi(output.substr(last_line + 5)), .output = output.substr(0, last_line)};
  if (std::filesystem::exists(json)) run.report = report::load(json);
  const std::string calls = std::filesystem::exists(log) ? read_file(log, UINT32_MAX) : "";
  for (const std::string_view call : split(calls, '\n')) {
    if (!call.empty()) run.calls.emplace_back(trim(call));
  }
  return run;
}

CliRun run_on_fake_gpu(const Words& arguments, const std::string& failure, const Words& environment) {
  return run_coalcheck(arguments, environment + Words{"LD_LIBRARY_PATH=" FAKE_TOOLKIT "/lib",
                                                      "COALCHECK_CUDA_ROOT=" FAKE_TOOLKIT ":" REAL_TOOLKIT,
                                                      "FAKE_GPU_RECORDING=tests/gpu/data/h100.txt",
                                                      "FAKE_GPU_FAIL=" + failure});
}

CliRun run_without_driver(const Words& arguments) {
  const TemporaryFolder folder;
  write_file(folder.path() / "libcuda.so.1", "");
  return run_coalcheck(arguments, {"LD_LIBRARY_PATH=" + folder.path().string()});
}

Words test_kernel(const std::string& launch) {
  return {"kernel", "tests/capture/kernels.cu", "--launch", launch};
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace coalcheck
