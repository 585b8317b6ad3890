#include "launch/kernel/example_line.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

#include "launch/syntax/bind.h"
#include "launch/syntax/signature.h"
#include "support/lists.h"
#include "support/symbols.h"

namespace coalcheck::launch {
namespace {

struct Style {
  size_t block = 0;          // In kBlocks.
  bool leaves_room = false;  // Before each buffer.
  int number = 1024;
  int template_number = 32;
  const char* template_type = "float";
  bool fills_structs = true;
};

// For a kernel that reads threadIdx in one, two and three dimensions. The smaller ones are for kernels whose
// shared memory was sized for such a block.
constexpr std::array<std::array<Dim3, 4>, 3> kBlocks = {{{{{256}, {128}, {64}, {32}}},
                                                         {{{32, 8}, {16, 16}, {8, 8}, {4, 4}}},
                                                         {{{32, 4, 2}, {8, 8, 4}, {4, 4, 4}, {2, 2, 2}}}}};
constexpr std::array<Dim3, 3> kGrids = {{{4}, {4, 4}, {4, 4, 2}}};

constexpr std::array<Style, 10> kStyles = {{{0},
                                            {0, true},
                                            {1},
                                            {2, false, 1024, 8},
                                            {3, false, 1024, 4, "int"},
                                            {1, true},
                                            {0, false, 32},
                                            {0, true, 32},
                                            {3, true, 32, 8},
                                            {3, true, 1, 1, "int", false}}};
constexpr int kMaxStructDepth = 3;

class Writer {
 public:
  Writer(const Style& style, const Declarations* declarations,
         const std::vector<Declared>& template_parameters)
      : style_(style), declarations_(declarations), template_parameters_(template_parameters) {}

  std::string line(const std::string& kernel, const std::string& configuration,
                   const std::vector<Declared>& parameters) const {
    return fmt::format("{}<<<{}>>>({})", kernel, configuration, arguments(parameters, "", 0));
  }

 private:
  std::string arguments(const std::vector<Declared>& list, const std::string& prefix, int depth) const {
    std::vector<std::string> all;
    all.reserve(list.size());
    for (const Declared& declared : list) {
      const std::string name = declared.name.empty() ? fmt::format("arg{}", all.size()) : declared.name;
      const bool is_texture = declared.type.ends_with("cudaTextureObject_t");
      if (is_texture || SpelledType(declared.type).is_pointer) {
        all.push_back(is_texture ? fmt::format("texture<float>({}{})", prefix, name) : buffer(prefix + name));
      } else {
        const std::string comment = declared.name.empty() ? "" : fmt::format("/*{}*/ ", name);
        all.push_back(comment + value(declared.type, prefix + name + '_', depth));
      }
    }
    return fmt::format("{}", fmt::join(all, ", "));
  }

  std::string buffer(const std::string& name) const {
    if (!style_.leaves_room) return name;
    return declarations_ != nullptr ? name + " + 4096" : fmt::format("(char*){} + 65536", name);
  }

  std::string value(const std::string& type, const std::string& prefix, int depth) const {
    if (type.ends_with("[]")) return "{}";
    const auto element = SpelledType(type).element;
    if (element && element->size_bytes == element->scalar.bytes()) {
      return element->scalar.is_float() ? "1.0f"
                                        : std::to_string(element->size_bytes == 1 ? 1 : style_.number);
    }
    const Tokens words(type.substr(0, type.find('<')), "");
    const std::string& name = words[words.size() - 1].text;
    const bool is_open_type =
        !name.empty() && std::ranges::count(template_parameters_, name, &Declared::name) != 0;
    if (!style_.fills_structs || declarations_ == nullptr || depth == kMaxStructDepth) return "{}";
    if (is_open_type) return "1";
    const auto fields = declarations_->fields.find(name);
    return '{' + (fields != declarations_->fields.end() ? arguments(fields->second, prefix, depth + 1) : "") +
           '}';
  }

  const Style& style_;
  const Declarations* declarations_;
  const std::vector<Declared>& template_parameters_;
};

// Zero if the kernel reads only the x of this special register, one if it reads y, and two for z.
size_t last_axis_read(const ptx::Function& kernel, const std::string& name) {
  size_t last = 0;
  for (const ptx::Instruction& instruction : kernel.body) {
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.name == name + ".y") last = std::max<size_t>(last, 1);
      if (operand.name == name + ".z") return 2;
    }
  }
  return last;
}

std::string spelled(Dim3 size) {
  if (size.z != 1) return fmt::format("dim3({}, {}, {})", size.x, size.y, size.z);
  return size.y != 1 ? fmt::format("dim3({}, {})", size.x, size.y) : std::to_string(size.x);
}

// What stands between <<< and >>>.
std::string configuration_of(const ptx::Module& module, const ptx::Function& kernel, const Style& style) {
  Dim3 block = kBlocks.at(last_axis_read(kernel, "%tid")).at(style.block);
  if (kernel.max_threads && *kernel.max_threads < block.volume()) {
    block = {static_cast<uint32_t>(*kernel.max_threads)};
  }
  if (std::vector<uint32_t> required = kernel.required_block; !required.empty()) {
    required.resize(3, 1);
    block = {required[0], required[1], required[2]};
  }
  const bool has_dynamic_shared = std::ranges::any_of(kernel.named_variables(), [&](uint32_t index) {
    return module.variables[index].space == ptx::StateSpace::shared &&
           module.variables[index].size_bytes == 0;
  });
  return fmt::format("{}, {}{}", spelled(kGrids.at(last_axis_read(kernel, "%ctaid"))), spelled(block),
                     has_dynamic_shared ? ", /*shared bytes*/ 32768" : "");
}

