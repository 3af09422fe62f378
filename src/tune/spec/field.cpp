#include "tune/spec/field.h"

#include "support/files.h"

#include <fmt/ranges.h>

namespace hone::tune {

Value readJsonFile(const std::filesystem::path &path) {
  constexpr uintmax_t maxBytes = 1 << 20;
  constexpr int maxDepth = 32;
  std::error_code unknown;
  if (std::filesystem::file_size(path, unknown) > maxBytes && !unknown)
    fail("it is larger than 1 MiB");
  const auto limitDepth = [&](int depth, Value::parse_event_t, Value &) {
    if (depth > maxDepth)
      fail("it is nested over {} deep", maxDepth);
    return true;
  };
  try {
    return Value::parse(readTextFile(path), limitDepth, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Value::exception &error) {
    const std::string_view message = error.what();
    fail("it is not JSON in UTF-8: {}", message.substr(message.find(']') + 2));
  }
}

void Field::refuse(std::string_view reason) const { fail("{} {}", name_.empty() ? "it" : name_, reason); }

Field Field::operator[](const char *member) const {
  if (*this && !value_->is_object())
    refuse("must be an object");
  const bool isGiven = *this && value_->contains(member) && !value_->at(member).is_null();
  return {isGiven ? &value_->at(member) : nullptr, name_.empty() ? member : name_ + "." + member};
}

std::vector<Field> Field::items() const {
  if (*this && !value_->is_array())
    refuse("must be a list");
  std::vector<Field> all;
  for (size_t i = 0; *this && i < value_->size(); ++i)
    all.push_back({&value_->at(i), fmt::format("{}[{}]", name_, i)});
  return all;
}

const Value &Field::value() const {
  if (!*this)
    refuse("is missing");
  return *value_;
}

std::string Field::text() const {
  if (!value().is_string())
    refuse("must be a string");
  return value_->get<std::string>();
}

const Value &Field::number() const {
  if (!value().is_number() && !value_->is_boolean())
    refuse("must be a number");
  return *value_;
}

int64_t Field::whole(int64_t least) const {
  if (!value().is_number_integer() || value_->get<int64_t>() < least)
    refuse(fmt::format("must be a whole number from {} up", least));
  return value_->get<int64_t>();
}

size_t Field::oneOf(std::initializer_list<std::string_view> choices) const {
  const auto *choice = std::ranges::find(choices, text());
  if (choice == choices.end())
    refuse(fmt::format("is {}; Hone takes {}", value_->dump(), fmt::join(choices, ", ")));
  return choice - choices.begin();
}

Expression Field::expression(std::span<const std::string> variables) const {
  return {name_, value().is_string() ? text() : value_->dump(), variables};
}

} // namespace hone::tune
