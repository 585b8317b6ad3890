// PTX with every name resolved to an index. Instructions keep their opcode and modifiers as text: what they
// mean is the simulator's business, so an instruction that it doesn't know spoils only the kernels that use
// it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ptx/type.h"

namespace coalcheck::ptx {

enum class StateSpace : uint8_t { generic, global, shared, local, constant, parameter };

struct Operand {
  enum class Kind : uint8_t {
    reg,       // Function::registers[index]
    special,   // `name`, such as "%tid.x"
    integer,   // `value`
    real,      // `value` holds the bits of a double
    single,    // `value` holds the bits of a float
    variable,  // The address of Module::variables[index], plus `value`
    function,  // Module::functions[index]
    label,     // Function::body[index]
    address,   // [parts[0] + value]. Textures have further parts.
    list,      // {a, b}, (a, b) or a|b; or the labels of a .branchtargets
    sink,      // _
  };
  Kind kind = Kind::sink;
  bool negated = false;
  uint32_t index = 0;
  int64_t value = 0;
  std::string name;
  std::vector<Operand> parts;

  // An address's base register or symbol. For any other operand, the operand itself.
  const Operand& base() const { return kind == Kind::address ? parts[0] : *this; }
};

// A place in the source, from a .loc directive.
struct Location {
  uint32_t file = 0;  // Key in Module::files.
  uint32_t line = 0;
  uint32_t column = 0;
  std::optional<uint32_t> inlined_at;  // An earlier entry of Module::locations.
};

struct Instruction {
  std::string opcode;                  // "ld"
  std::vector<std::string> modifiers;  // "global", "v4", "f32"
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  uint32_t ptx_line = 0;
  std::optional<uint32_t> location;  // In Module::locations.
  bool has_label = false;
  bool invented = false;  // Not in the PTX text: added by simulate/ptxas/unrolling.h.

  bool is_any(std::initializer_list<std::string_view> opcodes) const;
  bool has(std::string_view modifier) const;
  StateSpace space() const;      // The first that the modifiers name.
  uint32_t vector_size() const;  // Four for .v4.
  std::string mnemonic() const;  // "ld.global.v4.f32"
};

struct TextRange {
  size_t begin = 0;
  size_t end = 0;
};

struct Variable {
  // An address in the initial contents.
  struct Pointer {
    uint64_t offset = 0;
    Operand target;
  };

  std::string name;
  StateSpace space = StateSpace::global;
  Type type;
  uint64_t size_bytes = 0;  // Zero for dynamic shared memory.
  uint32_t alignment_bytes = 1;
  bool is_pointer = false;  // A parameter marked .ptr.
  bool is_managed = false;
  bool external = false;
  bool visible = false;            // Other modules that are linked with this one may refer to it.
  std::vector<std::byte> initial;  // Empty without an initializer. Bytes past its end are zero.
  std::vector<Pointer> pointers;
  TextRange text;  // The declaration, without its semicolon.

  bool is_global_or_constant() const { return space == StateSpace::global || space == StateSpace::constant; }
  // Such as a string literal, or a table of the math library.
  bool is_compilers_own() const;
  bool is_math_table() const { return name.starts_with("__cudart_"); }
};

struct Function {
  std::string name;
  bool is_kernel = false;
  bool defined = false;
  std::vector<uint32_t> parameters;  // In Module::variables, as are the next two.
  std::vector<uint32_t> results;
  std::vector<uint32_t> locals;  // Everything that the body declares, but for registers.
  std::vector<Type> registers;   // Only those that are used.
  std::vector<Instruction> body;
  std::set<size_t> rolled_loops;           // The instructions that follow a .pragma "nounroll".
  std::vector<uint32_t> required_block;    // From .reqntid.
  std::optional<uint64_t> max_threads;     // From .maxntid.
  std::vector<uint32_t> required_cluster;  // From .reqnctapercluster.
  bool visible = false;
  TextRange text;

  // The variables that its instructions name, as indices in Module::variables.
  std::set<uint32_t> named_variables() const;
};

struct Module {
  std::string name;  // What errors call the text.
  std::map<uint32_t, std::string> files;
  std::vector<Location> locations;
  std::vector<Variable> variables;
  std::vector<Function> functions;

  const Function* find_function(std::string_view symbol) const;
  // Each parameter's byte offset when they are packed, followed by their total size.
  std::vector<uint32_t> parameter_offsets(const Function& function) const;
};

std::optional<StateSpace> parse_space(std::string_view name);

}  // namespace coalcheck::ptx
