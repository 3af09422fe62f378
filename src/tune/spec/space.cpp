#include "tune/spec/space.h"

#include <fmt/ranges.h>

#include <random>

namespace hone::tune {
namespace {

constexpr size_t maxParameters = 64;
/// Of a value against the conditions. They take a few seconds. A long condition counts as several.
constexpr uint64_t maxTrials = 20'000'000, stepsPerTrial = 16;

bool isIdentifier(std::string_view name) {
  const auto belongs = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  return !name.empty() && !std::isdigit(static_cast<unsigned char>(name[0])) &&
         std::ranges::all_of(name, belongs);
}

bool suits(const Value &value, std::string_view type) {
  if (type == "string")
    return value.is_string() && value.get<std::string>().find_first_of("\r\n") == std::string::npos;
  if (type == "float")
    return value.is_number() && std::isfinite(toReal(value));
  return (value.is_number_integer() || value.is_boolean()) && (type == "int" || toInteger(value) >= 0);
}

Parameter readParameter(const Field &field) {
  Parameter parameter{.name = field["Name"].text()};
  if (!isIdentifier(parameter.name))
    field["Name"].refuse("must be a name that a macro can have");
  field["Type"].oneOf({"int", "uint", "float", "bool", "string"});
  const Field values = field["Values"];
  std::set<Value> seen;
  for (const Value &value : values.value().is_array() ? values.value() : values.expression().evaluate()) {
    if (!suits(value, field["Type"].text()))
      values.refuse(fmt::format("has {}, which is no {}", value.is_array() ? "a list" : value.dump(),
                                field["Type"].text()));
    if (seen.insert(value).second)
      parameter.values.push_back(value);
  }
  if (parameter.values.empty())
    values.refuse("is empty");
  if (const Field preferred = field["Default"]) {
    const auto found = std::ranges::find_if(parameter.values, [&](const Value &value) {
      return isTrue(operatorFor("==")(value, preferred.value())) || Value(value.dump()) == preferred.value();
    });
    // Other tuners do not read the default, so published specs have some that are no value.
    if (found != parameter.values.end())
      parameter.preferred = found - parameter.values.begin();
  }
  return parameter;
}

/// Tests each condition as soon as its parameters have values, so a sparse space is not walked in full.
class Enumerator {
public:
  Enumerator(const Field &description, const Space &space)
      : description_(description), space_(space), parameters_(space.parameters()),
        conditions_(parameters_.size()), values_(parameters_.size()) {
    for (const Field &field : description["Conditions"].items()) {
      Expression condition = field["Expression"].expression(space.names());
      const size_t last = condition.used().empty() ? 0 : *condition.used().rbegin();
      conditions_[last].push_back(std::move(condition));
    }
  }

  std::vector<Configuration> all() && {
    extend(0, 0);
    if (found_.empty())
      description_["Conditions"].refuse("leave no configuration");
    return std::move(found_);
  }

  /// If the space is too large to list, those of some random combinations that meet the conditions.
  std::optional<std::vector<Configuration>> sample(uint64_t combinations, Configuration defaults) {
    constexpr size_t draws = 1 << 17, leastUseful = 256;
    if (combinations <= Space::maxSize)
      return std::nullopt;
    std::set<Configuration> drawn;
    std::mt19937_64 random(combinations);
    size_t hits = 0;
    for (size_t draw = 0; draw < draws; ++draw) {
      const Configuration one = draw == 0 ? defaults : random() % combinations;
      values_ = space_.valuesOf(one);
      if (std::ranges::all_of(conditions_, [&](const auto &tests) { return passes(tests); })) {
        drawn.insert(one);
        ++hits;
      }
    }
    // The estimate is rough, and listing a space that turns out too large would fail.
    const double estimate = static_cast<double>(hits) / draws * static_cast<double>(combinations);
    if (hits < leastUseful || estimate < 0.75 * Space::maxSize)
      return std::nullopt;
    return std::vector(drawn.begin(), drawn.end());
  }

private:
  bool passes(const std::vector<Expression> &tests) {
    return std::ranges::all_of(tests, [&](const Expression &test) {
      const uint64_t before = test.stepsTaken();
      const bool holds = test.holds(values_);
      trials_ += (test.stepsTaken() - before) / stepsPerTrial;
      return holds;
    });
  }

