#include "runtime/kernels.h"

#include <cstring>

#include "launch/shape.h"
#include "runtime/operation.h"
#include "runtime/properties.h"
#include "runtime/runtime.h"
#include "timing/occupancy.h"

using namespace coalcheck;
using namespace coalcheck::runtime;

namespace {

constexpr uint32_t kMaxThreads = 1024;

// Whatever the kernel's launch bounds are.
uint32_t most_threads(uint32_t registers) {
  return std::min(kMaxThreads, timing::warps_by_registers(registers, the_gpu()) * kWarpSize);
}

Dim3 filled(std::vector<uint32_t> sizes) {
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

// If ptxas rejects the kernel, the program goes on with a guess, and coalcheck reports that after it has
// ended.
launch::KernelResources resources_of(const Module::Unit& unit, const std::string& symbol) {
  const Arch arch = the_gpu().device.arch;
  try {
    return unit.text->resources(symbol, arch);
  } catch (const Error& error) {
    the_runtime().refuse_later(error.what());
  }
  const launch::KernelResources guess{
      .registers = 32,
      .static_shared_bytes = the_runtime().session.program({unit.code, symbol}).static_shared_bytes};
  unit.text->set_resources(symbol, arch, guess);
  return guess;
}

Kernel::Description describe(Module& module, const std::string& symbol) {
  const Module::Unit& unit = module.unit_for(symbol);
  const ptx::Module& code = *unit.code->module;
  const ptx::Function* function = code.find_function(symbol);
  if (function == nullptr) throw CannotMeasure("its PTX lacks the kernel '{}'", symbol);
  const launch::KernelResources needs = resources_of(unit, symbol);
  const uint64_t threads = most_threads(needs.registers);
  Kernel::Description description{unit, *function, code.parameter_offsets(*function)};
  const auto set = [&](int attribute, uint64_t value) {
    description.attributes.at(attribute) = static_cast<int>(value);
  };
  set(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, std::min(threads, function->max_threads.value_or(threads)));
  set(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, needs.static_shared_bytes);
  set(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, needs.stack_frame_bytes);
  set(CU_FUNC_ATTRIBUTE_NUM_REGS, needs.registers);
  set(CU_FUNC_ATTRIBUTE_PTX_VERSION, unit.arch.sm);
  set(CU_FUNC_ATTRIBUTE_BINARY_VERSION, the_gpu().device.arch.sm);
  set(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
      kStaticSharedBytes - std::min(kStaticSharedBytes, needs.static_shared_bytes));
  set(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, CU_SHAREDMEM_CARVEOUT_DEFAULT);
  for (const ptx::Variable& variable : code.variables) {
    if (variable.space == ptx::StateSpace::constant) {
      description.attributes[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] += static_cast<int>(variable.size_bytes);
    }
  }
  if (function->required_cluster.empty()) return description;
  const Dim3 cluster = filled(function->required_cluster);
  set(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET, 1);
  set(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, cluster.x);
  set(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, cluster.y);
  set(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, cluster.z);
  return description;
}

void check_shape(Kernel& kernel, const launch::Launch& launch, const LaunchAttributes& attributes) {
  try {
    launch::check_shape(launch.grid, launch.block);
  } catch (const BadInput&) {
    throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
  const Kernel::Description& described = kernel.described();
  const auto limit = [&](CUfunction_attribute attribute) {
    return static_cast<uint64_t>(described.attributes.at(attribute));
  };
  const uint64_t threads = launch.block.volume();
  require(threads <= described.function.max_threads.value_or(threads));
  require(described.function.required_block.empty() ||
          filled(described.function.required_block) == launch.block);
  require(threads <= limit(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  require(launch.dynamic_shared_bytes <= limit(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
  const auto cooperative = attributes.find(CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
  if (cooperative == attributes.end() || cooperative->second.cooperative == 0) return;
  const uint64_t resident = kernel.resident_blocks(threads, launch.dynamic_shared_bytes);
  require(launch.grid.volume() <= resident * the_gpu().sms, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

// They come one by one, or packed in a buffer.
std::vector<std::byte> pack(const Kernel::Description& kernel, void** arguments, void** extra) {
  std::vector<std::byte> packed(kernel.offsets.back());
  require(arguments == nullptr || extra == nullptr);
  if (arguments != nullptr) {
    for (size_t index = 0; index < kernel.function.parameters.size(); ++index) {
      require(arguments[index] != nullptr);
      std::memcpy(&packed[kernel.offsets[index]], arguments[index], kernel.parameter_bytes(index));
    }
    return packed;
  }
  const std::byte* buffer = nullptr;
  size_t size_bytes = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    require(extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER || extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<std::byte*>(extra[1]);
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size_bytes = at(static_cast<size_t*>(extra[1]));
  }
  require(buffer != nullptr || packed.empty());
  require(size_bytes <= packed.size() || packed.empty(), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  std::copy_n(buffer, std::min(size_bytes, packed.size()), packed.begin());
  return packed;
}

}  // namespace

Kernel::Description& CUfunc_st::described() {
  if (!description_) aside([&] { description_.emplace(describe(module, symbol)); });
  return description_.value();
}

uint32_t CUfunc_st::most_cluster_blocks() {
  return described().attributes[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] != 0 ? 16 : 8;
}

Dim3 CUfunc_st::cluster_of(const LaunchAttributes& attributes) {
  const auto size = [&](CUfunction_attribute axis) {
    return static_cast<uint32_t>(described().attributes.at(axis));
  };
  const Dim3 required{size(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
                      size(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                      size(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
  const bool is_required = required != Dim3{0, 0, 0};
  Dim3 cluster = is_required ? required : Dim3{};
  if (const auto given = attributes.find(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION); given != attributes.end()) {
    cluster = {given->second.clusterDim.x, given->second.clusterDim.y, given->second.clusterDim.z};
  }
  require((!is_required || cluster == required) && cluster.volume() != 0 &&
              cluster.volume() <= most_cluster_blocks(),
          CUDA_ERROR_INVALID_CLUSTER_SIZE);
  return cluster;
}

uint32_t CUfunc_st::resident_blocks(uint64_t threads, size_t dynamic_shared_bytes) {
  const auto value = [&](CUfunction_attribute attribute) {
    return static_cast<uint32_t>(described().attributes.at(attribute));
  };
  if (threads == 0 || threads > most_threads(value(CU_FUNC_ATTRIBUTE_NUM_REGS)) ||
      dynamic_shared_bytes > value(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) {
    return 0;
  }
  const timing::BlockNeeds needs{
      static_cast<uint32_t>(threads), value(CU_FUNC_ATTRIBUTE_NUM_REGS),
      static_cast<uint32_t>(value(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) + dynamic_shared_bytes)};
  return timing::occupancy(needs, the_gpu()).blocks;
}

namespace coalcheck::runtime {

LaunchAttributes attributes_of(const CUlaunchConfig& config) {
  require(config.attrs != nullptr || config.numAttrs == 0);
  LaunchAttributes attributes;
  for (const CUlaunchAttribute& each : std::span(config.attrs, config.numAttrs)) {
    constexpr unsigned kMoreThanExist = 32;
    require(static_cast<unsigned>(each.id) < kMoreThanExist);
    attributes[each.id] = each.value;
  }
  return attributes;
}

Operation kernel_operation(CUgraphNodeParams params, const LaunchAttributes& attributes) {
  struct Kept {
    std::shared_ptr<Module> module;
    launch::Launch launch;
    std::vector<void*> arguments;
  };
  auto& given = params.kernel;
  if (given.func == nullptr) given.func = reinterpret_cast<CUfunction>(given.kern);
  Kernel& kernel = checked(given.func);
  const Kernel::Description& described = kernel.described();
  const auto kept = std::make_shared<Kept>(Kept{kernel.module.shared_from_this(),
                                                {described.unit.code,
                                                 kernel.symbol,
                                                 {given.gridDimX, given.gridDimY, given.gridDimZ},
                                                 {given.blockDimX, given.blockDimY, given.blockDimZ},
                                                 given.sharedMemBytes}});
  launch::Launch& launch = kept->launch;
  check_shape(kernel, launch, attributes);
  const Dim3 cluster = launch.cluster = kernel.cluster_of(attributes);
  require(launch.grid.x % cluster.x == 0 && launch.grid.y % cluster.y == 0 && launch.grid.z % cluster.z == 0,
          CUDA_ERROR_INVALID_CLUSTER_SIZE);
  launch.parameters = pack(described, given.kernelParams, given.extra);
  for (size_t index = 0; index + 1 < described.offsets.size(); ++index) {
    kept->arguments.push_back(&launch.parameters[described.offsets[index]]);
  }
  given.kernelParams = kept->arguments.data();
  given.extra = nullptr;
  Operation operation = single_task(params, true, [kept](const Origin& origin) {
    execute(*kept->module, kept->launch, *origin.context, origin.nvtx_range);
  });
  operation.kept = kept;
  return operation;
}

}  // namespace coalcheck::runtime
