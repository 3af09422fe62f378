#include "tune/spec/value.h"

#include <cmath>
#include <map>

namespace hone::tune {
namespace {

bool isWhole(const Value &value) { return value.is_number_integer() || value.is_boolean(); }
bool isNumber(const Value &value) { return value.is_number() || value.is_boolean(); }
bool areWhole(const Value &a, const Value &b) { return isWhole(a) && isWhole(b); }

int64_t narrow(__int128 exact) {
  if (exact != static_cast<int64_t>(exact))
    fail("a number does not fit in 64 bits");
  return static_cast<int64_t>(exact);
}

__int128 wide(const Value &value) { return toInteger(value); }

const Value::array_t &listIn(const Value &value) {
  if (!value.is_array())
    fail("{} is not a list", value.dump());
  return value.get_ref<const Value::array_t &>();
}

void checkLength(__int128 length) {
  if (length > static_cast<__int128>(maxListLength))
    fail("a list would have over {} items", maxListLength);
}

Value add(const Value &a, const Value &b) {
  if (!a.is_array())
    return areWhole(a, b) ? Value(narrow(wide(a) + wide(b))) : Value(toReal(a) + toReal(b));
  checkLength(a.size() + listIn(b).size());
  Value both = a;
  both.insert(both.end(), b.begin(), b.end());
  return both;
}

Value subtract(const Value &a, const Value &b) {
  return areWhole(a, b) ? Value(narrow(wide(a) - wide(b))) : Value(toReal(a) - toReal(b));
}

Value multiply(const Value &a, const Value &b) {
  return areWhole(a, b) ? Value(narrow(wide(a) * wide(b))) : Value(toReal(a) * toReal(b));
}

double divisor(const Value &value) {
  if (toReal(value) == 0)
    throw DivisionByZero();
  return toReal(value);
}

Value floorDivide(const Value &a, const Value &b) {
  const double quotient = toReal(a) / divisor(b);
  if (!areWhole(a, b))
    return std::floor(quotient);
  return narrow(wide(a) / wide(b) - (quotient < 0 && wide(a) % wide(b) != 0));
}

Value modulo(const Value &a, const Value &b) { return subtract(a, multiply(floorDivide(a, b), b)); }

Value power(const Value &a, const Value &b) {
  const double estimate = std::pow(toReal(b) < 0 ? divisor(a) : toReal(a), toReal(b));
  if (!areWhole(a, b) || toInteger(b) < 0)
    return estimate;
  if (std::abs(estimate) <= 1)
    return static_cast<int64_t>(estimate);
  int64_t product = 1;
  for (int64_t i = 0; i < toInteger(b); ++i)
    product = narrow(product * wide(a));
  return product;
}

int64_t shiftCount(const Value &count) {
  if (toInteger(count) < 0)
    fail("a shift count is negative");
  return std::min<int64_t>(toInteger(count), 64);
}

bool equal(const Value &a, const Value &b) {
  return isNumber(a) && isNumber(b) && !areWhole(a, b) ? toReal(a) == toReal(b)
         : areWhole(a, b)                              ? toInteger(a) == toInteger(b)
                                                       : a == b;
}

bool less(const Value &a, const Value &b) {
  return a.is_string() && b.is_string() ? a < b
         : areWhole(a, b)               ? toInteger(a) < toInteger(b)
                                        : toReal(a) < toReal(b);
}

bool contains(const Value &item, const Value &list) {
  return std::ranges::any_of(listIn(list), [&](const Value &other) { return equal(item, other); });
}

using Arguments = std::span<const Value>;

const Value &only(Arguments arguments) {
  if (arguments.size() != 1)
    fail("a function needs one argument, and has {}", arguments.size());
  return arguments[0];
}

/// The arguments, or the items of a list that is the only one.
Arguments items(Arguments arguments) {
  return arguments.size() == 1 && arguments[0].is_array() ? arguments[0].get_ref<const Value::array_t &>()
                                                          : arguments;
}

Arguments someItems(Arguments arguments) {
  if (items(arguments).empty())
    fail("min and max need a value");
  return items(arguments);
}

Value range(Arguments arguments) {
  if (arguments.empty() || arguments.size() > 3)
    fail("range needs one to three arguments");
  const __int128 first = arguments.size() > 1 ? wide(arguments[0]) : 0,
                 end = wide(arguments[arguments.size() > 1]),
                 step = arguments.size() > 2 ? wide(arguments[2]) : 1;
  if (step == 0)
    fail("the step of a range is 0");
  checkLength((end - first) / step);
  Value list = Value::array();
  for (__int128 i = first; step > 0 ? i < end : i > end; i += step)
    list.push_back(narrow(i));
  return list;
}

template <double (*Round)(double)> Value rounded(Arguments arguments) {
  if (isWhole(only(arguments)))
    return toInteger(arguments[0]);
  const double whole = Round(toReal(arguments[0]));
  if (!(std::abs(whole) < 0x1p63))
    fail("a number does not fit in 64 bits");
  return static_cast<int64_t>(whole);
}

template <double (*Function)(double)> Value real(Arguments arguments) {
  return Function(toReal(only(arguments)));
}

} // namespace

bool isTrue(const Value &value) {
  return value.is_string()  ? !value.get_ref<const std::string &>().empty()
         : value.is_array() ? !value.empty()
                            : toReal(value) != 0;
}

int64_t toInteger(const Value &value) {
  if (!isWhole(value))
    fail("{} is not a whole number", value.is_array() ? "a list" : value.dump());
  return value.is_boolean() ? value.get<bool>() : value.get<int64_t>();
}

double toReal(const Value &value) {
  if (!isNumber(value))
    fail("{} is not a number", value.is_array() ? "a list" : value.dump());
  return value.is_boolean() ? value.get<bool>() : value.get<double>();
}

Operator operatorFor(std::string_view symbol) {
  using V = const Value &;
  static const std::map<std::string_view, Operator> operators = {
      {"+", add},
      {"-", subtract},
      {"*", multiply},
      {"/", [](V a, V b) -> Value { return toReal(a) / divisor(b); }},
      {"//", floorDivide},
      {"%", modulo},
      {"**", power},
      {"<<", [](V a, V b) -> Value { return narrow(wide(a) << shiftCount(b)); }},
      {">>", [](V a, V b) -> Value { return narrow(wide(a) >> shiftCount(b)); }},
      {"&", [](V a, V b) -> Value { return toInteger(a) & toInteger(b); }},
      {"|", [](V a, V b) -> Value { return toInteger(a) | toInteger(b); }},
      {"^", [](V a, V b) -> Value { return toInteger(a) ^ toInteger(b); }},
      {"==", [](V a, V b) -> Value { return equal(a, b); }},
      {"!=", [](V a, V b) -> Value { return !equal(a, b); }},
      {"<", [](V a, V b) -> Value { return less(a, b); }},
      {">", [](V a, V b) -> Value { return less(b, a); }},
      {"<=", [](V a, V b) -> Value { return less(a, b) || equal(a, b); }},
      {">=", [](V a, V b) -> Value { return less(b, a) || equal(a, b); }},
      {"in", [](V a, V b) -> Value { return contains(a, b); }},
      {"not in", [](V a, V b) -> Value { return !contains(a, b); }}};
  return operators.at(symbol);
}

Value elementOf(const Value &list, const Value &index) {
  const auto size = static_cast<int64_t>(listIn(list).size()), at = toInteger(index);
  if (at < -size || at >= size)
    fail("a list of {} has no item {}", size, at);
  return list[at < 0 ? at + size : at];
}

Builtin builtinNamed(std::string_view name) {
  static const std::map<std::string_view, Builtin> builtins = {
      {"range", range},
      {"list", [](Arguments all) -> Value { return listIn(only(all)); }},
      {"len", [](Arguments all) -> Value { return static_cast<int64_t>(listIn(only(all)).size()); }},
      {"min", [](Arguments all) -> Value { return *std::ranges::min_element(someItems(all), less); }},
      {"max", [](Arguments all) -> Value { return *std::ranges::max_element(someItems(all), less); }},
      {"sum",
       [](Arguments all) { return std::accumulate(items(all).begin(), items(all).end(), Value(0), add); }},
      {"any", [](Arguments all) -> Value { return std::ranges::any_of(items(all), isTrue); }},
      {"all", [](Arguments all) -> Value { return std::ranges::all_of(items(all), isTrue); }},
      {"abs", [](Arguments all) -> Value { return multiply(only(all), less(only(all), 0) ? -1 : 1); }},
      {"bool", [](Arguments all) -> Value { return isTrue(only(all)); }},
      {"float", [](Arguments all) -> Value { return toReal(only(all)); }},
      {"pow",
       [](Arguments all) { return power(only(all.first(!all.empty())), only(all.subspan(!all.empty()))); }},
      {"int", rounded<std::trunc>},
      {"round", rounded<std::nearbyint>},
      {"floor", rounded<std::floor>},
      {"ceil", rounded<std::ceil>},
      {"sqrt", real<std::sqrt>},
      {"exp", real<std::exp>},
      {"log", real<std::log>},
      {"log2", real<std::log2>},
      {"sin", real<std::sin>},
      {"cos", real<std::cos>}};
  const auto found = builtins.find(name);
  return found == builtins.end() ? nullptr : found->second;
}

} // namespace hone::tune
