#include "tune/spec/expression.h"

#include "tune/spec/tokens.h"

#include <utility>

namespace hone::tune {

struct Expression::Scope {
  Scope(std::span<const Value> values, Work &total) : variables(values), work(total) { ++work.evaluations; }

  std::span<const Value> variables;
  Work &work;
  /// Those of comprehensions, by their position in the text.
  std::map<size_t, Value> locals;
  size_t itemsMade = 0;

  /// Every value passes through here when it is made or copied, which bounds both time and memory.
  Value counted(Value value) {
    count(value);
    return value;
  }

private:
  void count(const Value &value) {
    constexpr uint64_t freeSteps = 30'000'000, stepsPerEvaluation = 256;
    if (++work.steps > freeSteps + stepsPerEvaluation * work.evaluations)
      fail("it is too slow: {} evaluations have taken {} steps; simplify it", work.evaluations, work.steps);
    if (value.is_string())
      itemsMade += value.get_ref<const std::string &>().size();
    if (!value.is_array())
      return;
    itemsMade += value.size() + 1;
    if (itemsMade > 4 * maxListLength)
      fail("its lists are too long");
    for (const Value &item : value)
      count(item);
  }
};

namespace {

using Scope = Expression::Scope;
using Code = Expression::Code;
using Symbols = std::initializer_list<std::string_view>;

constexpr size_t maxDepth = 64;

Code constant(Value value) {
  return [value = std::move(value)](Scope &scope) { return scope.counted(value); };
}

/// By recursive descent, with Python's precedence. Chains of operators become loops, so only brackets and
/// prefixes make the code deeper.
class Parser {
public:
  Parser(std::string_view text, std::span<const std::string> variables, std::set<size_t> &used)
      : tokens_(tokensOf(text)), variables_(variables), used_(used) {}

  Code parseAll() {
    Code code = parseGroup("");
    if (at_ < tokens_.size())
      refuse();
    return code;
  }

private:
  std::string_view peek(size_t ahead = 0) const {
    return at_ + ahead < tokens_.size() ? tokens_[at_ + ahead] : "";
  }
  bool take(std::string_view token) { return peek() == token && (++at_, true); }
  std::string_view takeAny(Symbols symbols) {
    return std::ranges::find(symbols, peek()) != symbols.end() ? tokens_[at_++] : "";
  }
  void expect(std::string_view token) {
    if (!take(token))
      refuse();
  }
  [[noreturn]] void refuse() const {
    if (peek().empty())
      fail("it ends too early");
    fail("'{}' is not expected there", peek());
  }

  Code nested(const auto &parse) {
    if (++depth_ > maxDepth)
      fail("it is nested over {} deep", maxDepth);
    Code code = parse();
    --depth_;
    return code;
  }

  Code parseConditional() {
    return nested([&]() -> Code {
      Code chosen = parseOr();
      if (!take("if"))
        return chosen;
      Code test = parseOr();
      expect("else");
      return [chosen = std::move(chosen), test = std::move(test), other = parseConditional()](Scope &scope) {
        return isTrue(test(scope)) ? chosen(scope) : other(scope);
      };
    });
  }

  Code parseLogic(std::string_view word, bool stopsAt, Code (Parser::*parseOperand)()) {
    std::vector<Code> operands;
    do
      operands.push_back((this->*parseOperand)());
    while (take(word));
    if (operands.size() == 1)
      return std::move(operands[0]);
    return [operands = std::move(operands), stopsAt](Scope &scope) {
      Value value;
      for (const Code &operand : operands) {
        value = operand(scope);
        if (isTrue(value) == stopsAt)
          break;
      }
      return value;
    };
  }
  Code parseOr() { return parseLogic("or", true, &Parser::parseAnd); }
  Code parseAnd() { return parseLogic("and", false, &Parser::parseNot); }

  Code parseNot() {
    if (!take("not"))
      return parseComparison();
    return [operand = nested([&] { return parseNot(); })](Scope &scope) -> Value {
      return !isTrue(operand(scope));
    };
  }

  using Chain = std::vector<std::pair<Operator, Code>>;

