#include "launch/kernel/variable_data.h"

#include <fmt/ranges.h>

#include "support/error.h"
#include "support/symbols.h"

namespace coalcheck::launch {
namespace {

constexpr uint64_t kMaxVariableDataBytes = 16 << 20;

bool is_fillable(const ptx::Variable& variable) {
  return variable.is_global_or_constant() && !variable.external && !variable.is_compilers_own();
}

std::string declaration(const ptx::Variable& variable, const Data& data) {
  Buffer buffer{variable_name(variable.name)};
  // PTX declares arrays as bytes, so only a scalar's type is known.
  const bool typed = variable.type.kind != ptx::Type::Kind::bits;
  data.fill(buffer, typed ? Pointee{variable.type.bytes(), variable.type} : Pointee{}, variable.size_bytes);
  const uint64_t size_bytes = buffer.contents ? buffer.size_bytes.value_or(variable.size_bytes) : 1;
  if (size_bytes > std::min(variable.size_bytes, kMaxVariableDataBytes)) {
    throw BadInput("'{}' can take {} B of data, not {} B", buffer.name,
                   std::min(variable.size_bytes, kMaxVariableDataBytes), size_bytes);
  }
  std::vector<uint8_t> bytes(size_bytes);
  if (buffer.contents) buffer.contents(0, std::as_writable_bytes(std::span(bytes)));
  return fmt::format("{} .align {} .b8 {}[{}] = {{{}}}",
                     variable.space == ptx::StateSpace::global ? ".global" : ".const",
                     variable.alignment_bytes, variable.name, variable.size_bytes, fmt::join(bytes, ","));
}

}  // namespace

std::vector<std::string> fillable_variables(const ptx::Module& module) {
  std::vector<std::string> names;
  for (const ptx::Variable& variable : module.variables) {
    if (is_fillable(variable)) names.push_back(variable_name(variable.name));
  }
  return names;
}

std::set<std::string> filled_variables(const ptx::Module& module, const DataByName& data) {
  std::set<std::string> names;
  for (const ptx::Variable& variable : module.variables) {
    if (is_fillable(variable) && data.contains(variable_name(variable.name))) names.insert(variable.name);
  }
  return names;
}

std::string with_variable_data(std::string ptx, const ptx::Module& module, const DataByName& data) {
  for (size_t index = module.variables.size(); index-- > 0;) {  // Backwards, so that offsets stay valid.
    const ptx::Variable& variable = module.variables[index];
    const auto given = is_fillable(variable) ? data.find(variable_name(variable.name)) : data.end();
    if (given == data.end()) continue;
    ptx.replace(variable.text.begin, variable.text.end - variable.text.begin,
                declaration(variable, given->second));
  }
  return ptx;
}

}  // namespace coalcheck::launch
