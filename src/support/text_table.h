#pragma once

#include <string>
#include <vector>

namespace hone {

/// Rows of cells under a row of titles, for a terminal or as Markdown.
class TextTable {
public:
  enum class Align { Left, Right };
  struct Column {
    std::string title;
    Align align = Align::Right;
    /// The least width on a terminal, by which several tables line up.
    size_t width = 0;
  };

  explicit TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {}

  /// There must be one cell for each column.
  void addRow(std::vector<std::string> cells);

  /// Each column is as wide as its widest cell, and two spaces from the next.
  std::string plain() const;
  /// The cells are Markdown already, but for any `|`.
  std::string markdown() const;

private:
  std::vector<std::vector<std::string>> titlesAndRows() const;

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

} // namespace hone
