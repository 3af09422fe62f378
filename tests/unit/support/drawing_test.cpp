#include "support/svg.h"
#include "support/text_table.h"

#include <gtest/gtest.h>

namespace hone {
namespace {

TextTable example() {
  TextTable table(
      {{"name", TextTable::Align::Left}, {.title = "n", .width = 3}, {"", TextTable::Align::Left}});
  table.addRow({"a|b", "1", "(note)"});
  table.addRow({"longer", "22", ""});
  return table;
}

TEST(TextTable, PadsEachColumnAndNoLinesEnd) {
  EXPECT_EQ(example().plain(), "name      n\n"
                               "a|b       1  (note)\n"
                               "longer   22\n");
}

TEST(TextTable, KeepsABarInsideItsMarkdownCell) {
  EXPECT_EQ(example().markdown(), "| name | n |  |\n"
                                  "|---|--:|---|\n"
                                  "| a\\|b | 1 | (note) |\n"
                                  "| longer | 22 |  |\n");
}

TEST(Svg, HoldsOnlyWhatXmlAllows) {
  Svg svg(10, 10, 12);
  svg.text({0, 0}, "start", "a<b>&\x01\uFFFFé");
  EXPECT_NE(svg.document().find(">a&lt;b&gt;&amp; \uFFFDé</text>"), std::string::npos);
}

} // namespace
} // namespace hone
