// The one GPU.
#include <cstdio>
#include <cstring>

#include "runtime/callers.h"
#include "runtime/context.h"
#include "runtime/properties.h"
#include "runtime/runtime.h"

using namespace coalcheck::runtime;

namespace {

constexpr const char* kBusId = "0000:00:00.0";

}  // namespace

extern "C" {

CUresult cuInit(unsigned flags) {
  return call_at_any_time([&] {
    refuse_closed_caller();
    require(flags == 0);
    initialize();
  });
}

CUresult cuDriverGetVersion(int* version) {
  return call_at_any_time([&] {
    refuse_closed_caller();
    at(version) = CUDA_VERSION;
  });
}

CUresult cuDeviceGetCount(int* count) {
  return query([&] { at(count) = 1; });
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return on_device(ordinal, [&] { at(device) = 0; });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return on_device(device, [&] {
    require(length > 0);
    std::snprintf(&at(name), length, "%s", the_gpu().device.name.c_str());
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return on_device(device, [&] { at(uuid) = properties_of(the_gpu()).uuid; });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return on_device(device, [&] { at(bytes) = memory_bytes(the_gpu()); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return on_device(device, [&] {
    require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
    at(value) = attribute_of(the_gpu(), attribute);
  });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return on_device(device, [&] {
    at(major) = attribute_of(the_gpu(), CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    at(minor) = attribute_of(the_gpu(), CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  });
}

CUresult cuDeviceGetPCIBusId(char* id, int length, CUdevice device) {
  return on_device(device,
                   [&] { require(length > 0 && std::snprintf(&at(id), length, "%s", kBusId) < length); });
}

CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char* id) {
  return query([&] {
    require(std::strchr(&at(id), ':') != nullptr);
    require(std::strcmp(id, kBusId) == 0, CUDA_ERROR_INVALID_DEVICE);
    at(device) = 0;
  });
}

CUresult cuDeviceCanAccessPeer(int* can_access, CUdevice device, CUdevice peer) {
  return on_device(device | peer, [&] { at(can_access) = 0; });
}

CUresult cuProfilerStart() { return succeed(); }
CUresult cuProfilerStop() { return succeed(); }

}  // extern "C"
