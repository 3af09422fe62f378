#include "random_kernel.h"

#include <fmt/format.h>

#include <random>
#include <vector>

namespace hone::analysis {
namespace {

class Generator {
public:
  explicit Generator(unsigned seed) : random_(seed) {}

  RandomKernel draw() {
    kernel_.sizes = {1 + below(4), 1 + below(2), 1, 1 + below(3), 1 + below(2), 1};
    kernel_.width = 1 + below(kernel_.sizes[0] * kernel_.sizes[3] + 1);
    kernel_.count = 1 + below(3);
    width_ = chance(50) ? "%width" : std::to_string(kernel_.width);
    count_ = chance(50) ? "%count" : std::to_string(kernel_.count);
    begin("entry");
    columns_ = drawAxis(0);
    rows_ = drawAxis(1);
    drawBody();
    const auto range = [&] {
      return pick({"", "range(i32 0, 64)", "range(i32 0, 64)", "range(i32 0, -2147483648)"});
    };
    const std::string first = range(), second = range();
    kernel_.text = fmt::format("define ptx_kernel void @kernel(ptr %a, i32 {} %width, i32 {} %count) {{\n{}"
                               "  br label %done\ndone:\n  ret void\n}}\n",
                               first, second, code_);
    return kernel_;
  }

private:
  /// A thread's position in the launch along one axis, and the number of positions.
  struct Axis {
    std::string position, size;
  };

  uint32_t below(uint32_t limit) { return random_() % limit; }
  bool chance(unsigned percent) { return below(100) < percent; }
  std::string pick(const std::vector<std::string> &choices) { return choices[below(choices.size())]; }

  std::string newName() { return fmt::format("n{}", names_++); }
  std::string emit(const std::string &instruction) {
    std::string name = "%" + newName();
    code_ += fmt::format("  {} = {}\n", name, instruction);
    return name;
  }
  std::string apply(const std::string &operation, const std::string &left, const std::string &right) {
    return emit(fmt::format("{} i32 {}, {}", operation, left, right));
  }
  void begin(const std::string &label) {
    block_ = label;
    code_ += label + ":\n";
  }

  /// Returns an index and its size, which is either folded in or only bounded.
  Axis drawRegister(const char *name, unsigned axis) {
    const uint32_t size = kernel_.sizes[axis];
    const bool isFolded = chance(70);
    const uint32_t limit = isFolded ? size : 16;
    const auto read = [&](const char *prefix, uint32_t low) {
      return emit(fmt::format("call range(i32 {}, {}) i32 @llvm.nvvm.read.ptx.sreg.{}{}.{}()", low,
                              low + limit, prefix, name, "xyz"[axis % 3]));
    };
    return {read("", 0), isFolded ? std::to_string(size) : read("n", 1)};
  }

  Axis drawAxis(unsigned axis) {
    const Axis thread = drawRegister("tid", axis), block = drawRegister("ctaid", 3 + axis);
    const std::string start = apply("mul", block.position, nearly(thread.size));
    return {apply("add", start, thread.position), apply("mul", thread.size, block.size)};
  }

  /// Mostly the value itself.
  std::string nearly(const std::string &value) {
    if (!chance(9))
      return value;
    switch (below(7)) {
    case 0:
    case 1:
      return apply("add", value, pick({"1", "-1", "-2"}));
    case 2:
      return apply("add", value, pick({"2147483645", "-2147483647", count_}));
    case 3:
      return apply("mul", value, pick({"2", "-1", "1073741824", "-2147483648", "1431655766", count_}));
    case 4:
      return apply(pick({"udiv", "urem", "sdiv", "and", "or", "lshr", "ashr"}), value, pick({"1", "2", "3"}));
    case 5:
      return apply(pick({"or", "sub", "mul"}), value, rows_.position.empty() ? count_ : rows_.position);
    default:
      const std::string type = pick({"i2", "i3", "i8"});
      const std::string narrow = emit(fmt::format("trunc i32 {} to {}", value, type));
      return emit(fmt::format("{} {} {} to i32", pick({"sext", "zext"}), type, narrow));
    }
  }

  std::string lessThan(const std::string &value, const std::string &limit) {
    const std::string predicate =
        chance(85) ? pick({"slt", "ult"}) : pick({"sle", "ule", "eq", "sgt", "uge"});
    const std::string left = nearly(value);
    return apply("icmp " + predicate, left, nearly(limit));
  }

