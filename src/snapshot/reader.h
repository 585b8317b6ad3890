#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "support/error.h"

namespace coalcheck::snapshot {

// Reads the values of a snapshot or a recording in order. Throws BadInput, saying that `name` is damaged.
struct Reader {
  void require(bool holds, std::string_view flaw) const {
    if (!holds) throw BadInput("'{}' is damaged: {}", name, flaw);
  }
  void require_end() const { require(rest.empty(), "it goes on after its end"); }

  std::string_view take(uint64_t size_bytes) {
    require(size_bytes <= rest.size(), "it is cut short");
    rest.remove_prefix(size_bytes);
    return {rest.data() - size_bytes, size_bytes};
  }

  template <class T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  // The length of a list.
  uint32_t count(size_t most) {
    const auto number = read<uint32_t>();
    require(number <= most, "a list in it is too long");
    return number;
  }

  std::string_view rest;
  const std::string& name;
};

}  // namespace coalcheck::snapshot
