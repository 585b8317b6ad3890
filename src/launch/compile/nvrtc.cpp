#include "launch/compile/nvrtc.h"

#include <nvrtc.h>

#include <filesystem>

#include "launch/compile/ptxas.h"
#include "ptx/parse.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/shared_library.h"
#include "support/text.h"
#include "support/toolkit.h"

namespace coalcheck::launch {
namespace {

namespace fs = std::filesystem;

SharedLibrary open_nvrtc() {
  const fs::path path = require_in_toolkit(versioned_library("libnvrtc"));
  // NVRTC opens this by its bare name, which fails unless it is loaded or on the system's search path.
  for (const fs::path& builtins :
       files_starting(path.parent_path(), versioned_library("libnvrtc-builtins"))) {
    static_cast<void>(SharedLibrary(builtins));
  }
  return SharedLibrary(path);
}

struct Nvrtc {
  SharedLibrary library = open_nvrtc();
  COALCHECK_IMPORT(library, nvrtcAddNameExpression);
  COALCHECK_IMPORT(library, nvrtcCompileProgram);
  COALCHECK_IMPORT(library, nvrtcCreateProgram);
  COALCHECK_IMPORT(library, nvrtcDestroyProgram);
  COALCHECK_IMPORT(library, nvrtcGetCUBIN);
  COALCHECK_IMPORT(library, nvrtcGetCUBINSize);
  COALCHECK_IMPORT(library, nvrtcGetErrorString);
  COALCHECK_IMPORT(library, nvrtcGetLoweredName);
  COALCHECK_IMPORT(library, nvrtcGetPTX);
  COALCHECK_IMPORT(library, nvrtcGetPTXSize);
  COALCHECK_IMPORT(library, nvrtcGetProgramLog);
  COALCHECK_IMPORT(library, nvrtcGetProgramLogSize);
  COALCHECK_IMPORT(library, nvrtcVersion);
};

const Nvrtc& nvrtc() {
  static const Nvrtc kNvrtc;
  return kNvrtc;
}

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) throw CannotMeasure("NVRTC failed: {}", nvrtc().nvrtcGetErrorString(result));
}

// From 12.9 on NVRTC keeps a cache, which it starts the driver to reach.
bool has_cache() {
  int major = 0;
  int minor = 0;
  check(nvrtc().nvrtcVersion(&major, &minor));
  return std::pair(major, minor) >= std::pair(12, 9);
}

class Program {
 public:
  explicit Program(const KernelSource& source) {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const auto& [name, text] : source.headers) {
      names.push_back(name.c_str());
      texts.push_back(text.c_str());
    }
    check(nvrtc().nvrtcCreateProgram(&handle, source.text.c_str(), source.path.c_str(),
                                     static_cast<int>(names.size()), texts.data(), names.data()));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { nvrtc().nvrtcDestroyProgram(&handle); }

  std::string output(decltype(&nvrtcGetPTXSize) get_size, decltype(&nvrtcGetPTX) get) const {
    size_t size = 0;
    check(get_size(handle, &size));
    std::string text(size, '\0');
    check(get(handle, text.data()));
    return text;
  }

  nvrtcProgram handle = nullptr;
};

}  // namespace

Compiled compile_with_nvrtc(const KernelSource& source, const std::vector<std::string>& kernels,
                            std::vector<std::string> options, const Target& target) {
  options.insert(options.end(), {"-lineinfo", "-std=c++17", "-w"});
  const bool embedded = !fs::path(source.path).is_absolute();
  // The built-in kernels are the same code on every GPU, but a user's may test __CUDA_ARCH__.
  const bool follows_target = target.machine_code || (!embedded && target.arch >= kOldestCompiledArch);
  options.push_back(follows_target ? fmt::format("-arch={}_{}{}", target.machine_code ? "sm" : "compute",
                                                 target.arch.sm, target.suffix)
                                   : "-arch=compute_90");
  if (!target.machine_code && has_cache()) options.emplace_back("--no-cache");
  if (const auto header = find_in_toolkit("cuda_fp16.h")) {
    const std::string folder = header->parent_path();
    options.insert(options.end(), {"-I" + folder, "-I" + folder + "/cccl"});
  }
  if (!embedded) options.push_back("-I" + fs::path(source.path).parent_path().string());

  const Program program(source);
  for (const std::string& kernel : kernels) {
    check(nvrtc().nvrtcAddNameExpression(program.handle, kernel.c_str()));
  }
  const nvrtcResult result = nvrtc().nvrtcCompileProgram(program.handle, static_cast<int>(options.size()),
                                                         c_strings(options).data());
  if (result != NVRTC_SUCCESS) {
    const std::string log = program.output(nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog);
    throw Error(result == NVRTC_ERROR_COMPILATION ? ExitCode::bad_input : ExitCode::cannot_measure,
                fmt::format("the pattern doesn't compile:\n{}", trim(log.substr(0, log.find('\0')))));
  }

  const std::string ptx = program.output(nvrtc().nvrtcGetPTXSize, nvrtc().nvrtcGetPTX);
  Code code{
      .module = std::make_shared<ptx::Module>(ptx::parse(ptx, "the PTX of " + source.path)),
      .cubin = target.machine_code ? program.output(nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN) : "",
      .reported_file =
          [embedded, path = fs::path(source.path)](const std::string& file) {
            const fs::path name = fs::path(file).filename();
            if (embedded) return name == path ? name.string() : "";
            return name == "common.cuh" && !fs::exists(file) ? "" : users_file(file);
          },
      .text = std::make_shared<PtxText>(ptx.substr(0, ptx.find('\0')))};
  Compiled compiled{std::make_shared<const Code>(std::move(code))};
  for (const std::string& kernel : kernels) {
    const char* symbol = nullptr;
    check(nvrtc().nvrtcGetLoweredName(program.handle, kernel.c_str(), &symbol));
    const ptx::Function* function = compiled.code->module->find_function(symbol);
    if (function == nullptr || !function->is_kernel) {
      throw BadInput("'{}' is not a __global__ function", kernel);
    }
    compiled.symbols[kernel] = symbol;
  }
  return compiled;
}

}  // namespace coalcheck::launch
