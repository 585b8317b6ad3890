#include "capture/runner.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "launch/recorded/relocate.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/parallel.h"

namespace coalcheck::capture {
namespace {

using gpu::check;
using gpu::driver;

constexpr uint64_t kEvictionFactor = 4;  // Times the size of L2.

// Leaves room for eviction, for code, and for CUPTI's own buffers.
uint64_t usable_bytes(uint64_t free_bytes) { return free_bytes / 10 * 9; }

void upload(const launch::Contents& contents, CUdeviceptr to, uint64_t size_bytes) {
  constexpr uint64_t kPieceBytes = 1 << 20;
  constexpr uint64_t kChunkBytes = 32 * kPieceBytes;
  std::vector<std::byte> chunk;
  for (uint64_t offset = 0; offset < size_bytes; offset += chunk.size()) {
    throw_if_interrupted();
    chunk.resize(std::min(kChunkBytes, size_bytes - offset));
    parallel_for((chunk.size() + kPieceBytes - 1) / kPieceBytes, available_cores(),
                 [&](size_t piece, unsigned) {
                   const std::span rest = std::span(chunk).subspan(piece * kPieceBytes);
                   contents(offset + piece * kPieceBytes, rest.first(std::min(kPieceBytes, rest.size())));
                 });
    check(driver().cuMemcpyHtoD(to + offset, chunk.data(), chunk.size()), "fill a buffer");
  }
}

CUarray_format format_of(launch::Texel texel) {
  if (texel == launch::Texel::u8) return CU_AD_FORMAT_UNSIGNED_INT8;
  return texel == launch::Texel::u32 ? CU_AD_FORMAT_UNSIGNED_INT32 : CU_AD_FORMAT_FLOAT;
}

}  // namespace

Runner::Runner(const gpu::Gpu& gpu, Seconds timeout)
    : gpu_(gpu),
      timeout_(timeout),
      context_(gpu::use_context(gpu)),
      memory_bytes_(usable_bytes(gpu::free_memory_bytes())) {}

void Runner::load(const launch::Launch& launch, const Placement& placement) {
  throw_if_interrupted();
  check(driver().cuCtxSetCurrent(context_), "use the GPU");
  launch_ = &launch;
  placement_ = &placement;
  textures_.clear();
  if (placement.total_bytes > allocated_bytes_) {
    const uint64_t size_bytes =
        std::max(placement.total_bytes, std::min(2 * allocated_bytes_, memory_bytes_ / 2));
    memory_ = {};
    allocated_bytes_ = 0;
    memory_ = gpu::allocate(size_bytes);
    allocated_bytes_ = size_bytes;
  }
  load_kernel();
  fill(false);
  pack_parameters();
}

void Runner::restore() {
  load_kernel();
  fill(true);
}

void Runner::evict() {
  const uint64_t size_bytes = kEvictionFactor * gpu_.device.sizes.l2_bytes;
  if (eviction_memory_.get() == 0) eviction_memory_ = gpu::allocate(size_bytes);
  check(driver().cuMemsetD8(eviction_memory_.get(), 0, size_bytes), "clear the L2 cache");
}

void Runner::evict_cleanly() {
  constexpr uint32_t kThreads = 256;
  constexpr const char* kReadSectors = R"(
    .version 7.0
    .target sm_50
    .address_size 64
    .entry read_sectors(.param .u64 start) {
      .reg .u32 block, thread, word;
      .reg .u64 at;
      ld.param.u64 at, [start];
      mov.u32 block, %ctaid.x;
      mov.u32 thread, %tid.x;
      mad.wide.u32 at, block, 8192, at;
      mad.wide.u32 at, thread, 32, at;
      ld.volatile.global.u32 word, [at];
    })";
  evict();
  if (reader_.get() == nullptr) reader_ = gpu::load_module(kReadSectors);
  CUdeviceptr start = eviction_memory_.get();
  void* argument = &start;
  const uint32_t blocks = kEvictionFactor * gpu_.device.sizes.l2_bytes / kSectorBytes / kThreads;
  check(driver().cuLaunchKernel(gpu::find_kernel(reader_, "read_sectors"), blocks, 1, 1, kThreads, 1, 1, 0,
                                nullptr, &argument, nullptr),
        "clear the L2 cache");
}

void Runner::start() {
  size_t size_bytes = parameters_.size();
  std::array<void*, 5> packed = {CU_LAUNCH_PARAM_BUFFER_POINTER, parameters_.data(),
                                 CU_LAUNCH_PARAM_BUFFER_SIZE, &size_bytes, CU_LAUNCH_PARAM_END};
  const Dim3 grid = launch_->grid;
  const Dim3 block = launch_->block;
  check(driver().cuLaunchKernel(kernel_, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                launch_->dynamic_shared_bytes, nullptr, nullptr,
                                parameters_.empty() ? nullptr : packed.data()),
        "launch the kernel");
}

