// The comparisons that C++20 makes of `==` and `<=>` evaluate their operands in g++'s order, as other calls do.
// RUN: g++ -std=c++20 -x c++ %s -o %t.gcc && %t.gcc > %t.expected
// RUN: honecc -std=c++20 %s -o %t && %t | diff %t.expected -
// RUN: honecc -std=c++20 -O2 -g %s -o %t && %t | diff %t.expected -
#include <compare>
#include <cstdio>
#include <string>

int state;

struct Member {
  int value = ++state;
  bool operator==(const Member &other) const { return std::printf("%d == %d\n", value, other.value) == 0; }
  auto operator<=>(const Member &other) const {
    std::printf("%d <=> %d\n", value, other.value);
    return value <=> other.value;
  }
};

struct Free {
  int value = ++state;
};
bool operator==(Free left, Member right) { return Member{left.value} == right; }
auto operator<=>(Free left, Member right) { return Member{left.value} <=> right; }

template <class T> T draw() { return {}; }
std::string word() { return std::to_string(++state); }

template <class Left, class Right> void compare() {
  if (draw<Left>() != draw<Right>())
    std::puts("differ");
  if (draw<Left>() == draw<Right>())
    std::puts("same");
  std::printf("%d\n", draw<Left>() < draw<Right>());
  std::printf("%d\n", std::is_gt(draw<Left>() <=> draw<Right>()));
}

int main() {
  compare<Member, Member>();
  compare<Free, Member>();
  compare<Member, Free>();
  if (word() != word())
    std::printf("%d\n", word() < word());
}
