#include "launch/recorded/relocate.h"

#include "snapshot/address_map.h"
#include "support/lists.h"
#include "support/numbers.h"
#include "support/symbols.h"

namespace coalcheck::launch {

const ptx::Variable* variable_of(const Buffer& buffer, const ptx::Module& module) {
  if (buffer.variable.empty()) return nullptr;
  const auto found = std::ranges::find_if(module.variables, [&](const ptx::Variable& variable) {
    return variable.is_global_or_constant() && !variable.external &&
           variable.size_bytes == buffer.size_bytes && stable_symbol(variable.name) == buffer.variable;
  });
  return found != module.variables.end() ? &*found : nullptr;
}

std::vector<Contents> relocated_contents(const std::vector<Buffer>& buffers,
                                         std::vector<uint64_t> addresses) {
  std::vector<Contents> all = transformed(buffers, [](const Buffer& buffer) { return buffer.contents; });
  if (std::ranges::none_of(buffers, &Buffer::holds_pointers)) return all;
  const auto map = std::make_shared<snapshot::AddressMap>(buffers, [](const Buffer& buffer) {
    return std::pair(buffer.recorded_address, buffer.size_bytes.value_or(0));
  });
  const auto moves = std::make_shared<std::vector<uint64_t>>(std::move(addresses));
  for (size_t index = 0; index < buffers.size(); ++index) {
    (*moves)[index] -= buffers[index].recorded_address;
    if (!buffers[index].holds_pointers || !all[index]) continue;
    all[index] = [map, moves, recorded = all[index]](uint64_t offset, std::span<std::byte> bytes) {
      const uint64_t lead = offset % sizeof(uint64_t);
      std::string words(round_up(lead + bytes.size(), sizeof(uint64_t)), '\0');
      recorded(offset - lead, std::as_writable_bytes(std::span(words)));
      map->scan(words, [&](size_t at, uint64_t pointer, size_t target) {
        pointer += (*moves)[target];
        std::memcpy(&words[at], &pointer, sizeof pointer);
      });
      std::ranges::copy(std::as_bytes(std::span(words)).subspan(lead, bytes.size()), bytes.begin());
    };
  }
  return all;
}

}  // namespace coalcheck::launch
