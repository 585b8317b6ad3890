// Modules, libraries, the linker, and code from NVRTC.
// nvcc: -lnvrtc
#include <nvrtc.h>

#include <fstream>
#include <string>

#include "calls.cuh"

const std::string kHead = ".version 8.0\n.target sm_80\n.address_size 64\n";

const std::string kCounter = kHead + R"(
.visible .global .align 4 .u32 total = 5;
.visible .global .attribute(.managed) .align 4 .u32 common = 6;
.visible .const .align 4 .b8 weights[12];
.visible .entry idle() { ret; }
.visible .entry bump(.param .u32 by) {
  .reg .u32 value;
  ld.param.u32 value, [by];
  red.global.add.u32 [total], value;
  ret;
})";

const std::string kCaller = kHead + R"(
.extern .func (.param .u32 result) answer();
.visible .entry ask(.param .u64 out) {
  .reg .u32 value;
  .reg .u64 place;
  .param .u32 result;
  call (result), answer, ();
  ld.param.u32 value, [result];
  ld.param.u64 place, [out];
  st.u32 [place], value;
  ret;
})";

const std::string kCallee =
    kHead + ".visible .func (.param .u32 result) answer() { st.param.u32 [result], 42; ret; }";

const char* saved(const std::string& text) {
  std::ofstream("module.ptx") << text;
  return "module.ptx";
}

template <class Argument>
CUresult run(CUfunction function, Argument argument) {
  void* arguments[] = {&argument};
  return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
}

PART(modules) {
  CUmodule module = nullptr;
  CUmodule other = nullptr;
  CUfunction function = nullptr;
  CUfunction functions[3] = {};
  CUmoduleLoadingMode mode{};
  CUdeviceptr total = 0;
  size_t offset = 0;
  size_t bytes = 0;
  unsigned count = 0;
  int value = 0;
  const char* name = nullptr;
  OK(cuInit(0));
  TRY(cuModuleLoadData(&module, kCounter.c_str()));
  start();
  TRY(cuModuleGetLoadingMode(&mode));
  SEE(mode);
  TRY(cuModuleLoad(&module, "no such file"));
  TRY(cuModuleLoad(&module, saved("no code")));
  TRY(cuModuleLoad(&other, saved(kCounter)));
  TRY(cuModuleLoadData(&module, nullptr));
  TRY(cuModuleLoadData(&module, ""));
  TRY(cuModuleLoadData(&module, "no code"));
  TRY(cuModuleLoadData(&module, (kHead + ".entry k() { frobnicate; }").c_str()));
  TRY(cuModuleLoadData(&module, (kHead + ".entry k() { mov.u32 nowhere, 1; }").c_str()));
  TRY(cuModuleLoadData(&module, ".version 8.7\n.target sm_120\n.address_size 64\n.entry k() { ret; }"));
  TRY(cuModuleLoadData(&module, kCaller.c_str()));
  TRY(cuModuleLoadData(&module, kHead.c_str()));
  TRY(cuModuleLoadFatBinary(&module, kCounter.c_str()));
  TRY(cuModuleLoadData(&module, kCounter.c_str()));
  TRY(cuModuleGetFunction(&function, module, "none"));
  TRY(cuModuleGetFunction(&function, module, nullptr));
  TRY(cuModuleGetFunction(&function, nullptr, "bump"));
  TRY(cuModuleGetFunction(&function, module, "bump"));
  TRY(cuModuleGetFunctionCount(&count, module));
  SEE(count);
  TRY(cuModuleEnumerateFunctions(functions, 2, module));
  SEE(functions[0] == function || functions[1] == function);
  TRY(cuModuleGetGlobal(&total, &bytes, module, "none"));
  TRY(cuModuleGetGlobal(nullptr, nullptr, module, "total"));
  TRY(cuModuleGetGlobal(nullptr, &bytes, module, "weights"));
  SEE(bytes);
  TRY(run(function, 2));
  TRY(cuModuleGetGlobal(&total, nullptr, module, "total"));
  SEE(fetch(total));
  OK(cuModuleGetGlobal(&total, nullptr, other, "total"));
  SEE(fetch(total));
  TRY(cuModuleUnload(other));
  TRY(cuModuleUnload(nullptr));

  TRY(cuFuncGetModule(&other, function));
  SEE(other == module);
  TRY(cuFuncGetName(&name, function));
  SEE(name);
  TRY(cuFuncGetParamInfo(function, 0, &offset, &bytes));
  SEE(bytes);
  TRY(cuFuncLoad(function));
  TRY(cuFuncLoad(nullptr));
  for (const auto attribute : {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
                               CU_FUNC_ATTRIBUTE_PTX_VERSION, CU_FUNC_ATTRIBUTE_BINARY_VERSION}) {
    OK(cuFuncGetAttribute(&value, attribute, function));
    SEE(value);
  }
  TRY(cuFuncGetAttribute(&value, CUfunction_attribute(30), function));
  TRY(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS, 32));
  TRY(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100 << 10));
  TRY(cuFuncSetCacheConfig(function, CU_FUNC_CACHE_PREFER_L1));
  TRY(cuFuncSetSharedMemConfig(function, CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE));

  char log[256] = "unchanged";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log)};
  TRY(cuModuleLoadDataEx(&other, (kHead + ".entry k() { mov.u32 ; }").c_str(), 2, options, values));
  SEE(std::strstr(log, "syntax") != nullptr);
  TRY(cuModuleLoadDataEx(&other, kCounter.c_str(), 2, options, values));
  TRY(cuModuleLoadDataEx(&other, kCounter.c_str(), 2, nullptr, nullptr));

  // A kernel belongs to the context that its module was loaded in.
  CUcontext context = nullptr;
  OK(cuCtxCreate(&context, nullptr, 0, 0));
  TRY(run(function, 2));
}