  void guard(const std::string &condition, const std::string &otherwise = "done") {
    const std::string inside = newName();
    code_ += fmt::format("  br i1 {}, label %{}, label %{}\n", condition, inside, otherwise);
    begin(inside);
  }

  /// `for (counter = start; counter < limit; counter += step) body(counter)`, tested at its end.
  void loop(const std::string &start, const std::string &limit, const std::string &step, auto body) {
    if (chance(85))
      guard(lessThan(start, limit));
    const std::string header = newName(), latch = newName(), exit = newName(), next = "%" + newName();
    const std::string before = block_;
    code_ += fmt::format("  br label %{}\n", header);
    begin(header);
    const std::string counter =
        emit(fmt::format("phi i32 [ {}, %{} ], [ {}, %{} ]", start, before, next, latch));
    body(counter);
    code_ += fmt::format("  br label %{}\n", latch);
    begin(latch);
    code_ += fmt::format("  {} = add {} i32 {}, {}\n", next, pick({"", "nsw"}), counter, step);
    const std::string more = chance(10) ? apply("icmp ne", next, limit) : lessThan(next, limit);
    code_ += fmt::format("  br i1 {}, label %{}, label %{}\n", more, header, exit);
    begin(exit);
    if (chance(10))
      body(counter);
  }

  std::string extend(const std::string &value) {
    return emit(fmt::format("{} i32 {} to i64", pick({"sext", "zext"}), value));
  }

  /// Accesses `a[row * pitch + column]`, or nearly.
  void access(const std::string &row, const std::string &pitch, const std::string &column) {
    for (unsigned left = 1 + below(2); left > 0; --left) {
      const std::string first = nearly(row), second = nearly(pitch), third = nearly(column);
      std::string index;
      if (chance(50)) {
        index = extend(apply("add", apply("mul", first, second), third));
      } else {
        const std::string wideRow = extend(first), widePitch = extend(second), wideColumn = extend(third);
        index = emit(fmt::format("add i64 {}, {}", emit(fmt::format("mul i64 {}, {}", wideRow, widePitch)),
                                 wideColumn));
      }
      std::string pointer = emit(fmt::format("getelementptr i32, ptr %a, i64 {}", index));
      if (chance(10))
        pointer = emit(fmt::format("getelementptr i8, ptr {}, i64 {}", pointer, pick({"-1", "1", "2", "3"})));
      const std::string type = chance(85) ? "i32" : pick({"i8", "i16", "i64"});
      if (left == 1 || chance(50))
        code_ += fmt::format("  store {} {}, ptr {}, align 1\n", type, left, pointer);
      else
        emit(fmt::format("load {}, ptr {}, align 1", type, pointer));
    }
  }

  void drawBody() {
    const std::string x = columns_.position, y = rows_.position;
    const auto flat = [&] { return apply("add", apply("mul", y, columns_.size), x); };
    switch (below(6)) {
    case 0: // An image.
      if (chance(85))
        guard(lessThan(x, width_));
      return access(y, width_, x);
    case 1: { // Its transpose.
      const std::string first = lessThan(x, width_), second = lessThan(y, count_);
      guard(emit(fmt::format("{} i1 {}, {}", chance(85) ? "and" : "or", first, second)));
      return access(x, count_, y);
    }
    case 2: { // A row for each thread.
      const std::string row = flat();
      return loop("0", count_, "1", [&](const std::string &k) { access(row, count_, k); });
    }
    case 3: // A grid-stride loop.
      return loop(x, width_, nearly(columns_.size), [&](const std::string &i) { access(y, width_, i); });
    case 4: // Planes.
      guard(lessThan(x, width_));
      return loop("0", count_, "1", [&](const std::string &k) {
        access(apply("add", apply("mul", k, rows_.size), y), width_, x);
      });
    default: // One thread of a row.
      guard(apply(chance(85) ? "icmp eq" : "icmp ule", nearly(x), pick({"0", "1", count_})));
      return access(y, "1", "0");
    }
  }

  std::mt19937 random_;
  RandomKernel kernel_{};
  std::string code_, block_, width_, count_;
  unsigned names_ = 0;
  Axis columns_, rows_;
};

} // namespace

RandomKernel drawKernel(unsigned seed) { return Generator(seed).draw(); }

} // namespace hone::analysis
