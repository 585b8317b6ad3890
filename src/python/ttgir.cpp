#include "python/ttgir.h"

#include <algorithm>
#include <map>
#include <set>

#include "checks/python/triton_facts.h"
#include "support/text.h"
#include "support/toolkit.h"

namespace coalcheck::python {
namespace {

using Text = std::string_view;

bool has(Text text, Text part) { return text.find(part) != Text::npos; }

// From the end of the first `open` to the next of the characters in `close`. Empty if there is no `open`.
Text between(Text text, Text open, Text close) {
  const size_t start = text.find(open);
  if (start == Text::npos) return {};
  text.remove_prefix(start + open.size());
  return text.substr(0, text.find_first_of(close));
}

// As far as the pieces are numbers.
std::vector<int64_t> numbers_in(Text text, char separator) {
  std::vector<int64_t> numbers;
  for (const Text piece : split(text, separator)) {
    const std::optional<int64_t> number = parse_number<int64_t>(trim(piece));
    if (!number) break;
    numbers.push_back(*number);
  }
  return numbers;
}

// The values that a piece of a line names, such as %offsets_3. All results of one operation count as one.
std::vector<Text> names_in(Text text) {
  std::vector<Text> names;
  for (size_t at = text.find('%'); at != Text::npos; at = text.find('%', at + 1)) {
    names.push_back(text.substr(at, text.find_first_of(" ,:#()[]", at) - at));
  }
  return names;
}

struct Value {
  std::vector<size_t> inputs;
  std::optional<size_t> odd_parameter;
  std::vector<int64_t> shape;
  bool is_multiple = false;  // Of 16, whatever its inputs are.
};

class Reader {
 public:
  explicit Reader(Text ttgir) : lines_(split(ttgir, '\n')) {
    for (const Text line : lines_) {
      if (line.starts_with('#')) aliases_[line.substr(0, line.find(' '))] = between(line, " = ", "\n");
    }
  }

  std::vector<BlockAccess> read() {
    for (const Text line : lines_) read_line(trim(line));
    // A loop's later steps add to its pointers only after the access.
    std::vector<BlockAccess> accesses;
    for (auto& [access, pointers, mask] : found_) {
      access.odd_in_pointers = odd_parameters(pointers, nullptr);
      if (mask) access.odd_in_mask = odd_parameters(*mask, &access);
      accesses.push_back(std::move(access));
    }
    return accesses;
  }

 private:
  struct Found {
    BlockAccess access;
    size_t pointers;
    std::optional<size_t> mask;
  };

  size_t define(Text name, Value value) {
    values_.push_back(std::move(value));
    return named_[name] = values_.size() - 1;
  }

  std::vector<size_t> known(const std::vector<Text>& names) const {
    std::vector<size_t> values;
    for (const Text name : names) {
      if (const auto found = named_.find(name); found != named_.end()) values.push_back(found->second);
    }
    return values;
  }

  void read_line(Text line) {
    if (line.starts_with('}') && !regions_.empty()) regions_.pop_back();
    std::vector<size_t> carried;
    if (line.starts_with("tt.func")) {
      read_parameters(line);
    } else if (line.starts_with("scf.yield") && !regions_.empty()) {
      const std::vector<size_t> yielded = known(names_in(line));
      for (size_t n = 0; n < yielded.size() && yielded.size() == regions_.back().size(); ++n) {
        values_[regions_.back()[n]].inputs.push_back(yielded[n]);
      }
    } else if (!line.starts_with('#')) {
      carried = read_operation(line);
    }
    if (line.ends_with('{')) regions_.push_back(std::move(carried));
  }

  void read_parameters(Text line) {
    const std::vector<Text> pieces = split(line, '%');
    for (size_t piece = 1; piece < pieces.size(); ++piece) {
      const Text name(pieces[piece].data() - 1, pieces[piece].find(':') + 1);
      const bool is_odd = line.starts_with("tt.func public") && !has(pieces[piece], "tt.divisibility");
      define(name, {.odd_parameter = is_odd ? std::optional(piece - 1) : std::nullopt});
    }
  }