PART(libraries) {
  CUlibrary library = nullptr;
  CUlibrary other = nullptr;
  CUkernel kernel = nullptr;
  CUkernel kernels[2] = {};
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CUdeviceptr total = 0;
  size_t offset = 0;
  size_t bytes = 0;
  unsigned count = 0;
  int value = 0;
  const char* name = nullptr;
  OK(cuInit(0));
  TRY(cuLibraryLoadData(&library, nullptr, nullptr, nullptr, 0, nullptr, nullptr, 0));
  TRY(cuLibraryLoadFromFile(&other, "no such file", nullptr, nullptr, 0, nullptr, nullptr, 0));
  TRY(cuLibraryLoadFromFile(&other, saved(kCounter), nullptr, nullptr, 0, nullptr, nullptr, 0));
  TRY(cuLibraryUnload(other));
  TRY(cuLibraryUnload(nullptr));
  TRY(cuLibraryLoadData(&library, kCounter.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  TRY(cuLibraryGetKernel(&kernel, library, "none"));
  TRY(cuLibraryGetKernel(&kernel, library, "bump"));
  TRY(cuLibraryGetKernelCount(&count, library));
  SEE(count);
  TRY(cuLibraryEnumerateKernels(kernels, 2, library));
  TRY(cuKernelGetFunction(&function, kernel));
  TRY(cuLibraryGetModule(&module, library));
  TRY(cuLibraryGetGlobal(&total, &bytes, library, "total"));
  TRY(cuKernelGetName(&name, kernel));
  SEE(name);
  TRY(cuKernelGetLibrary(&other, kernel));
  SEE(other == library);
  TRY(cuKernelGetParamInfo(kernel, 1, &offset, &bytes));
  TRY(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000, kernel, 0));
  TRY(cuKernelGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel, 0));
  SEE(value);
  TRY(cuKernelGetAttribute(&value, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel, 1));
  TRY(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 0));
  start();
  TRY(cuKernelGetFunction(&function, kernel));
  TRY(run(function, 1));
  TRY(run(reinterpret_cast<CUfunction>(kernel), 10));
  TRY(cuLibraryGetGlobal(&total, &bytes, library, "total"));
  SEE(fetch(total));
  TRY(cuLibraryGetManaged(&total, &bytes, library, "total"));
  TRY(cuLibraryGetManaged(&total, &bytes, library, "common"));
  SEE(*reinterpret_cast<int*>(total));
  TRY(cuLibraryGetModule(&module, library));
  TRY(cuModuleGetFunction(&function, module, "idle"));
  TRY(cuModuleUnload(module));
}

