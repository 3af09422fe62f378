#include "support/text_table.h"

#include <algorithm>
#include <cassert>

namespace hone {

void TextTable::addRow(std::vector<std::string> cells) {
  assert(cells.size() == columns_.size());
  rows_.push_back(std::move(cells));
}

std::vector<std::vector<std::string>> TextTable::titlesAndRows() const {
  std::vector<std::vector<std::string>> rows(1);
  for (const Column &column : columns_)
    rows.front().push_back(column.title);
  rows.insert(rows.end(), rows_.begin(), rows_.end());
  return rows;
}

std::string TextTable::plain() const {
  std::vector<std::vector<std::string>> rows = titlesAndRows();
  for (size_t index = 0; index < columns_.size(); ++index) {
    size_t width = columns_[index].width;
    for (const auto &row : rows)
      width = std::max(width, row[index].size());
    for (auto &row : rows)
      row[index].insert(columns_[index].align == Align::Left ? row[index].size() : 0,
                        width - row[index].size(), ' ');
  }
  std::string text;
  for (const auto &row : rows) {
    std::string line;
    for (const std::string &cell : row)
      line += cell + "  ";
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string TextTable::markdown() const {
  std::string text;
  for (const auto &row : titlesAndRows()) {
    const bool isTitles = text.empty();
    for (const std::string &cell : row) {
      text += "| ";
      for (const char c : cell)
        text += c == '|' ? "\\|" : std::string(1, c);
      text += ' ';
    }
    text += "|\n";
    if (!isTitles)
      continue;
    for (const Column &column : columns_)
      text += column.align == Align::Left ? "|---" : "|--:";
    text += "|\n";
  }
  return text;
}

} // namespace hone
