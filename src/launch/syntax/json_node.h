// A value in a JSON file that people write, such as a recipe. nlohmann's parser reads the file, but its own
// values forget where they stood. These remember it, so that every complaint can point at its place.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace coalcheck::launch {

inline constexpr uint64_t kMaxJsonBytes = 1 << 20;

// Every failure is BadInput.
class JsonNode {
 public:
  JsonNode(std::string text, const std::string& file);

  bool is_string() const { return value_->kind == Kind::string; }
  bool is_bool() const { return value_->kind == Kind::boolean; }
  bool is_object() const { return value_->kind == Kind::object; }

  std::string string() const;
  // A string's value, or a number or a truth value as it is written.
  std::string scalar() const;
  bool boolean() const;
  int64_t integer() const;
  double number(double least, double most) const;
  std::vector<JsonNode> items() const;
  // The strings of a list, or a lone string as a list of one.
  std::vector<std::string> strings() const;
  // In the file's order.
  std::vector<std::pair<std::string, JsonNode>> members() const;
  std::optional<JsonNode> find(std::string_view key) const;
  JsonNode at(std::string_view key) const;
  std::string string_or(std::string_view key, const std::string& fallback) const;

  void allow_only(const std::vector<std::string>& keys) const;
  // Refuses a "schema_version" newer than `newest`.
  void require_version(int64_t newest) const;

  std::string place() const;  // "mine.json:7"
  [[noreturn]] void fail(std::string_view reason) const;

 private:
  enum class Kind { string, boolean, number_or_null, list, object };

  struct Value {
    Kind kind = Kind::object;
    std::string scalar;
    size_t offset = 0;
    std::string key;  // This and `key_offset` are set for a member of an object.
    size_t key_offset = 0;
    std::vector<Value> children;
  };

  struct Document;
  class Builder;

  JsonNode child(const Value& value) const;

  std::shared_ptr<const Document> document_;
  const Value* value_ = nullptr;  // In `document_`.
};

}  // namespace coalcheck::launch
