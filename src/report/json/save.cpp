#include <fmt/format.h>

#include "report/formats.h"
#include "report/json/fields.h"
#include "report/json/writer.h"
#include "types/names.h"

namespace coalcheck::report {
namespace {

using Spacing = JsonWriter::Spacing;

class Saver {
 public:
  void always(std::string_view key, const auto& value) {
    json_.key(key);
    write(value);
  }
  template <class T>
  void nullable(std::string_view key, const T& value) {
    value == T{} ? json_.key(key).null() : always(key, value);
  }
  template <class T>
  void if_set(std::string_view key, const T& value, const T& unset = {}) {
    if (value != unset) always(key, value);
  }
  void added(std::string_view key, const auto& value) { always(key, value); }
  void derived(std::string_view key, const auto& value) { always(key, value); }
  void checked(std::string_view key, uint64_t value) { always(key, value); }

  std::string save(const Report& report) {
    write(report);
    return json_.take();
  }

 private:
  template <class T>
  void write(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      json_.string(name_of(value));
    } else if constexpr (std::is_integral_v<T>) {
      json_.integer(value);
    } else {
      const bool is_large = Is<T, Report> || Is<T, Result> || Is<T, Comparison>;
      json_.object([&] { fields(*this, value); }, is_large ? Spacing::line_per_item : Spacing::one_line);
    }
  }
  void write(bool value) { json_.boolean(value); }
  void write(double value) { json_.real(value); }
  void write(const std::string& text) { json_.string(text); }
  void write(const BusyTimes& busy_ns) {
    json_.object([&] { fields(*this, busy_ns); });
  }
  void write(Arch arch) { json_.string(to_string(arch)); }
  void write(Dim3 dim) { write(std::array{dim.x, dim.y, dim.z}); }

  template <class T>
  void write(const std::optional<T>& value) {
    value ? write(*value) : json_.null();
  }
  template <class T, size_t N>
  void write(const std::array<T, N>& items) {
    write_items(items, Spacing::one_line);
  }
  template <class T>
  void write(const std::vector<T>& items) {
    const bool is_small = Is<T, std::string> || Is<T, Request> || Is<T, SourceLine> ||
                          std::is_integral_v<T> || Is<T, std::vector<uint64_t>>;
    write_items(items, is_small ? Spacing::one_line : Spacing::line_per_item);
  }
  void write_items(const auto& items, Spacing spacing) {
    const auto write_each = [&] {
      for (const auto& item : items) write(item);
    };
    json_.array(write_each, spacing);
  }

  void write(const std::vector<Parameter>& parameters) { json_.parameters(parameters); }
  template <class Key, class T>
  void write(const std::map<Key, T>& members) {
    const auto write_each = [&] {
      for (const auto& member : members) always(fmt::to_string(member.first), member.second);
    };
    json_.object(write_each, Spacing::line_per_item);
  }

  JsonWriter json_;
};

}  // namespace

std::string to_json(const Report& report) { return Saver().save(report); }

}  // namespace coalcheck::report