  void extend(size_t parameter, Configuration prefix) {
    if (parameter == parameters_.size()) {
      if (found_.size() == Space::maxSize)
        description_.refuse(fmt::format("has over {} configurations; give fewer values", Space::maxSize));
      return found_.push_back(prefix);
    }
    const std::vector<Value> &choices = parameters_[parameter].values;
    for (size_t position = 0; position < choices.size(); ++position) {
      trials_ += std::max<size_t>(conditions_[parameter].size(), 1);
      if (trials_ > maxTrials)
        description_.refuse(fmt::format("takes over {} tests to list; give fewer values, or put the "
                                        "parameters that have conditions first",
                                        maxTrials));
      values_[parameter] = choices[position];
      if (passes(conditions_[parameter]))
        extend(parameter + 1, prefix * choices.size() + position);
    }
  }

  const Field &description_;
  const Space &space_;
  const std::vector<Parameter> &parameters_;
  /// By the last parameter that they use.
  std::vector<std::vector<Expression>> conditions_;
  std::vector<Value> values_;
  std::vector<Configuration> found_;
  uint64_t trials_ = 0;
};

std::string shellWord(const std::string &word) {
  const auto isPlain = [](unsigned char c) { return std::isalnum(c) || std::strchr("_-+=.:/", c); };
  if (std::ranges::all_of(word, isPlain))
    return word;
  std::string quoted = "'";
  // nvcc would split the option at a comma.
  for (const char c : word)
    quoted += c == '\'' ? "'\\''" : c == ',' ? "\\," : std::string(1, c);
  return quoted + "'";
}

} // namespace

Space::Space(const Field &description) {
  const Field list = description["TuningParameters"];
  if (list.value().empty() || list.items().size() > maxParameters)
    list.refuse(fmt::format("must have 1 to {} items", maxParameters));
  uint64_t combinations = 1;
  for (const Field &field : list.items()) {
    Parameter parameter = readParameter(field);
    if (std::ranges::count(names_, parameter.name))
      field["Name"].refuse(fmt::format("repeats {}", parameter.name));
    if (__builtin_mul_overflow(combinations, parameter.values.size(), &combinations))
      description.refuse(fmt::format("has far over {} configurations; give fewer values", maxSize));
    names_.push_back(parameter.name);
    parameters_.push_back(std::move(parameter));
  }
  Configuration defaults = 0;
  for (uint64_t stride = combinations; const Parameter &parameter : parameters_) {
    strides_.push_back(stride /= parameter.values.size());
    defaults += parameter.preferred * stride;
  }
  Enumerator enumerator(description, *this);
  std::optional<std::vector<Configuration>> sample = enumerator.sample(combinations, defaults);
  isSample_ = sample.has_value();
  configurations_ = sample ? std::move(*sample) : std::move(enumerator).all();
}

Configuration Space::preferred() const {
  return std::ranges::max(configurations_, {}, [&](Configuration configuration) {
    size_t defaults = 0;
    for (size_t i = 0; i < parameters_.size(); ++i)
      defaults += positionIn(configuration, i) == parameters_[i].preferred;
    return defaults;
  });
}

std::vector<Value> Space::valuesOf(Configuration configuration) const {
  std::vector<Value> values;
  values.reserve(parameters_.size() + 1);
  for (size_t i = 0; i < parameters_.size(); ++i)
    values.push_back(parameters_[i].values[positionIn(configuration, i)]);
  return values;
}

std::string Space::flagsOf(Configuration configuration) const {
  std::vector<std::string> flags;
  for (const Value &value : valuesOf(configuration))
    flags.push_back(shellWord("-D" + names_[flags.size()] + "=" + macroText(value)));
  return fmt::to_string(fmt::join(flags, " "));
}

std::string macroText(const Value &value) {
  return value.is_string()    ? value.get<std::string>()
         : value.is_boolean() ? isTrue(value) ? "1" : "0"
                              : value.dump();
}

} // namespace hone::tune