  std::string_view takeComparison() {
    if (peek() != "not" || peek(1) != "in")
      return takeAny({"==", "!=", "<", ">", "<=", ">=", "in"});
    at_ += 2;
    return "not in";
  }

  Code parseComparison() {
    Code first = parseBinary(0);
    Chain rest;
    for (std::string_view symbol; !(symbol = takeComparison()).empty();)
      rest.emplace_back(operatorFor(symbol), parseBinary(0));
    if (rest.empty())
      return first;
    return [first = std::move(first), rest = std::move(rest)](Scope &scope) -> Value {
      Value left = first(scope);
      return std::ranges::all_of(rest, [&](const auto &link) {
        const Value before = std::exchange(left, link.second(scope));
        return isTrue(link.first(before, left));
      });
    };
  }

  static Code folded(Code first, Chain rest) {
    if (rest.empty())
      return first;
    return [first = std::move(first), rest = std::move(rest)](Scope &scope) {
      Value value = first(scope);
      for (const auto &[apply, operand] : rest)
        value = scope.counted(apply(value, operand(scope)));
      return value;
    };
  }

  Code parseBinary(size_t level) {
    static const Symbols levels[] = {{"|"}, {"^"}, {"&"}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "//", "%"}};
    if (level == std::size(levels))
      return parseUnary();
    Code first = parseBinary(level + 1);
    Chain rest;
    for (std::string_view symbol; !(symbol = takeAny(levels[level])).empty();)
      rest.emplace_back(operatorFor(symbol), parseBinary(level + 1));
    return folded(std::move(first), std::move(rest));
  }

  Code parseUnary() {
    const auto operand = [&] { return nested([&] { return parseUnary(); }); };
    if (const std::string_view sign = takeAny({"-", "+", "~"}); !sign.empty())
      return folded(constant(sign == "+" ? 1 : -1), {{operatorFor(sign == "~" ? "^" : "*"), operand()}});
    Code atom = parseAtom();
    Chain rest;
    while (take("[")) {
      rest.emplace_back(elementOf, parseConditional());
      expect("]");
    }
    if (take("**"))
      rest.emplace_back(operatorFor("**"), operand());
    return folded(std::move(atom), std::move(rest));
  }

  Code parseAtom() {
    if (take("("))
      return parseGroup(")");
    if (take("["))
      return parseList("]");
    const std::string_view token = peek();
    if (token.empty() || (token.size() == 1 && !isWordCharacter(token[0])))
      refuse();
    if (token[0] == '\'' || token[0] == '"')
      return ++at_, constant(std::string(token.substr(1, token.size() - 2)));
    if (isDigit(token[0]) || token[0] == '.')
      return ++at_, constant(numberIn(token));
    if (!isWordCharacter(token[0]))
      refuse();
    return parseName();
  }

  Code parseName() {
    if ((peek() == "math" || peek() == "np" || peek() == "numpy") && peek(1) == ".")
      at_ += 2;
    const std::string_view name = peek();
    ++at_;
    if (take("(")) {
      const Builtin function = builtinNamed(name);
      if (!function)
        fail("there is no function '{}'", name);
      const bool isGenerator = startOfClauses().has_value();
      return [function, isGenerator, arguments = parseList(")")](Scope &scope) {
        const Value list = arguments(scope);
        return scope.counted(isGenerator ? function({&list, 1})
                                         : function(list.get_ref<const Value::array_t &>()));
      };
    }
    if (const auto local = std::ranges::find(locals_.rbegin(), locals_.rend(), name, &Local::name);
        local != locals_.rend())
      return [key = local->key](Scope &scope) { return scope.counted(scope.locals.at(key)); };
    if (const auto variable = std::ranges::find(variables_, name); variable != variables_.end())
      return [index = *used_.insert(variable - variables_.begin()).first](Scope &scope) {
        return scope.counted(scope.variables[index]);
      };
    if (name == "True" || name == "true" || name == "False" || name == "false")
      return constant(name.size() == 4);
    fail("the name '{}' is unknown", name);
  }

