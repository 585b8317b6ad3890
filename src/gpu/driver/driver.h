// The CUDA driver, loaded on first use so that one binary works with and without a GPU.
#pragma once

#include <cuda.h>

#include <string_view>

#include "support/shared_library.h"

namespace coalcheck::gpu {

struct Driver {
  SharedLibrary library;
  COALCHECK_IMPORT(library, cuInit);
  COALCHECK_IMPORT(library, cuDriverGetVersion);
  COALCHECK_IMPORT(library, cuGetErrorName);
  COALCHECK_IMPORT(library, cuGetErrorString);
  COALCHECK_IMPORT(library, cuDeviceGetCount);
  COALCHECK_IMPORT(library, cuDeviceGet);
  COALCHECK_IMPORT(library, cuDeviceGetName);
  COALCHECK_IMPORT(library, cuDeviceGetAttribute);
  COALCHECK_IMPORT(library, cuDeviceTotalMem);
  COALCHECK_IMPORT(library, cuDevicePrimaryCtxRetain);
  COALCHECK_IMPORT(library, cuCtxSetCurrent);
  COALCHECK_IMPORT(library, cuMemGetInfo);
  COALCHECK_IMPORT(library, cuMemAlloc);
  COALCHECK_IMPORT(library, cuMemFree);
  COALCHECK_IMPORT(library, cuMemsetD8);
  COALCHECK_IMPORT(library, cuMemcpyHtoD);
  COALCHECK_IMPORT(library, cuMemcpyDtoH);
  COALCHECK_IMPORT(library, cuMemcpyDtoD);
  COALCHECK_IMPORT(library, cuDeviceGetPCIBusId);
  COALCHECK_IMPORT(library, cuModuleLoadData);
  COALCHECK_IMPORT(library, cuModuleGetGlobal);
  COALCHECK_IMPORT(library, cuModuleUnload);
  COALCHECK_IMPORT(library, cuModuleGetFunction);
  COALCHECK_IMPORT(library, cuFuncSetAttribute);
  COALCHECK_IMPORT(library, cuLaunchKernel);
  COALCHECK_IMPORT(library, cuTexObjectCreate);
  COALCHECK_IMPORT(library, cuTexObjectDestroy);
  COALCHECK_IMPORT(library, cuEventCreate);
  COALCHECK_IMPORT(library, cuEventDestroy);
  COALCHECK_IMPORT(library, cuEventRecord);
  COALCHECK_IMPORT(library, cuEventElapsedTime);
  COALCHECK_IMPORT(library, cuStreamQuery);
};

// Loads the library, without cuInit, so it is safe inside another program's cuInit. Throws CannotMeasure if
// there is no driver. More functions can be imported from `driver().library`.
const Driver& driver();

// Throws unless `result` is success: BadInput if the kernel is to blame, and otherwise CannotMeasure.
// `doing` completes "the CUDA driver failed to …".
void check(CUresult result, std::string_view doing);

// A running kernel can be stopped only by ending the process, and freeing any resource would wait for it. So
// after abandon(), the Owned handles of resources.h no longer free anything.
void abandon();
bool abandoned();

}  // namespace coalcheck::gpu