// As far as the PTX tells them: a struct's type is empty. Without a mangled name, a 64-bit integer is taken
// for a pointer, unless the compiler marked others as pointers.
std::vector<Declared> parameters_of(const ptx::Module& module, const ptx::Function& kernel) {
  const std::vector<SpelledType> types = parameter_types(kernel.name);
  const bool marks_pointers = std::ranges::any_of(
      kernel.parameters, [&](uint32_t index) { return module.variables[index].is_pointer; });
  std::vector<Declared> parameters(required_arguments(module, kernel));
  for (size_t n = 0; n < parameters.size(); ++n) {
    const ptx::Variable& variable = module.variables[kernel.parameters[n]];
    const bool is_class = n < types.size() && !types[n].is_pointer && !types[n].element;
    if (is_class || variable.size_bytes != variable.type.bytes()) continue;
    const bool is_pointer = n < types.size() ? types[n].is_pointer
                            : marks_pointers ? variable.is_pointer
                                             : variable.size_bytes == 8 && !variable.type.is_float();
    parameters[n].type = is_pointer                 ? "void*"
                         : variable.type.is_float() ? "float"
                         : variable.size_bytes == 1 ? "char"
                                                    : "int";
  }
  return parameters;
}

size_t overloads_of(const ptx::Module& module, const ptx::Function& kernel) {
  const std::string name = kernel_name(kernel.name);
  return std::ranges::count_if(module.functions, [&](const ptx::Function& other) {
    return other.is_kernel && other.parameters.size() == kernel.parameters.size() &&
           kernel_name(other.name) == name;
  });
}

// A bare name converts to any pointer, so overloads with equally many parameters need casts.
void add_casts(const ptx::Function& kernel, std::vector<Declared>& parameters) {
  const std::vector<SpelledType> types = parameter_types(kernel.name);
  for (size_t n = 0; n < std::min(types.size(), parameters.size()); ++n) {
    if (!types[n].is_pointer || !types[n].element) continue;
    parameters[n].name = fmt::format("({}*){}", types[n].element->spelling, parameters[n].name);
  }
}

// The demangler writes a function as `&(f(float*))`.
std::string name_in_source(const std::string& symbol) {
  static const std::regex kFunction(R"(&\(((?:\w+::)*\w+)\([^()]*\)\))");
  return std::regex_replace(kernel_name(symbol), kFunction, "&$1");
}

}  // namespace

std::vector<std::string> example_lines(const ptx::Module& module, const ptx::Function& kernel,
                                       const Declarations* declarations) {
  std::vector<Declared> parameters = parameters_of(module, kernel);
  const bool is_overloaded = overloads_of(module, kernel) > 1;
  std::string name = is_overloaded ? kernel.name : kernel_name(kernel.name);
  if (declarations != nullptr) {
    name = name_in_source(kernel.name);
    const auto source = std::ranges::find_if(declarations->kernels, [&](const DeclaredKernel& other) {
      return other.name == name.substr(0, name.find('<')) && other.parameters.size() == parameters.size();
    });
    for (size_t n = 0; n < parameters.size(); ++n) {
      const Declared declared = source != declarations->kernels.end() ? source->parameters[n]
                                                                      : Declared{"", fmt::format("arg{}", n)};
      parameters[n].name = declared.name;
      if (parameters[n].type.empty() || declared.type.ends_with("cudaTextureObject_t")) {
        parameters[n].type = declared.type;
      }
    }
    if (is_overloaded) add_casts(kernel, parameters);
  }
  // People name a function without its &, but a variable needs it.
  static const std::regex kAddress(R"(&(?=\w))");
  std::vector<std::string> lines;
  for (const Style& style : kStyles) {
    for (const std::string& spelling :
         {declarations != nullptr ? std::regex_replace(name, kAddress, "") : name, name}) {
      add_if_new(lines, Writer(style, declarations, {})
                            .line(spelling, configuration_of(module, kernel, style), parameters));
    }
  }
  return lines;
}

std::vector<std::string> example_lines(const DeclaredKernel& kernel, const Declarations& declarations) {
  std::vector<std::string> lines;
  for (const Style& style : kStyles) {
    std::vector<std::string> arguments;
    arguments.reserve(kernel.template_parameters.size());
    for (const Declared& parameter : kernel.template_parameters) {
      if (parameter.has_default) break;
      const bool is_type = parameter.type == "class" || parameter.type == "typename";
      arguments.push_back(is_type                    ? style.template_type
                          : parameter.type == "bool" ? "true"
                                                     : std::to_string(style.template_number));
    }
    // Whether it has dynamic shared memory shows only once it fails without.
    const std::string configuration = fmt::format("4, {}{}", kBlocks[0].at(style.block).x,
                                                  style.number < 1024 ? ", /*shared bytes*/ 32768" : "");
    add_if_new(lines, Writer(style, &declarations, kernel.template_parameters)
                          .line(fmt::format("{}<{}>", kernel.name, fmt::join(arguments, ", ")), configuration,
                                kernel.parameters));
  }
  return lines;
}

}  // namespace coalcheck::launch
