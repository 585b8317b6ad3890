#include "launch/recorded/bind.h"

#include <fmt/ranges.h>

#include "launch/kernel/pointer_names.h"
#include "launch/recorded/relocate.h"
#include "launch/syntax/signature.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/symbols.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

using snapshot::Memory;
using snapshot::Snapshot;

std::vector<const ptx::Function*> namesakes(const ptx::Module& module, const Snapshot& snapshot) {
  const std::string name = kernel_name(snapshot.symbol);
  std::vector<const ptx::Function*> found;
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel && function.defined && kernel_name(function.name) == name) {
      found.push_back(&function);
    }
  }
  // Overloads may differ only in their qualifiers.
  std::ranges::stable_partition(
      found, [&](const auto* each) { return stable_symbol(each->name) == stable_symbol(snapshot.symbol); });
  return found;
}

std::vector<std::string> unqualified_types(const std::string& symbol) {
  return transformed(parameter_types(symbol), [](const SpelledType& type) {
    return replace_all(replace_all(type.name, " const", ""), " restrict", "") + (type.is_pointer ? "*" : "");
  });
}

const ptx::Function& find_kernel(const ptx::Module& module, const Snapshot& snapshot,
                                 const std::string& name) {
  const std::vector<const ptx::Function*> kernels = namesakes(module, snapshot);
  const std::string kernel = kernel_name(snapshot.symbol);
  if (kernels.empty()) {
    throw BadInput("'{}' is a launch of {}, and {} has no such kernel", name, kernel, module.name);
  }
  const auto sizes_of = [&](const ptx::Function& function) {
    return transformed(function.parameters, [&](uint32_t index) {
      return static_cast<uint32_t>(module.variables[index].size_bytes);
    });
  };
  for (const ptx::Function* each : kernels) {
    if (sizes_of(*each) == snapshot.argument_bytes &&
        module.parameter_offsets(*each).back() == snapshot.parameters.size() &&
        unqualified_types(each->name) == unqualified_types(snapshot.symbol)) {
      return *each;
    }
  }
  throw BadInput(
      "the parameters of {0} have changed since '{1}' was recorded. Record it again, or write a launch "
      "line.\n"
      "  then: {0}{2}, of {3} bytes\n  now:  {0}{4}, of {5} bytes",
      kernel, name, parameters_of(snapshot.symbol), snapshot.argument_bytes,
      parameters_of(kernels.front()->name), sizes_of(*kernels.front()));
}

Buffer buffer_of(const Memory& piece) {
  Buffer buffer{.name = piece.is_variable ? variable_name(piece.name) : printable(piece.name),
                .size_bytes = piece.size_bytes,
                .given = !piece.contents.view.empty(),
                .recorded_address = piece.address,
                .holds_pointers = piece.holds_pointers,
                .variable = piece.is_variable ? stable_symbol(piece.name) : ""};
  if (!buffer.given) return buffer;
  buffer.contents = [held = piece.contents](uint64_t offset, std::span<std::byte> bytes) {
    const auto part =
        std::as_bytes(std::span(held.view.substr(std::min(offset, held.view.size()), bytes.size())));
    std::fill(std::ranges::copy(part, bytes.begin()).out, bytes.end(), std::byte{});
  };
  return buffer;
}

// Whether the snapshot's variable is to replace the module's. An initializer with addresses stays, as those
// of functions can't be moved.
bool replaces_variable(const Buffer& buffer, const ptx::Module& module, const ptx::Function& kernel,
                       const std::string& name) {
  if (const ptx::Variable* variable = variable_of(buffer, module)) {
    return variable->pointers.empty() && (buffer.given || variable->initial.empty());
  }
  for (const uint32_t index : kernel.named_variables()) {
    const ptx::Variable& variable = module.variables[index];
    if (stable_symbol(variable.name) != buffer.variable || variable.size_bytes == buffer.size_bytes) continue;
    throw BadInput("'{}' had {} B when '{}' was recorded, and now has {} B. Record it again", buffer.name,
                   buffer.size_bytes.value_or(0), name, variable.size_bytes);
  }
  return false;
}

