#include "runtime/read_backs.h"

#include <fstream>
#include <iterator>

#include "support/files.h"

namespace coalcheck::runtime {
namespace {

using Home = launch::Buffer::Home;

std::vector<uint64_t> addresses_in(const std::filesystem::path& file) {
  std::ifstream stream(file);
  return {std::istream_iterator<uint64_t>(stream), {}};
}

}  // namespace

ReadBacks::ReadBacks(std::filesystem::path file, simulate::Device& device)
    : watch(addresses_in(file)), file_(std::move(file)), device_(device) {}

bool ReadBacks::has_room(uint64_t size_bytes) {
  return (kept_bytes_ += size_bytes) <= compare::kMaxOutputBytes;
}

void ReadBacks::launched() {
  for (const uint64_t start : watch.last_written()) {
    const launch::Buffer& buffer = *device_.locate(start).buffer;
    if (buffer.home == Home::device) continue;
    const std::span bytes(buffer.storage.get(), buffer.size_bytes.value());
    if (host_visible_.contains(start) || has_room(bytes.size())) {
      host_visible_[start] = watch.output_of(start, bytes, buffer.name);
    }
  }
}

void ReadBacks::copied(uint64_t to, uint64_t from, std::span<const std::byte> bytes) {
  const auto source = device_.locate(from);
  const auto target = device_.locate(to);
  if (source.buffer == nullptr || source.buffer->home == Home::pinned_host) return;
  const uint64_t address = source.start + source.offset_bytes;
  if (target.buffer != nullptr && target.buffer->home == Home::device) {
    watch.copied(target.start + target.offset_bytes, address, bytes.size());
  } else if (has_room(bytes.size())) {
    outputs_.push_back(watch.output_of(address, bytes, source.buffer->name));
  }
}

void ReadBacks::freeing(uint64_t address) {
  if (auto last = host_visible_.extract(address)) outputs_.push_back(std::move(last.mapped()));
  watch.forget(address);
}

void ReadBacks::save() {
  while (!host_visible_.empty()) freeing(host_visible_.begin()->first);
  compare::Observed observed = watch.observed();
  observed.outputs = std::move(outputs_);
  observed.truncated = kept_bytes_ > compare::kMaxOutputBytes;
  write_file(file_, compare::encode(observed));
}

}  // namespace coalcheck::runtime