  // Returns the values that a loop carries from step to step.
  std::vector<size_t> read_operation(Text line) {
    const bool has_result = line.starts_with('%');
    const Text rest = has_result ? between(line, " = ", "\n") : line;
    const Text operation = rest.substr(0, rest.find(' '));
    const std::vector<Text> names = names_in(rest);
    std::vector<size_t> carried;
    if (operation == "scf.for" && names.size() >= 4) {
      // The counter comes from its start and its step, but not from its end.
      define(names[0], {known({names[1], names[3]})});
      for (size_t n = 4; n + 1 < names.size(); n += 2) {
        carried.push_back(define(names[n], {known({names[n + 1]})}));
      }
    }
    Value value{known(names)};
    note_access(operation, rest, value.inputs);
    if (operation == "tt.load") value.inputs.clear();
    if (const size_t type = rest.rfind("tensor<"); type != Text::npos) {
      value.shape = numbers_in(between(rest.substr(type), "<", ">"), 'x');
    }
    const auto is_multiple = [&](size_t input) { return values_[input].is_multiple; };
    if (operation == "arith.constant") {
      const auto number =
          parse_number<int64_t>(has(rest, "dense<") ? between(rest, "<", ">") : between(rest, " ", " "));
      value.is_multiple = number && *number % checks::triton::kKnownMultiple == 0;
    } else if (operation == "arith.muli" || operation == "tt.splat" || operation == "arith.extsi") {
      value.is_multiple = std::ranges::any_of(value.inputs, is_multiple);
    }
    if (has_result) {
      for (const Text name : names_in(line.substr(0, line.find(" = ")))) define(name, value);
    }
    return carried;
  }

  void note_access(Text operation, Text line, const std::vector<size_t>& operands) {
    const bool copies = operation == "ttg.async_copy_global_to_local";
    const bool loads = operation == "tt.load" || copies;
    if ((!loads && operation != "tt.store" && !operation.starts_with("tt.atomic")) || operands.empty()) {
      return;
    }
    BlockAccess access{.source = place_of(line.substr(std::min(line.rfind(" loc("), line.size()))),
                       .op = loads                     ? Op::load
                             : operation == "tt.store" ? Op::store
                                                       : Op::atomic,
                       .shape = numbers_in(between(line, "tensor<", ">"), 'x')};
    const Text layout = resolve(between(between(line, "tensor<", "\n"), ">, ", ">"));
    const std::vector<int64_t> order = numbers_in(between(layout, "order = [", "]"), ',');
    const std::vector<int64_t> own = numbers_in(between(layout, "sizePerThread = [", "]"), ',');
    const std::vector<int64_t> lanes = numbers_in(between(layout, "threadsPerWarp = [", "]"), ',');
    if (!order.empty() &&
        static_cast<size_t>(order[0]) < std::min({access.shape.size(), own.size(), lanes.size()})) {
      access.axis = order[0];
      access.per_thread = std::max<int64_t>(own[access.axis], 1);
      access.lanes_along = lanes[access.axis];
    }
    const size_t mask = operation == "tt.load" ? 1 : 2;
    found_.push_back({std::move(access), operands[0],
                      mask < operands.size() ? std::optional(operands[mask]) : std::nullopt});
  }

  Text resolve(Text alias) const {
    const auto found = aliases_.find(alias);
    return found == aliases_.end() ? Text{} : found->second;
  }

  // A location is a place in a file, or wraps others, of which the first is the innermost.
  SourceLine place_of(Text location) const {
    for (size_t depth = 0; depth < aliases_.size() && !location.empty(); ++depth) {
      if (const size_t quote = location.find("\":"); quote != Text::npos) {
        const std::vector<int64_t> numbers = numbers_in(between(location.substr(quote), ":", " )"), ':');
        if (numbers.size() != 2) break;
        return {users_file(std::string(between(location, "\"", "\""))), static_cast<uint32_t>(numbers[0]),
                static_cast<uint32_t>(numbers[1])};
      }
      location.remove_prefix(std::min(location.find('#'), location.size()));
      location = resolve(location.substr(0, location.find_first_of(" )")));
    }
    return {};
  }

  // For a mask, `masked` is its access, and what is the same all along that one's axis is left out.
  std::vector<size_t> odd_parameters(size_t start, BlockAccess* masked) const {
    std::set<size_t> parameters;
    std::set<size_t> seen;
    for (std::vector<size_t> open = {start}; !open.empty();) {
      const size_t next = open.back();
      open.pop_back();
      const Value& value = values_[next];
      if (value.is_multiple || !seen.insert(next).second) continue;
      if (masked != nullptr && !masked->shape.empty()) {
        if (value.shape.size() == masked->shape.size() && value.shape[masked->axis] == 1) continue;
        // A range or a load has no inputs, and only those make one element differ from the next.
        masked->masked_along |= !value.shape.empty() && value.inputs.empty();
      }
      if (value.odd_parameter) parameters.insert(*value.odd_parameter);
      open.insert(open.end(), value.inputs.begin(), value.inputs.end());
    }
    if (masked != nullptr && !masked->masked_along) return {};
    return {parameters.begin(), parameters.end()};
  }

  const std::vector<Text> lines_;
  std::map<Text, Text> aliases_;  // Of layouts and locations.
  std::map<Text, size_t> named_;
  std::vector<Value> values_;
  std::vector<std::vector<size_t>> regions_;  // For each that is open, the values that it carries.
  std::vector<Found> found_;
};

}  // namespace

std::vector<BlockAccess> read_block_accesses(std::string_view ttgir) { return Reader(ttgir).read(); }

}  // namespace coalcheck::python