void name_buffers(Launch& launch, const ptx::Function& kernel) {
  // More parameters than this point into a pool, which none of their names describes.
  constexpr size_t kMostNames = 3;
  std::map<uint32_t, std::vector<std::string>> names;  // By buffer.
  for (const auto& [name, offset] : pointer_parameters(*launch.code->module, kernel, "")) {
    const auto argument =
        std::ranges::find(launch.buffer_arguments, offset, &BufferArgument::parameter_offset);
    if (argument != launch.buffer_arguments.end()) names[argument->buffer].push_back(name);
  }
  for (const auto& [index, own] : names) {
    std::string& name = launch.buffers[index].name;
    if (name.find('#') != std::string::npos && own.size() <= kMostNames) {
      name = fmt::to_string(fmt::join(own, "|"));
    }
  }
}

std::vector<Pointee> pointees_of(const Launch& launch, const ptx::Function& kernel) {
  const std::vector<uint32_t> offsets = launch.code->module->parameter_offsets(kernel);
  const std::vector<SpelledType> types = parameter_types(launch.symbol);
  std::vector<Pointee> pointees(launch.buffers.size());
  for (const BufferArgument& argument : launch.buffer_arguments) {
    const auto index =
        static_cast<size_t>(std::ranges::find(offsets, argument.parameter_offset) - offsets.begin());
    if (index >= types.size() || !types[index].is_pointer) continue;
    if (const auto& element = types[index].element) {
      pointees[argument.buffer] = {element->size_bytes, element->scalar};
    }
  }
  return pointees;
}

}  // namespace

bool has_namesake(const ptx::Module& module, const Snapshot& snapshot) {
  return !namesakes(module, snapshot).empty();
}

std::string instantiation(const Snapshot& snapshot, size_t number, bool with_parameters) {
  const std::string parameters = replace_all(parameters_of(snapshot.symbol), "(anonymous namespace)::", "");
  return fmt::format("#line 1 \"--recording\"\nauto* coalcheck_recorded_{} = {}({});\n", number,
                     with_parameters ? "static_cast<void (*)" + parameters + ">" : "&",
                     kernel_name(snapshot.symbol));
}

std::pair<Launch, std::vector<Pointee>> bind_snapshot(const std::shared_ptr<const Code>& code,
                                                      const Snapshot& snapshot, const std::string& name) {
  const ptx::Function& kernel = find_kernel(*code->module, snapshot, name);
  const std::span<const std::byte> parameters = std::as_bytes(std::span(snapshot.parameters));
  Launch launch{.code = code,
                .symbol = kernel.name,
                .grid = snapshot.grid,
                .block = snapshot.block,
                .dynamic_shared_bytes = snapshot.dynamic_shared_bytes,
                .parameters = {parameters.begin(), parameters.end()},
                .cluster = snapshot.cluster};
  // Buffers come in the order of the arguments, as they do for a launch line.
  std::map<size_t, uint32_t> buffers;  // By piece of memory.
  map_of(snapshot.memory).scan(snapshot.parameters, [&](size_t offset, uint64_t pointer, size_t index) {
    const auto [entry, is_new] = buffers.try_emplace(index, launch.buffers.size());
    if (is_new) launch.buffers.push_back(buffer_of(snapshot.memory[index]));
    launch.buffer_arguments.push_back({static_cast<uint32_t>(offset), entry->second,
                                       static_cast<int64_t>(pointer - snapshot.memory[index].address)});
  });
  for (size_t index = 0; index < snapshot.memory.size(); ++index) {
    if (buffers.contains(index)) continue;
    Buffer buffer = buffer_of(snapshot.memory[index]);
    if (buffer.variable.empty() || replaces_variable(buffer, *code->module, kernel, name)) {
      launch.buffers.push_back(std::move(buffer));
    }
  }
  name_buffers(launch, kernel);
  std::vector<Pointee> pointees = pointees_of(launch, kernel);
  return {std::move(launch), std::move(pointees)};
}

}  // namespace coalcheck::launch
