#include "pipeline/program/template_name.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

namespace coalcheck::pipeline {
namespace {

// In UTF-8, of which every byte but a character's first starts with the bits 10.
size_t characters_in(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

TemplateName::TemplateName(std::string_view text) : parts_(1) {
  parts_.front().kept = true;
  size_t current = 0;
  for (const char character : text) {
    Part& part = parts_[current];
    if (character == '<' || (character == ',' && current != 0)) {
      const size_t parent = character == '<' ? current : part.parent;
      parts_[parent].has_arguments = true;
      current = parts_.size();
      parts_.push_back({.parent = parent, .depth = parts_[parent].depth + 1});
    } else if (character == '>' && current != 0) {
      current = part.parent;
    } else if (character != ' ' || !part.head.empty()) {
      (part.has_arguments ? part.tail : part.head) += character;
    }
  }
}

bool TemplateName::keep_difference_from(const TemplateName& other) {
  const auto same = [](const Part& left, const Part& right) {
    return std::tie(left.head, left.tail, left.depth) == std::tie(right.head, right.tail, right.depth);
  };
  const auto differing = std::ranges::mismatch(parts_, other.parts_, same);
  if (differing.in1 == parts_.end()) return differing.in2 != other.parts_.end();
  for (size_t index = differing.in1 - parts_.begin(); index != 0; index = parts_[index].parent) {
    parts_[index].kept = true;
  }
  return true;
}

std::string TemplateName::text(const std::vector<bool>& left_out) const {
  constexpr std::string_view kGap = "…";
  std::string result;
  std::vector<size_t> open;  // The parts whose arguments are being written, outermost first.
  const auto close_down_to = [&](size_t depth) {
    for (; open.size() > depth; open.pop_back()) result += ">" + parts_[open.back()].tail;
  };
  for (size_t index = 0; index < parts_.size(); ++index) {
    const Part& part = parts_[index];
    if (left_out[part.parent]) continue;
    close_down_to(part.depth);
    if (left_out[index] && result.ends_with(kGap)) continue;
    if (index > part.parent + 1) result += ", ";
    result += left_out[index] ? kGap : part.head;
    if (part.has_arguments && !left_out[index]) {
      result += '<';
      open.push_back(index);
    }
  }
  close_down_to(0);
  return result;
}

std::string TemplateName::within(size_t length) const {
  constexpr size_t kShortWord = 6;  // As in `double`, `false` and `array`.
  // A part is telling if it or any of its arguments is, so that none goes before its arguments do.
  std::vector<bool> telling(parts_.size());
  std::set<std::string_view> seen;
  for (size_t index = 0; index < parts_.size(); ++index) {
    if (!seen.insert(parts_[index].head).second || parts_[index].head.size() <= kShortWord) continue;
    for (size_t up = index; up != 0 && !telling[up]; up = parts_[up].parent) telling[up] = true;
  }
  std::vector<size_t> order(parts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater{},
                    [&](size_t index) { return std::tuple(!telling[index], parts_[index].depth, index); });

  std::vector<bool> left_out(parts_.size());
  for (const size_t index : order) {
    if (characters_in(text(left_out)) <= length) break;
    left_out[index] = !parts_[index].kept;
  }
  return text(left_out);
}

}  // namespace coalcheck::pipeline
