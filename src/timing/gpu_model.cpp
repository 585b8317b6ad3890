#include "timing/gpu_model.h"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <regex>

#include "support/embedded.h"
#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"
#include "types/names.h"

namespace coalcheck {
std::span<const EmbeddedFile> embedded_gpu_files();
}

namespace coalcheck::timing {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchemaVersion = 1;
constexpr uint64_t kMaxFileBytes = 1 << 20;
// Before this generation, caches and the scheduling of warps are too unlike the model's.
constexpr Arch kOldestModelled{70};

// How a GPU compares with the H100, by their published figures.
struct Ratios {
  double same = 1;
  double clock = 1;
  double cycle = 1;
  double chip = 1;  // SMs times the clock, which the speed of L2 follows roughly.
  double chip_cycle = 1;
  double dram = 1;
  double l2_size = 1;
  double floats = 1;
  double doubles = 1;
};

struct SpeedKey {
  const char* key;
  double Speeds::*field;
  double Ratios::*scaled_by;
  // Set for the speeds that 0.2.0 didn't measure. Where a file lacks one, it is scaled from the H100's as
  // this one is, or just copied if this is the speed itself.
  double Speeds::*like = nullptr;
};

constexpr auto kSpeedKeys = std::to_array<SpeedKey>({
    {"launch_ns", &Speeds::launch_ns, &Ratios::same},
    {"block_starts_per_ns", &Speeds::block_starts_per_ns, &Ratios::clock},
    {"block_turnaround_ns", &Speeds::block_turnaround_ns, &Ratios::cycle},
    {"dram_read_bytes_per_ns", &Speeds::dram_read_bytes_per_ns, &Ratios::dram},
    {"dram_write_bytes_per_ns", &Speeds::dram_write_bytes_per_ns, &Ratios::dram},
    {"dram_copy_bytes_per_ns", &Speeds::dram_copy_bytes_per_ns, &Ratios::dram},
    {"dram_scattered_reads_per_ns", &Speeds::dram_scattered_reads_per_ns, &Ratios::dram},
    {"dram_scattered_writes_per_ns", &Speeds::dram_scattered_writes_per_ns, &Ratios::dram},
    {"dram_latency_ns", &Speeds::dram_latency_ns, &Ratios::same},
    {"latency_growth", &Speeds::latency_growth, &Ratios::same},
    {"l2_kept_bytes", &Speeds::l2_kept_bytes, &Ratios::l2_size},
    {"l2_read_sectors_per_ns", &Speeds::l2_read_sectors_per_ns, &Ratios::chip},
    {"l2_read_requests_per_ns", &Speeds::l2_read_requests_per_ns, &Ratios::chip},
    {"l2_write_request_ns", &Speeds::l2_write_request_ns, &Ratios::chip_cycle},
    {"l2_write_sector_ns", &Speeds::l2_write_sector_ns, &Ratios::chip_cycle},
    {"l2_write_partial_sector_ns", &Speeds::l2_write_partial_sector_ns, &Ratios::chip_cycle},
    {"l2_latency_ns", &Speeds::l2_latency_ns, &Ratios::cycle},
    {"integer_atomic_ns", &Speeds::integer_atomic_ns, &Ratios::cycle},
    {"float_atomic_ns", &Speeds::float_atomic_ns, &Ratios::cycle},
    {"l1_wavefronts_per_ns", &Speeds::l1_wavefronts_per_ns, &Ratios::clock},
    {"l1_requests_per_ns", &Speeds::l1_requests_per_ns, &Ratios::clock},
    {"l1_lines_per_ns", &Speeds::l1_lines_per_ns, &Ratios::clock},
    {"l1_latency_ns", &Speeds::l1_latency_ns, &Ratios::cycle},
    {"constant_reads_per_ns", &Speeds::constant_reads_per_ns, &Ratios::clock},
    {"instructions_per_ns", &Speeds::instructions_per_ns, &Ratios::floats},
    {"integer_instructions_per_ns", &Speeds::integer_instructions_per_ns, &Ratios::clock},
    {"special_instructions_per_ns", &Speeds::special_instructions_per_ns, &Ratios::clock},
    {"double_instructions_per_ns", &Speeds::double_instructions_per_ns, &Ratios::doubles},
    {"instruction_latency_ns", &Speeds::instruction_latency_ns, &Ratios::cycle},
    {"read_latency_growth", &Speeds::read_latency_growth, &Ratios::same, &Speeds::latency_growth},
    {"dram_latency_spread_ns", &Speeds::dram_latency_spread_ns, &Ratios::same, &Speeds::dram_latency_ns},
    {"l2_common_sectors_per_ns", &Speeds::l2_common_sectors_per_ns, &Ratios::chip,
     &Speeds::l2_read_sectors_per_ns},
    {"l2_update_ns", &Speeds::l2_update_ns, &Ratios::chip_cycle, &Speeds::l2_write_partial_sector_ns},
    {"l2_exchange_ns", &Speeds::l2_exchange_ns, &Ratios::chip_cycle, &Speeds::l2_write_partial_sector_ns},
    {"atomic_window", &Speeds::atomic_window, &Ratios::same, &Speeds::atomic_window},
    {"matrix_products_per_ns", &Speeds::matrix_products_per_ns, &Ratios::floats,
     &Speeds::instructions_per_ns},
    {"group_matrix_products_per_ns", &Speeds::group_matrix_products_per_ns, &Ratios::floats,
     &Speeds::instructions_per_ns},
    {"double_matrix_products_per_ns", &Speeds::double_matrix_products_per_ns, &Ratios::doubles,
     &Speeds::double_instructions_per_ns},
    {"shared_swap_ns", &Speeds::shared_swap_ns, &Ratios::cycle, &Speeds::instruction_latency_ns},
    {"special_latency_ns", &Speeds::special_latency_ns, &Ratios::cycle, &Speeds::instruction_latency_ns},
    {"shared_latency_ns", &Speeds::shared_latency_ns, &Ratios::cycle, &Speeds::instruction_latency_ns},
    {"shared_swap_latency_ns", &Speeds::shared_swap_latency_ns, &Ratios::cycle,
     &Speeds::instruction_latency_ns},
    {"group_matrix_latency_ns", &Speeds::group_matrix_latency_ns, &Ratios::cycle,
     &Speeds::instruction_latency_ns},
    {"bulk_latency_ns", &Speeds::bulk_latency_ns, &Ratios::cycle, &Speeds::instruction_latency_ns},
    {"call_ns", &Speeds::call_ns, &Ratios::cycle, &Speeds::instruction_latency_ns},
    {"barrier_ns", &Speeds::barrier_ns, &Ratios::cycle, &Speeds::instruction_latency_ns},
});

constexpr auto kSizeKeys = std::to_array<std::pair<const char*, uint32_t GpuModel::*>>({
    {"sms", &GpuModel::sms},
    {"warps_per_sm", &GpuModel::warps_per_sm},
    {"blocks_per_sm", &GpuModel::blocks_per_sm},
    {"registers_per_sm", &GpuModel::registers_per_sm},
    {"shared_bytes_per_sm", &GpuModel::shared_bytes_per_sm},
    {"l2_bytes", &GpuModel::l2_bytes},
});
constexpr auto kOptionalSizeKeys = std::to_array<std::pair<const char*, uint32_t GpuModel::*>>({
    {"memory_gib", &GpuModel::memory_gib},
    {"memory_bus_bits", &GpuModel::memory_bus_bits},
});

// A description's "published".
struct Published {
  double clock_ghz = 0;
  double dram_gb_per_second = 0;
  double float_lanes_per_sm = 0;
  double double_lanes_per_sm = 0;
};

// NVIDIA's figures for the H100 SXM.
constexpr Published kH100{1.98, 3350, 128, 64};

double number_at(const Json& object, const char* key, double least = 1e-6) {
  constexpr double kMost = 4e9;
  const Json& value = object.at(key);
  if (!value.is_number() || value < least || value > kMost) {
    throw BadInput("\"{}\" must be a number from {} to {}", key, least, kMost);
  }
  return value;
}

Speeds scaled_from_h100(const GpuModel& gpu, const Published& published) {
  const GpuModel h100 = load_gpu("h100");
  const double clock = published.clock_ghz / kH100.clock_ghz;
  const double chip = clock * gpu.sms / h100.sms;
  const Ratios ratios{.clock = clock,
                      .cycle = 1 / clock,
                      .chip = chip,
                      .chip_cycle = 1 / chip,
                      .dram = published.dram_gb_per_second / kH100.dram_gb_per_second,
                      .l2_size = static_cast<double>(gpu.l2_bytes) / h100.l2_bytes,
                      .floats = clock * published.float_lanes_per_sm / kH100.float_lanes_per_sm,
                      .doubles = clock * published.double_lanes_per_sm / kH100.double_lanes_per_sm};
  Speeds speeds;
  for (const auto& [key, field, scaled_by, like] : kSpeedKeys) {
    speeds.*field = h100.speeds.*field * ratios.*scaled_by;
  }
  return speeds;
}

GpuModel read_description(const Json& json) {
  if (json.at("schema_version") != kSchemaVersion) throw BadInput("a newer coalcheck wrote it");
  GpuModel gpu{.name = json.at("name"),
               .device = {json.at("device"), parse_arch(json.at("arch").get<std::string>())},
               .calibrated = json.contains("measured")};
  for (const auto& [key, field] : kSizeKeys) gpu.*field = static_cast<uint32_t>(number_at(json, key, 1));
  for (const auto& [key, field] : kOptionalSizeKeys) {
    if (json.contains(key)) gpu.*field = static_cast<uint32_t>(number_at(json, key, 1));
  }
  if (!gpu.calibrated) {
    const auto figure = [&](const char* key) { return number_at(json.at("published"), key); };
    gpu.speeds = scaled_from_h100(gpu, {figure("clock_ghz"), figure("dram_gb_per_second"),
                                        figure("float_lanes_per_sm"), figure("double_lanes_per_sm")});
    return gpu;
  }
  const Json& measured = json.at("measured");
  gpu.knows_tensor_cores = measured.contains("matrix_products_per_ns");
  for (const auto& [key, field, scaled_by, like] : kSpeedKeys) {
    if (like == nullptr || measured.contains(key)) {
      gpu.speeds.*field = number_at(measured, key);
    } else {
      static const Speeds kKnown = load_gpu("h100").speeds;
      gpu.speeds.*field = kKnown.*field * (like == field ? 1 : gpu.speeds.*like / kKnown.*like);
    }
  }
  return gpu;
}

GpuModel parse(std::string_view text, std::string_view file) {
  try {
    return read_description(Json::parse(text));
  } catch (const std::exception& error) {
    // The library starts its messages with their number, in brackets.
    const std::string_view reason = error.what();
    throw BadInput("'{}' is not a GPU's description, as `coalcheck calibrate` writes one: {}", file,
                   reason.substr(reason.starts_with('[') ? reason.find(' ') + 1 : 0));
  }
}

// In lower case, without spaces and hyphens: "rtx4090" for "RTX 4090".
std::string plain_name(std::string_view name) {
  std::string plain;
  for (const unsigned char letter : name) {
    if (letter != ' ' && letter != '-') plain += static_cast<char>(std::tolower(letter));
  }
  return plain;
}

// "h100" for "NVIDIA H100 80GB HBM3", and "rtx4090" for "NVIDIA GeForce RTX 4090".
std::string short_name(const std::string& device_name) {
  std::smatch model;
  std::regex_search(device_name, model, std::regex("(RTX )?[A-Za-z]*[0-9]+[A-Za-z]*"));
  return model.empty() ? device_name : plain_name(model.str());
}

GpuModel usual_gpu(Arch arch) {
  if (arch.sm >= 120) return load_gpu("rtx5090");
  if (arch.sm >= 100) return load_gpu("b200");
  if (arch.sm >= 90) return load_gpu("h100");
  if (arch.sm >= 89) return load_gpu("rtx4090");
  if (arch.sm >= 86) return load_gpu("rtx3090");
  return load_gpu(arch.sm >= 80 ? "a100" : "t4");
}

// Unset unless the driver has told every size.
std::optional<Published> figures_of(const GpuIdentity& device) {
  const GpuSizes& sizes = device.sizes;
  if (std::min({sizes.sms, sizes.threads_per_sm, sizes.blocks_per_sm, sizes.registers_per_sm,
                sizes.shared_bytes_per_sm, sizes.l2_bytes, sizes.clock_khz, sizes.memory_clock_khz,
                sizes.bus_bits, sizes.floats_per_double}) == 0) {
    return std::nullopt;
  }
  const double float_lanes = device.arch <= Arch{80} ? 64 : 128;
  return Published{sizes.clock_khz / 1e6, sizes.peak_bytes_per_second() / 1e9, float_lanes,
                   float_lanes / sizes.floats_per_double};
}

}  // namespace

