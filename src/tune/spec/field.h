#pragma once

#include "tune/spec/expression.h"

#include <filesystem>
#include <optional>

namespace hone::tune {

/// Throws an Error that names the line if the file is not JSON, or is too large or deep.
Value readJsonFile(const std::filesystem::path &path);

/// A place in a JSON document, which its errors name. It may be missing; null counts as that.
class Field {
public:
  explicit Field(const Value &document) : value_(&document) {}

  explicit operator bool() const { return value_ && !value_->is_null(); }
  const std::string &name() const { return name_; }
  [[noreturn]] void refuse(std::string_view reason) const;

  Field operator[](const char *member) const;
  /// None if it is missing.
  std::vector<Field> items() const;

  // These refuse what is missing, or of another type.
  const Value &value() const;
  std::string text() const;
  const Value &number() const;
  int64_t whole(int64_t least) const;
  /// The position of its text among the choices.
  size_t oneOf(std::initializer_list<std::string_view> choices) const;
  /// From a string, or a plain number or list.
  Expression expression(std::span<const std::string> variables = {}) const;

private:
  Field(const Value *value, std::string name) : value_(value), name_(std::move(name)) {}

  const Value *value_;
  std::string name_;
};

} // namespace hone::tune
