#include "runtime/buffer_names.h"

#include <fmt/ranges.h>

#include <cstring>
#include <map>
#include <regex>
#include <set>
#include <utility>

#include "launch/kernel/pointer_names.h"
#include "pipeline/source_facts.h"
#include "ptx/module.h"
#include "runtime/callers.h"
#include "support/symbols.h"

namespace coalcheck::runtime {
namespace {

using Names = std::vector<std::string>;

// By its mangled name. The runtime's header wraps some of its own functions in templates.
bool is_library_function(const std::string& symbol) {
  static const std::regex kLibraries(
      R"(^(_ZZ?N?K?(6thrust|3cub|6Kokkos|4cuda|9__gnu_cxx|S[at]|L?\d+cuda[A-Z])|_[^Z]|$))");
  return std::regex_search(symbol, kLibraries);
}

// By the function that allocated.
struct Numbers {
  uint64_t highest = 0;
  std::set<uint64_t> freed;
};

std::map<std::string, Numbers>& numbers() {
  static std::map<std::string, Numbers> by_function;
  return by_function;
}

// Those words of a kernel's parameters that have a name and may be pointers.
const launch::NamedWords& named_words(const launch::Launch& launch, const std::string& working_folder) {
  static std::map<std::pair<const ptx::Module*, std::string>, launch::NamedWords> known;
  const ptx::Module& module = *launch.code->module;
  const auto [entry, is_new] = known.try_emplace({&module, launch.symbol});
  if (is_new) {
    entry->second = launch::pointer_parameters(module, *module.find_function(launch.symbol), working_folder);
  }
  return entry->second;
}

}  // namespace

std::string name_next_allocation() {
  static std::map<const std::string*, std::string> names;  // By symbol. Empty in a library.
  std::string function = "allocation";
  for (const Caller& caller : callers()) {
    const std::string& symbol = function_at(caller);
    // The functions of Python's interpreter say nothing about the program.
    if (symbol.starts_with("ffi_call") ||
        (symbol.starts_with("Py") && symbol.find('_') != std::string::npos)) {
      break;
    }
    const auto [name, is_new] = names.try_emplace(&symbol);
    if (is_new && !is_library_function(symbol)) name->second = launch::bare_name(kernel_name(symbol));
    if (name->second.empty()) continue;
    function = name->second;
    break;
  }
  auto& [highest, freed] = numbers()[function];
  return fmt::format("{}#{}", function, freed.empty() ? ++highest : freed.extract(freed.begin()).value());
}

void free_name(const std::string& name) {
  const size_t mark = name.rfind('#');
  numbers()[name.substr(0, mark)].freed.insert(std::stoull(name.substr(mark + 1)));
}

BufferNames::BufferNames(simulate::Device& device, const launch::Launch& launch,
                         const std::string& working_folder)
    : described_{.code = launch.code, .symbol = launch.symbol} {
  // More parameters than this point into a pool, which none of their names describes.
  constexpr size_t kMostNames = 3;
  std::map<launch::Buffer*, std::pair<Names, uint32_t>> pointed_at;  // With the first parameter's offset.
  for (const auto& [name, offset] : named_words(launch, working_folder)) {
    uint64_t address = 0;
    std::memcpy(&address, &launch.parameters[offset], sizeof address);
    launch::Buffer* buffer = device.locate(address).buffer;
    if (buffer != nullptr) {
      pointed_at.try_emplace(buffer, Names{}, offset).first->second.first.push_back(name);
    }
  }
  for (const auto& [buffer, use] : pointed_at) {
    if (use.first.size() > kMostNames) continue;
    other_names_.emplace_back(buffer,
                              std::exchange(buffer->name, fmt::format("{}", fmt::join(use.first, "|"))));
    described_.buffer_arguments.push_back({use.second, static_cast<uint32_t>(described_.buffers.size())});
    described_.buffers.push_back({buffer->name});
  }
}

void BufferNames::swap() {
  for (auto& [buffer, name] : other_names_) buffer->name.swap(name);
}

checks::SourceFacts BufferNames::facts(const SourceFiles& files) const {
  return pipeline::source_facts(described_, files);
}

}  // namespace coalcheck::runtime
