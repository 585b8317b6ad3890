// Lays out text for a terminal. Everything passes through printable(), so callers needn't escape the
// user's text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace coalcheck::report {

enum class Tone { plain, good, doubtful, bad, strong, faint };

struct Cell {
  Cell(std::string content = "", Tone how = Tone::plain) : text(std::move(content)), tone(how) {}

  std::string text;
  Tone tone;
};

struct Column {
  std::string heading;
  bool aligns_left = false;
};
inline Column left(std::string heading) { return {std::move(heading), true}; }
inline Column right(std::string heading) { return {std::move(heading)}; }

// A column in which every cell is empty is left out.
struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;  // A row may have fewer cells than there are columns.
  std::string footnote;
};

class Page {
 public:
  explicit Page(bool colour = false) : colour_(colour) {}

  // At the margin, after a gap: `lead` in its tone, then `rest`.
  void heading(const Cell& lead, std::string_view rest);
  void heading(const std::string& text) { heading({text}, ""); }

  // The others are indented.
  void line(std::string_view text, Tone tone = Tone::plain);
  void paragraph(std::string_view text) { labelled("", text, 0); }
  // `text` is wrapped, and starts `label_columns` to the right of `label`.
  void labelled(std::string_view label, std::string_view text, size_t label_columns);
  void table(const Table& table);

  // Indents further for as long as it lives.
  class Indented {
   public:
    Indented(Page& page, size_t columns) : page_(page), columns_(columns) { page_.indent_ += columns_; }
    Indented(const Indented&) = delete;
    Indented& operator=(const Indented&) = delete;
    ~Indented() { page_.indent_ -= columns_; }

   private:
    Page& page_;
    size_t columns_;
  };

  // One blank line before whatever comes next, however often it is asked for.
  void gap() { gap_due_ = true; }

  std::string take() { return std::move(text_); }

 private:
  void start_line(size_t indent_columns);
  void end_line();
  void put(std::string_view text, Tone tone = Tone::plain);
  void table_row(const Table& table, const std::vector<size_t>& widths, const std::vector<Cell>& row);

  bool colour_;
  size_t indent_ = 2;
  bool gap_due_ = false;
  std::string text_;
};

}  // namespace coalcheck::report