PART(the_runtimes_libraries) {
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  cudaKernel_t kernels[2] = {};
  void* total = nullptr;
  size_t bytes = 0;
  unsigned count = 0;
  int by = 3;
  void* arguments[] = {&by};
  TRY(cudaLibraryLoadFromFile(&library, saved(kCounter), nullptr, nullptr, 0, nullptr, nullptr, 0));
  TRY(cudaLibraryUnload(library));
  TRY(cudaLibraryLoadData(&library, kCounter.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  TRY(cudaLibraryGetKernel(&kernel, library, "none"));
  TRY(cudaLibraryGetKernel(&kernel, library, "bump"));
  TRY(cudaLibraryGetKernelCount(&count, library));
  TRY(cudaLibraryEnumerateKernels(kernels, count, library));
  TRY(cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, arguments, 0, nullptr));
  TRY(cudaLibraryGetGlobal(&total, &bytes, library, "total"));
  SEE(fetch(total));
  TRY(cudaLibraryGetManaged(&total, &bytes, library, "common"));
  SEE(fetch(total));
}

PART(linking) {
  int* out = zeros();
  CUlinkState state = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  void* image = nullptr;
  size_t bytes = 0;
  const auto add_text = [&](std::string text) {
    return cuLinkAddData(state, CU_JIT_INPUT_PTX, text.data(), text.size() + 1, "text", 0, nullptr, nullptr);
  };
  TRY(cuLinkCreate(0, nullptr, nullptr, &state));

  TRY(add_text("no code"));
  TRY(add_text(kHead + ".entry k() { mov.u32 ; }"));
  TRY(cuLinkDestroy(state));
  OK(cuLinkCreate(0, nullptr, nullptr, &state));
  OK(add_text(kCaller));
  TRY(cuLinkAddFile(state, CU_JIT_INPUT_PTX, "no such file", 0, nullptr, nullptr));
  TRY(cuLinkAddFile(state, CU_JIT_INPUT_PTX, saved(kCallee), 0, nullptr, nullptr));
  TRY(cuLinkComplete(state, &image, &bytes));
  TRY(cuModuleLoadData(&module, image));
  OK(cuLinkDestroy(state));
  OK(cuModuleGetFunction(&function, module, "ask"));
  OK(run(function, out));
  SEE(fetch(out));
  TRY(cuLinkDestroy(nullptr));
}

PART(nvrtc) {
  int* out = zeros();
  nvrtcProgram program = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  size_t bytes = 0;
  const char* flag = "-arch=sm_90";
  const char* source = R"(extern "C" __global__ void k(int* out) { *out = 7; })";
  SEE(nvrtcCreateProgram(&program, source, "k.cu", 0, nullptr, nullptr));
  SEE(nvrtcCompileProgram(program, 1, &flag));
  SEE(nvrtcGetCUBINSize(program, &bytes));
  std::string cubin(bytes, '\0');
  SEE(nvrtcGetCUBIN(nullptr, cubin.data()));
  SEE(nvrtcGetCUBIN(program, cubin.data()));
  TRY(cuModuleLoadData(&module, cubin.data()));
  OK(cuModuleGetFunction(&function, module, "k"));
  OK(run(function, out));
  SEE(fetch(out));
}