  /// The position of the first of those tokens that is not inside further brackets.
  std::optional<size_t> findInGroup(std::string_view wanted) const {
    int open = 0;
    for (size_t at = at_; at < tokens_.size() && open >= 0; ++at) {
      const std::string_view token = tokens_[at];
      if (open == 0 && token == wanted)
        return at;
      open += (token == "(" || token == "[") - (token == ")" || token == "]");
    }
    return std::nullopt;
  }
  std::optional<size_t> startOfClauses() const { return findInGroup("for"); }

  /// One value, or a tuple, which is taken as a list.
  Code parseGroup(std::string_view end) {
    if (findInGroup(",") || startOfClauses())
      return parseList(end);
    Code code = parseConditional();
    expect(end);
    return code;
  }

  Code parseList(std::string_view end) {
    if (const auto clauses = startOfClauses())
      return parseComprehension(*clauses, end);
    std::vector<Code> items;
    while (!take(end)) {
      items.push_back(parseConditional());
      if (peek() != end)
        expect(",");
    }
    return [items = std::move(items)](Scope &scope) {
      Value list = Value::array();
      for (const Code &item : items)
        list.push_back(item(scope));
      return scope.counted(std::move(list));
    };
  }

  /// `for` with the variable's key, or `if`.
  struct Clause {
    std::optional<size_t> key;
    Code code;
  };

  static void collect(std::span<const Clause> clauses, const Code &item, Scope &scope, Value &list) {
    if (clauses.empty())
      return list.push_back(item(scope));
    const Value value = clauses[0].code(scope);
    if (!clauses[0].key) {
      if (isTrue(value))
        collect(clauses.subspan(1), item, scope, list);
      return;
    }
    if (!value.is_array())
      fail("{} is not a list", value.dump());
    for (const Value &next : value) {
      scope.locals[*clauses[0].key] = next;
      collect(clauses.subspan(1), item, scope, list);
    }
  }

  /// The clauses come first, as they give the item its variables.
  Code parseComprehension(size_t clausesAt, std::string_view end) {
    const size_t itemAt = std::exchange(at_, clausesAt), outerLocals = locals_.size(), outerDepth = depth_;
    std::vector<Clause> clauses;
    for (; !take(end); ++depth_) {
      std::optional<Local> local;
      if (!take("if")) {
        expect("for");
        local = {peek(), at_++};
        expect("in");
      }
      clauses.push_back(
          {local ? std::optional(local->key) : std::nullopt, nested([&] { return parseOr(); })});
      if (local)
        locals_.push_back(*local);
    }
    const size_t after = std::exchange(at_, itemAt);
    Code item = parseConditional();
    expect("for");
    at_ = after;
    depth_ = outerDepth;
    locals_.resize(outerLocals);
    return [clauses = std::move(clauses), item = std::move(item)](Scope &scope) {
      Value list = Value::array();
      collect(clauses, item, scope, list);
      return list;
    };
  }

  struct Local {
    std::string_view name;
    size_t key;
  };

  const std::vector<std::string_view> tokens_;
  const std::span<const std::string> variables_;
  std::set<size_t> &used_;
  std::vector<Local> locals_;
  size_t at_ = 0, depth_ = 0;
};

auto inField(const std::string &field, const auto &action) {
  try {
    return action();
  } catch (const Error &error) {
    fail("{}: {}", field, error.what());
  }
}

} // namespace

Expression::Expression(std::string field, std::string_view text, std::span<const std::string> variables)
    : field_(std::move(field)),
      code_(inField(field_, [&] { return Parser(text, variables, used_).parseAll(); })) {}

Value Expression::evaluate(std::span<const Value> values) const {
  Scope scope(values, work_);
  return inField(field_, [&] { return code_(scope); });
}

int64_t Expression::evaluateWhole(std::span<const Value> values) const {
  static const Builtin truncate = builtinNamed("int");
  const Value value = evaluate(values);
  return inField(field_, [&] { return toInteger(truncate({&value, 1})); });
}

bool Expression::holds(std::span<const Value> values) const {
  return inField(field_, [&] {
    try {
      Scope scope(values, work_);
      return isTrue(code_(scope));
    } catch (const DivisionByZero &) {
      return false;
    }
  });
}

} // namespace hone::tune
