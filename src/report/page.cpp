#include "report/page.h"

#include <algorithm>
#include <array>

#include "support/lists.h"
#include "support/text.h"

namespace coalcheck::report {
namespace {

constexpr size_t kPageColumns = 100;
constexpr size_t kColumnGap = 2;

size_t columns_of(std::string_view text) {
  return std::ranges::count_if(printable(text), [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::vector<size_t> column_widths(const Table& table) {
  std::vector<size_t> widths(table.columns.size());
  for (const std::vector<Cell>& row : table.rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], columns_of(row[i].text));
  }
  for (size_t i = 0; i < widths.size(); ++i) {
    if (widths[i] != 0) widths[i] = std::max(widths[i], columns_of(table.columns[i].heading));
  }
  return widths;
}

}  // namespace

void Page::heading(const Cell& lead, std::string_view rest) {
  gap();
  start_line(0);
  put(lead.text, lead.tone);
  put("  ");
  put(rest);
  end_line();
}

void Page::line(std::string_view text, Tone tone) {
  start_line(indent_);
  put(text, tone);
  end_line();
}

void Page::labelled(std::string_view label, std::string_view text, size_t label_columns) {
  if (text.empty()) return;
  const size_t margin = indent_ + label_columns;
  start_line(indent_);
  put(label, Tone::strong);
  const bool label_fits = label.empty() || columns_of(label) < label_columns;
  if (label_fits) text_.append(label_columns - columns_of(label), ' ');
  size_t column = label_fits ? margin : kPageColumns;
  for (const std::string_view word : split(trim(text), ' ')) {
    if (column > margin && column + columns_of(word) > kPageColumns) {
      end_line();
      start_line(margin);
      column = margin;
    }
    put(word);
    put(" ");
    column += columns_of(word) + 1;
  }
  end_line();
}

void Page::table(const Table& table) {
  if (table.rows.empty()) return;
  const std::vector<size_t> widths = column_widths(table);
  const auto heading_of = [](const Column& column) { return Cell{column.heading, Tone::faint}; };
  gap();
  table_row(table, widths, transformed(table.columns, heading_of));
  for (const std::vector<Cell>& row : table.rows) table_row(table, widths, row);
  if (!table.footnote.empty()) line(table.footnote, Tone::faint);
  gap();
}

void Page::table_row(const Table& table, const std::vector<size_t>& widths, const std::vector<Cell>& row) {
  start_line(indent_);
  for (size_t i = 0; i < row.size(); ++i) {
    if (widths[i] == 0) continue;
    const size_t padding = widths[i] - columns_of(row[i].text);
    const size_t before = table.columns[i].aligns_left ? 0 : padding;
    text_.append(before, ' ');
    put(row[i].text, row[i].tone);
    text_.append(padding - before + kColumnGap, ' ');
  }
  end_line();
}

void Page::start_line(size_t indent_columns) {
  if (gap_due_ && !text_.empty()) text_ += '\n';
  gap_due_ = false;
  text_.append(indent_columns, ' ');
}

void Page::end_line() {
  text_.erase(text_.find_last_not_of(' ') + 1);
  text_ += '\n';
}

void Page::put(std::string_view text, Tone tone) {
  constexpr std::array kEscapes = {"", "\x1b[1;32m", "\x1b[1;33m", "\x1b[1;31m", "\x1b[1m", "\x1b[2m"};
  const bool coloured = colour_ && tone != Tone::plain && !text.empty();
  if (coloured) text_ += kEscapes.at(static_cast<size_t>(tone));
  text_ += printable(text);
  if (coloured) text_ += "\x1b[0m";
}

}  // namespace coalcheck::report
