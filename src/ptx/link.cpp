#include "ptx/link.h"

#include <algorithm>
#include <numeric>

namespace coalcheck::ptx {
namespace {

// New indices, by the old ones.
struct Renumbering {
  std::vector<uint32_t> variables;
  std::vector<uint32_t> functions;

  void apply(Operand& operand) const {
    if (operand.kind == Operand::Kind::variable) operand.index = variables[operand.index];
    if (operand.kind == Operand::Kind::function) operand.index = functions[operand.index];
    for (Operand& part : operand.parts) apply(part);
  }

  void apply(Module& module) const {
    for (Variable& variable : module.variables) {
      for (Variable::Pointer& pointer : variable.pointers) apply(pointer.target);
    }
    for (Function& function : module.functions) {
      for (std::vector<uint32_t>* list : {&function.parameters, &function.results, &function.locals}) {
        for (uint32_t& index : *list) index = variables[index];
      }
      for (Instruction& instruction : function.body) {
        for (Operand& operand : instruction.operands) apply(operand);
      }
    }
  }
};

std::vector<uint32_t> counting_from(size_t first, size_t count) {
  std::vector<uint32_t> indices(count);
  std::iota(indices.begin(), indices.end(), static_cast<uint32_t>(first));
  return indices;
}

void append(Module& linked, Module unit) {
  Renumbering{counting_from(linked.variables.size(), unit.variables.size()),
              counting_from(linked.functions.size(), unit.functions.size())}
      .apply(unit);
  std::map<uint32_t, uint32_t> files;
  for (auto& [index, path] : unit.files) {
    files[index] = static_cast<uint32_t>(linked.files.size() + 1);
    linked.files[files[index]] = std::move(path);
  }
  const auto first_location = static_cast<uint32_t>(linked.locations.size());
  for (Location& location : unit.locations) {
    location.file = files[location.file];
    if (location.inlined_at) *location.inlined_at += first_location;
    linked.locations.push_back(location);
  }
  for (Function& function : unit.functions) {
    for (Instruction& instruction : function.body) {
      if (instruction.location) *instruction.location += first_location;
    }
  }
  std::ranges::move(unit.variables, std::back_inserter(linked.variables));
  std::ranges::move(unit.functions, std::back_inserter(linked.functions));
}

// A symbol that resolves to another's definition loses its name, so that no look-up finds it instead.
template <class Symbol>
std::vector<uint32_t> resolve(std::vector<Symbol>& symbols, bool (*is_defined)(const Symbol&)) {
  std::map<std::string, uint32_t> definitions;
  for (uint32_t index = 0; index < symbols.size(); ++index) {
    if (symbols[index].visible && is_defined(symbols[index])) definitions.emplace(symbols[index].name, index);
  }
  std::vector<uint32_t> indices = counting_from(0, symbols.size());
  for (uint32_t& index : indices) {
    Symbol& symbol = symbols[index];
    const auto found = symbol.visible ? definitions.find(symbol.name) : definitions.end();
    if (found == definitions.end() || found->second == index) continue;
    symbol.name.clear();
    index = found->second;
  }
  return indices;
}

}  // namespace

Module link(std::vector<Module> units) {
  Module linked{.name = units.at(0).name};
  for (Module& unit : units) append(linked, std::move(unit));
  Renumbering{
      resolve<Variable>(linked.variables, [](const Variable& variable) { return !variable.external; }),
      resolve<Function>(linked.functions, [](const Function& function) { return function.defined; })}
      .apply(linked);
  return linked;
}

}  // namespace coalcheck::ptx
