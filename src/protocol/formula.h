#pragma once

#include "protocol/place.h"

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace hone::protocol {

/// An unsigned number that the runtime computes from each launch. Its text is in postfix: "grid.x 2 /".
///
/// Sums and products stop at the largest number, differences at 0, and a division by 0 gives 0.
class Formula {
public:
  enum class Kind : uint8_t {
    Constant,
    /// The value at a place in the program's launch.
    Value,
    /// The bytes from the pointer at a place to the end of its allocation; 0 if that is not known.
    BytesLeft,
    /// Those of them that come before the first which another of the launch's pointers reaches.
    BytesApart,
    /// The dynamic shared memory of the program's launch.
    SharedBytes,
    /// How many blocks of the planned kernel the device holds at once. Only a grid can depend on it.
    ResidentBlocks,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Minimum,
    Equal,
    AtMost
  };

  struct Term {
    Kind kind = Kind::Constant;
    Place place{};
    uint64_t number = 0;

    bool operator==(const Term &) const = default;
  };

  Formula(uint64_t number = 0) : terms_{{.number = number}} {}
  explicit Formula(Kind kind, const Place &place = {}) : terms_{{kind, place}} {}
  /// Throws an Error if it would be nested too deeply.
  Formula(Formula left, Kind operation, const Formula &right);

  /// Throws an Error if the text is no formula.
  static Formula parse(std::string_view text);
  std::string text() const;

  bool operator==(const Formula &) const = default;

  /// `read` gives the number for a term that is neither a constant nor an operation.
  template <class Read> uint64_t evaluate(Read read) const {
    std::array<uint64_t, maxDepth> stack;
    size_t depth = 0;
    for (const Term &term : terms_)
      if (isOperation(term.kind)) {
        --depth;
        stack[depth - 1] = apply(stack[depth - 1], term.kind, stack[depth]);
      } else {
        stack[depth++] = term.kind == Kind::Constant ? term.number : read(term);
      }
    return stack[0];
  }

private:
  static constexpr size_t maxDepth = 16;

  static bool isOperation(Kind kind) { return kind >= Kind::Add; }
  static uint64_t apply(uint64_t left, Kind operation, uint64_t right);
  void checkDepth() const;

  std::vector<Term> terms_;
};

inline Formula operator+(const Formula &left, const Formula &right) {
  return {left, Formula::Kind::Add, right};
}
inline Formula operator-(const Formula &left, const Formula &right) {
  return {left, Formula::Kind::Subtract, right};
}
inline Formula operator*(const Formula &left, const Formula &right) {
  return {left, Formula::Kind::Multiply, right};
}
inline Formula operator/(const Formula &left, const Formula &right) {
  return {left, Formula::Kind::Divide, right};
}
inline Formula operator%(const Formula &left, const Formula &right) {
  return {left, Formula::Kind::Remainder, right};
}
inline Formula minimum(const Formula &left, const Formula &right) {
  return {left, Formula::Kind::Minimum, right};
}

// These two give 1 or 0.
inline Formula isEqual(const Formula &left, const Formula &right) {
  return {left, Formula::Kind::Equal, right};
}
inline Formula isAtMost(const Formula &left, const Formula &right) {
  return {left, Formula::Kind::AtMost, right};
}

} // namespace hone::protocol
