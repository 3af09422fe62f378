#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <utility>

namespace hone::model {

/// A number for each enumerator of `Key`, whose last is `Count`.
template <class Key> struct Amounts {
  Amounts() = default;
  Amounts(std::initializer_list<std::pair<Key, double>> entries) {
    for (const auto &[key, value] : entries)
      (*this)[key] = value;
  }

  double &operator[](Key key) { return values[static_cast<size_t>(key)]; }
  double operator[](Key key) const { return values[static_cast<size_t>(key)]; }

  Amounts &operator+=(const Amounts &other) {
    for (size_t index = 0; index < values.size(); ++index)
      values[index] += other.values[index];
    return *this;
  }
  Amounts &operator*=(double factor) {
    for (double &value : values)
      value *= factor;
    return *this;
  }
  friend Amounts operator+(Amounts first, const Amounts &second) { return first += second; }
  friend Amounts operator-(const Amounts &first, const Amounts &second) { return first + second * -1; }
  friend Amounts operator*(Amounts amounts, double factor) { return amounts *= factor; }

  std::array<double, static_cast<size_t>(Key::Count)> values{};
};

} // namespace hone::model
