#include "launch/kernel/pointer_names.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "launch/compile/user_files.h"
#include "launch/kernel/declarations.h"
#include "launch/syntax/signature.h"
#include "support/error.h"
#include "support/files.h"
#include "support/lists.h"
#include "support/numbers.h"
#include "support/symbols.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

// The text of the file in which the kernel is defined.
std::string source_of(const ptx::Module& module, const ptx::Function& kernel,
                      const std::filesystem::path& folder) {
  const auto placed =
      std::ranges::find_if(kernel.body, [](const auto& each) { return each.location.has_value(); });
  if (placed == kernel.body.end()) return {};
  ptx::Location outermost = module.locations[*placed->location];
  while (outermost.inlined_at) outermost = module.locations[*outermost.inlined_at];
  const auto path = module.files.find(outermost.file);
  std::error_code unknown;
  if (path == module.files.end() || !std::filesystem::is_regular_file(folder / path->second, unknown)) {
    return {};
  }
  try {
    return read_text(folder / path->second, kMaxSourceBytes);
  } catch (const BadInput&) {
    return {};
  }
}

// Valid until the next call. A file may have a thousand kernels, so the last one's are kept.
const Declarations& declarations_beside(const ptx::Module& module, const ptx::Function& kernel,
                                        const std::filesystem::path& folder) {
  thread_local std::pair<std::string, Declarations> last;
  if (std::string source = source_of(module, kernel, folder); source != last.first) {
    last.first = std::move(source);
    last.second = {};
    try {
      last.second.read(last.first);
    } catch (const BadInput&) {
      last.second = {};
    }
  }
  return last.second;
}

// What `words_of` gives for the kernel's parameters, if all declarations that may be the kernel's agree.
NamedWords agreed(const Declarations& file, const ptx::Function& kernel,
                  const std::function<NamedWords(const std::vector<Declared>&)>& words_of) {
  const std::string wanted = bare_name(kernel_name(kernel.name));
  std::vector<NamedWords> candidates;
  for (const DeclaredKernel& declared : file.kernels) {
    if (bare_name(declared.name) != wanted || declared.parameters.size() != kernel.parameters.size()) {
      continue;
    }
    if (const NamedWords words = words_of(declared.parameters); !words.empty()) add_if_new(candidates, words);
  }
  return candidates.size() == 1 ? candidates.front() : NamedWords{};
}

struct Layout {
  NamedWords pointers;
  uint32_t size_bytes = 0;
};

// Of the struct that a type is or points to. Empty unless all its fields are numbers, vectors and pointers.
Layout layout_of(const Declarations& file, const std::string& type) {
  const auto fields = file.fields.find(bare_name(std::string(trim(SpelledType(type).name))));
  if (fields == file.fields.end()) return {};
  Layout layout;
  for (const Declared& field : fields->second) {
    const SpelledType spelled(field.type);
    if (field.type.ends_with("[]") || (!spelled.is_pointer && !spelled.element)) return {};
    const uint32_t field_bytes = spelled.is_pointer ? sizeof(uint64_t) : spelled.element->size_bytes;
    const uint32_t start = round_up(layout.size_bytes, 1U << std::countr_zero(field_bytes));
    if (spelled.is_pointer) layout.pointers.emplace_back(field.name, start);
    layout.size_bytes = start + field_bytes;
  }
  layout.size_bytes = round_up(layout.size_bytes, sizeof(uint64_t));
  return layout;
}

}  // namespace

NamedWords pointer_parameters(const ptx::Module& module, const ptx::Function& kernel,
                              const std::filesystem::path& folder) {
  const Declarations& file = declarations_beside(module, kernel, folder);
  const std::vector<uint32_t> offsets = module.parameter_offsets(kernel);
  return agreed(file, kernel, [&](const std::vector<Declared>& parameters) {
    NamedWords words;
    for (size_t index = 0; index < parameters.size(); ++index) {
      const std::string& name = parameters[index].name;
      const ptx::Variable& variable = module.variables[kernel.parameters[index]];
      if (name.empty()) continue;
      if (variable.type.bytes() == sizeof(uint64_t)) {
        words.emplace_back(name, offsets[index]);
      } else if (const Layout layout = layout_of(file, parameters[index].type);
                 layout.size_bytes == variable.size_bytes) {
        for (const auto& [field, offset] : layout.pointers) {
          words.emplace_back(name + "." + field, offsets[index] + offset);
        }
      }
    }
    return words;
  });
}

NamedWords pointers_behind(const ptx::Module& module, const ptx::Function& kernel,
                           uint32_t parameter_offset) {
  const std::vector<uint32_t> offsets = module.parameter_offsets(kernel);
  const auto index = static_cast<size_t>(std::ranges::find(offsets, parameter_offset) - offsets.begin());
  if (index >= kernel.parameters.size()) return {};
  const Declarations& file = declarations_beside(module, kernel, "");
  return agreed(file, kernel, [&](const std::vector<Declared>& parameters) {
    const std::string& type = parameters[index].type;
    return std::ranges::count(type, '*') == 1 ? layout_of(file, type).pointers : NamedWords{};
  });
}

std::string bare_name(std::string name) {
  name.resize(std::min(name.find('<'), name.size()));
  return name.substr(name.find_last_of(": *&") + 1);
}

}  // namespace coalcheck::launch
