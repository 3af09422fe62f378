#pragma once

// What a GPU's instructions do where C++ leaves the result undefined.

#include <limits>

template <class T> auto shiftLeft(T value, unsigned amount) {
  return amount < 8 * sizeof(+value) ? value << amount : 0;
}

template <class T> auto shiftRight(T value, unsigned amount) {
  return amount < 8 * sizeof(+value) ? value >> amount : value < 0 ? -1 : 0;
}

template <class Integer> Integer saturate(float real) {
  constexpr Integer least = std::numeric_limits<Integer>::min(), most = std::numeric_limits<Integer>::max();
  return real <= static_cast<float>(least)  ? least
         : real >= static_cast<float>(most) ? most
                                            : static_cast<Integer>(real);
}

/// A bool that may hold any byte.
struct AnyByte {
  explicit operator bool() const { return byte != 0; }
  unsigned char byte;
};
