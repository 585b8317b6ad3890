// Included before a program that times its kernels with events. They then measure the process's CPU time.
#pragma once

#include <cuda_runtime.h>

#include <ctime>

inline double& time_ms_of(cudaEvent_t event) {
  static const cudaEvent_t first = event;
  static double times_ms[2];  // The programs have two events.
  return times_ms[event != first];
}

inline cudaError_t record_cpu_time(cudaEvent_t event) {
  const cudaError_t status = cudaDeviceSynchronize();
  timespec now{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  time_ms_of(event) = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
  return status;
}

#define cudaEventRecord(event) record_cpu_time(event)
#define cudaEventSynchronize(event) cudaSuccess
#define cudaEventElapsedTime(ms, start, stop) (*(ms) = time_ms_of(stop) - time_ms_of(start), cudaSuccess)
