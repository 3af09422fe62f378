#include "tune/spec/expression.h"

#include <gtest/gtest.h>

#include <random>

namespace hone::tune {
namespace {

/// With x = 6 and sizes = [4, 8].
std::string valueOf(const std::string &text) {
  try {
    const std::string names[] = {"x", "sizes"};
    const Value values[] = {6, {4, 8}};
    return Expression("field", text, names).evaluate(values).dump();
  } catch (const Error &error) {
    return error.what();
  }
}

TEST(Expression, HasPythonsMeaning) {
  const std::pair<const char *, const char *> cases[] = {
      {"1 + 2 * 3 - 4", "3"},
      {"-7 // 2, 7 // -2, -7 % 3, 7 % -3, 7.5 // 2", "[-4,-4,2,-2,3.0]"},
      {"x / 4, 8 / 2", "[1.5,4.0]"},
      {"-2 ** 2, 2 ** 3 ** 2, 2 ** -1, (-1) ** 3", "[-4,512,0.5,-1]"},
      {"1 << 4 | 3 & ~1 ^ 1, -9 >> 1", "[19,-5]"},
      {"32 <= x * 8 <= 64, 1 < x < 3", "[true,false]"},
      {"0 or x, x and 0, not x == 6", "[6,0,false]"},
      {"x == 0 and 1 // 0", "false"},
      {"1 if x > 9 else 2 if x > 5 else 3", "2"},
      {"x in (2, 6), x not in sizes, 'a' == \"a\", True == 1, 1 == 1.0", "[true,true,true,true,true]"},
      {"sizes[0] + sizes[-1] + max(sizes) + min(x, 2) + len(sizes)", "24"},
      {"[2**i for i in range(4)]", "[1,2,4,8]"},
      {"[1] + list(range(32, 96+1, 32)) + list(range(3, 1, -1))", "[1,32,64,96,3,2]"},
      {"[x * j for x in sizes if x > 4 for j in [1, x]], x", "[[8,64],6]"},
      {"sum(i * i for i in range(4)), all(x % n == 0 for n in [2, 3])", "[14,true]"},
      {"math.ceil(x / 4), int(-1.7), round(2.5), abs(-3), pow(2, 5)", "[2,-1,2,3,32]"},
      {"0x10 + 1_000, 1e-3, .5, [], (1,)", "[1016,0.001,0.5,[],[1]]"}};
  for (const auto &[text, value] : cases)
    EXPECT_EQ(valueOf(text), value) << text;
}

TEST(Expression, RefusesWhatIsNotData) {
  const std::pair<const char *, const char *> cases[] = {
      {"__import__('os').system('true')", "there is no function '__import__'"},
      {"x.__class__", "'.' is not expected there"},
      {"lambda: 1", "the name 'lambda' is unknown"},
      {"x = 1", "'=' is not expected there"},
      {"(1 + ", "it ends too early"},
      {"", "it ends too early"},
      {"x × 2", "'×' is not expected there"},
      {"x % 0", "division by zero"},
      {"sizes[2]", "a list of 2 has no item 2"},
      {"sizes * 2", "a list is not a number"},
      {"9 ** 9 ** 9", "a number does not fit in 64 bits"},
      {"1 << 64", "a number does not fit in 64 bits"},
      {"range(10 ** 12)", "a list would have over 1000000 items"},
      {"[0 for i in range(10**5) for j in range(10**5) if 0]", "its lists are too long"}};
  for (const auto &[text, message] : cases)
    EXPECT_EQ(valueOf(text), std::string("field: ") + message) << text;
  EXPECT_EQ(valueOf(std::string(100, '(') + "1" + std::string(100, ')')), "field: it is nested over 64 deep");
  EXPECT_EQ(valueOf(std::string(1000, '-') + "1"), "field: it is nested over 64 deep");
}

TEST(Expression, ALongChainIsNotDeep) {
  std::string sum = "0";
  for (int i = 0; i < 20000; ++i)
    sum += "+1";
  EXPECT_EQ(valueOf(sum), "20000");
}

TEST(Expression, RandomTextGivesAValueOrNamesTheField) {
  const char *tokens[] = {"x", "sizes", "1",    "0",   "2.5", "'s'",   "(",  ")",    "[",
                          "]", ",",     "-",    "**",  "//",  "<",     "in", "not",  "for",
                          "i", "if",    "else", "and", "max", "range", "<<", "math."};
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  int values = 0;
  for (int round = 0; round < 30000; ++round) {
    std::string text;
    for (unsigned length = 1 + random() % 9; length > 0; --length)
      text += std::string(tokens[random() % std::size(tokens)]) + " ";
    const std::string answer = valueOf(text);
    values += Value::accept(answer);
    ASSERT_TRUE(Value::accept(answer) || answer.starts_with("field: ")) << text;
  }
  EXPECT_GT(values, 500);
}

} // namespace
} // namespace hone::tune