void Runner::wait(Seconds grace) {
  constexpr std::chrono::milliseconds kSpin(2);  // Most launches end sooner than a sleep would.
  const auto started = std::chrono::steady_clock::now();
  CUresult result = CUDA_SUCCESS;
  while ((result = driver().cuStreamQuery(nullptr)) == CUDA_ERROR_NOT_READY) {
    const auto waited = std::chrono::steady_clock::now() - started;
    if (waited < kSpin) continue;
    if (waited > timeout_ + grace || interrupted()) {
      gpu::abandon();
      throw_if_interrupted();
      throw BadInput(
          "the kernel was still running on the GPU after {:.3g} s. If it does end, raise --timeout",
          (timeout_ + grace).count());
    }
    std::this_thread::sleep_for(kSpin / 2);
  }
  explain_fault(result);
}

std::vector<std::byte> Runner::read(size_t buffer) const {
  std::vector<std::byte> bytes(placement_->slots.at(buffer).size_bytes);
  check(driver().cuMemcpyDtoH(bytes.data(), address_of(buffer), bytes.size()), "read a buffer");
  return bytes;
}

CUdeviceptr Runner::address_of(size_t buffer) const {
  // A variable is missing from the machine code if only other kernels use it.
  CUdeviceptr address = 0;
  const ptx::Variable* variable = launch::variable_of(launch_->buffers[buffer], *launch_->code->module);
  if (variable != nullptr &&
      driver().cuModuleGetGlobal(&address, nullptr, modules_.at(launch_->code).module().get(),
                                 variable->name.c_str()) == CUDA_SUCCESS) {
    return address;
  }
  return memory_.get() + placement_->slots.at(buffer).offset_bytes;
}

void Runner::load_kernel() {
  const launch::Launch& launch = *launch_;
  if (launch.code->cubin.empty()) {
    throw CannotMeasure("the kernel calls the device runtime, which only `coalcheck run` can measure");
  }
  const auto [loaded, is_new] = modules_.try_emplace(launch.code, *launch.code);
  if (!is_new) loaded->second.reset_variables();
  kernel_ = gpu::find_kernel(loaded->second.module(), launch.symbol);
  if (launch.dynamic_shared_bytes > kStaticSharedBytes) {
    check(driver().cuFuncSetAttribute(kernel_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      static_cast<int>(launch.dynamic_shared_bytes)),
          fmt::format("give a block {} B of dynamic shared memory", launch.dynamic_shared_bytes));
  }
}

void Runner::fill(bool only_written) {
  std::vector<uint64_t> addresses(placement_->slots.size());
  for (size_t index = 0; index < addresses.size(); ++index) addresses[index] = address_of(index);
  const std::vector<launch::Contents> contents = launch::relocated_contents(launch_->buffers, addresses);
  for (size_t index = 0; index < addresses.size(); ++index) {
    const Placement::Slot& slot = placement_->slots[index];
    const launch::Buffer& buffer = launch_->buffers[index];
    const std::pair key(buffer.name, slot.size_bytes);
    if (!contents[index]) {
      check(driver().cuMemsetD8(addresses[index], 0, slot.size_bytes), "clear a buffer");
    } else if (const auto kept = kept_.find(key); kept != kept_.end()) {
      check(driver().cuMemcpyDtoD(addresses[index], kept->second.get(), slot.size_bytes), "fill a buffer");
    } else if (slot.written || !only_written || !buffer.variable.empty()) {
      upload(contents[index], addresses[index], slot.size_bytes);
      if (!keeps_contents_ || buffer.holds_pointers || slot.size_bytes == 0 ||
          allocated_bytes_ > memory_bytes_ / 4) {
        continue;
      }
      const CUdeviceptr copy = (kept_[key] = gpu::allocate(slot.size_bytes)).get();
      check(driver().cuMemcpyDtoD(copy, addresses[index], slot.size_bytes), "keep a buffer's contents");
    }
  }
}

void Runner::pack_parameters() {
  parameters_ = launch_->parameters;
  for (const launch::BufferArgument& argument : launch_->buffer_arguments) {
    uint64_t value = address_of(argument.buffer) + argument.offset_bytes;
    if (argument.texture) {
      const uint64_t size_bytes = placement_->slots[argument.buffer].size_bytes - argument.offset_bytes;
      value =
          textures_.emplace_back(gpu::create_texture(value, size_bytes, format_of(*argument.texture))).get();
    }
    std::memcpy(&parameters_.at(argument.parameter_offset), &value, sizeof value);
  }
}

void Runner::explain_fault(CUresult result) const {
  try {
    check(result, "run the kernel");
  } catch (const BadInput& fault) {
    if (placement_->sizes == Placement::Sizes::from_sample) {
      throw BadInput("{}. Its buffers were sized from a sample of its blocks: try --exact", fault.what());
    }
    if (placement_->sizes == Placement::Sizes::guessed) {
      throw CannotMeasure("{}. The sizes of its buffers were guessed: give them with --data", fault.what());
    }
    throw;
  }
}

}  // namespace coalcheck::capture
