#include "protocol/formula.h"

#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>

namespace hone::protocol {
namespace {

using Kind = Formula::Kind;

/// The terms that are one fixed word.
constexpr std::pair<Kind, std::string_view> words[] = {{Kind::SharedBytes, "shared"},
                                                       {Kind::ResidentBlocks, "resident"},
                                                       {Kind::Add, "+"},
                                                       {Kind::Subtract, "-"},
                                                       {Kind::Multiply, "*"},
                                                       {Kind::Divide, "/"},
                                                       {Kind::Remainder, "%"},
                                                       {Kind::Minimum, "min"},
                                                       {Kind::Equal, "=="},
                                                       {Kind::AtMost, "<="}};

std::string wordFor(const Formula::Term &term) {
  const Place &place = term.place;
  if (term.kind == Kind::Constant)
    return std::to_string(term.number);
  if (term.kind == Kind::BytesLeft || term.kind == Kind::BytesApart)
    return fmt::format("{}:arg{}+{}", term.kind == Kind::BytesLeft ? "left" : "apart", place.index,
                       place.offset);
  if (term.kind != Kind::Value)
    return std::string(
        std::ranges::find(words, term.kind, &std::pair<Kind, std::string_view>::first)->second);
  return place.source == Place::Source::Parameter
             ? fmt::format("arg{}+{}:{}", place.index, place.offset, place.size)
             : describePlace(place);
}

/// The reading that gives the same word again.
Formula::Term termFor(const std::string &word) {
  std::vector<Formula::Term> readings;
  for (const auto &[kind, fixed] : words)
    readings.push_back({kind});
  for (const Place::Source source : {Place::Source::Block, Place::Source::Grid})
    for (uint32_t axis = 0; axis < 3; ++axis)
      readings.push_back({Kind::Value, {source, axis}});
  std::array<uint64_t, 3> numbers{};
  const char *next = word.data(), *const end = next + word.size();
  for (uint64_t &number : numbers)
    next = std::from_chars(std::find_if(next, end, [](char c) { return c >= '0' && c <= '9'; }), end, number)
               .ptr;
  readings.push_back({.number = numbers[0]});
  Place place{.index = static_cast<uint32_t>(numbers[0]),
              .offset = static_cast<uint32_t>(numbers[1]),
              .size = sizeof(uint64_t)};
  readings.push_back({Kind::BytesLeft, place});
  readings.push_back({Kind::BytesApart, place});
  place.size = std::min<uint64_t>(numbers[2], place.size);
  readings.push_back({Kind::Value, place});
  const auto found = std::ranges::find(readings, word, wordFor);
  if (found == readings.end())
    fail("a formula cannot hold '{}'", word);
  return *found;
}

} // namespace

Formula::Formula(Formula left, Kind operation, const Formula &right) : terms_(std::move(left.terms_)) {
  terms_.insert(terms_.end(), right.terms_.begin(), right.terms_.end());
  terms_.push_back({operation});
  checkDepth();
}

Formula Formula::parse(std::string_view text) {
  Formula formula;
  formula.terms_.clear();
  for (const std::string &word : split(std::string(text), ' '))
    formula.terms_.push_back(termFor(word));
  formula.checkDepth();
  return formula;
}

std::string Formula::text() const {
  std::string text;
  for (const Term &term : terms_)
    text += (text.empty() ? "" : " ") + wordFor(term);
  return text;
}

void Formula::checkDepth() const {
  size_t depth = 0;
  const bool fits = std::ranges::all_of(
      terms_, [&](const Term &term) { return isOperation(term.kind) ? depth-- >= 2 : ++depth <= maxDepth; });
  if (!fits || depth != 1)
    fail("the formula '{}' is incomplete, or nested too deeply", text());
}

uint64_t Formula::apply(uint64_t left, Kind operation, uint64_t right) {
  uint64_t result = 0;
  switch (operation) {
  case Kind::Add:
    return __builtin_add_overflow(left, right, &result) ? UINT64_MAX : result;
  case Kind::Subtract:
    return left - std::min(left, right);
  case Kind::Multiply:
    return __builtin_mul_overflow(left, right, &result) ? UINT64_MAX : result;
  case Kind::Divide:
    return right ? left / right : 0;
  case Kind::Remainder:
    return right ? left % right : 0;
  case Kind::Minimum:
    return std::min(left, right);
  case Kind::Equal:
    return left == right;
  default:
    return left <= right;
  }
}

} // namespace hone::protocol