GpuModel load_gpu(const std::string& name_or_path) {
  const std::string wanted = plain_name(name_or_path);
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_gpu_files()) {
    if (names.emplace_back(file.name.substr(0, file.name.find('.'))) == wanted) {
      return parse(file.content, file.name);
    }
  }
  std::error_code ignored;
  if (name_or_path.find_first_of("./") == std::string::npos &&
      !std::filesystem::exists(name_or_path, ignored)) {
    throw BadInput("--gpu takes one of {}, or a file from `coalcheck calibrate`, not '{}'",
                   fmt::join(names, ", "), name_or_path);
  }
  return parse(read_text(name_or_path, kMaxFileBytes), name_or_path);
}

std::optional<GpuModel> closest_gpu(const GpuIdentity& device) {
  if (device.arch < kOldestModelled) return std::nullopt;
  for (const EmbeddedFile& file : embedded_gpu_files()) {
    if (device.name.empty()) break;
    if (GpuModel gpu = parse(file.content, file.name); gpu.device == device) return gpu;
  }
  const std::optional<Published> figures = figures_of(device);
  if (!figures) return usual_gpu(device.arch);
  GpuModel gpu = sized_as(device);
  gpu.speeds = scaled_from_h100(gpu, *figures);
  return gpu;
}

GpuModel sized_as(const GpuIdentity& device) {
  const GpuSizes& sizes = device.sizes;
  return {.name = short_name(device.name),
          .device = device,
          .sms = sizes.sms,
          .warps_per_sm = sizes.threads_per_sm / kWarpSize,
          .blocks_per_sm = sizes.blocks_per_sm,
          .registers_per_sm = sizes.registers_per_sm,
          .shared_bytes_per_sm = sizes.shared_bytes_per_sm,
          .l2_bytes = sizes.l2_bytes};
}

std::string hash_of(const GpuModel& gpu) {
  Hash hash;
  for (const auto& [key, field] : kSizeKeys) hash.add(gpu.*field);
  for (const SpeedKey& speed : kSpeedKeys) hash.add(std::bit_cast<uint64_t>(gpu.speeds.*speed.field));
  return fmt::format("{:016x}", hash.value);
}

std::string to_json(const GpuModel& gpu) {
  Json json = {{"schema_version", kSchemaVersion},
               {"name", gpu.name},
               {"device", gpu.device.name},
               {"arch", to_string(gpu.device.arch)}};
  for (const auto& [key, field] : kSizeKeys) json[key] = gpu.*field;
  for (const auto& [key, field] : kOptionalSizeKeys) {
    if (gpu.*field != 0) json[key] = gpu.*field;
  }
  for (const SpeedKey& speed : kSpeedKeys) {
    json["measured"][speed.key] = std::stod(fmt::format("{:.4g}", gpu.speeds.*speed.field));
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace coalcheck::timing
