#include "compiler/pipeline/recipe.h"

#include "compiler/schedule/schedule.h"
#include "protocol/variant.h"
#include "support/error.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace hone::pipeline {
namespace {

constexpr Transform transforms[] = {
#define HONE_TRANSFORM(name, function, ...) {.pass = name, __VA_ARGS__},
#include "compiler/transforms/transforms.def"
    // The registers of so many steps further in occupancy.
    {.prefix = "cap", .parameters = "[1-9]", .proposed = "1 2", .stage = Stage::Registers},
    // The occupancy of the best split, which is as good if the spills lie in the rare arm.
    {.prefix = "capped", .stage = Stage::Registers, .goal = Goal::Occupancy},
};

std::vector<RecipeStep> proposedSteps() {
  std::vector<RecipeStep> steps;
  for (const Transform &transform : transforms)
    for (const StringRef parameter : llvm::split(StringRef(transform.proposed), ' '))
      steps.push_back({&transform, parameter.str()});
  return steps;
}

RecipeStep parseStep(std::string_view name) {
  for (const Transform &transform : transforms)
    if (name.starts_with(transform.prefix) && name.find(';') == name.npos &&
        transform.takes(name.substr(transform.prefix.size())))
      return {&transform, std::string(name.substr(transform.prefix.size()))};
  std::vector<std::string> known;
  for (const RecipeStep &step : proposedSteps())
    known.push_back(step.name());
  fail("'{}' is not one of {}", name, fmt::join(known, ", "));
}

} // namespace

bool Transform::takes(std::string_view parameter) const {
  return parameters.empty()
             ? parameter.empty()
             : Regex(fmt::format(fmt::runtime(goal == Goal::Schedule ? "^({0})(;({0}))*$" : "^({})$"),
                                 parameters))
                   .match(parameter);
}

SmallVector<StringRef> Recipe::schedule() const {
  SmallVector<StringRef> found;
  for (const RecipeStep &step : steps)
    if (step.transform->goal == Goal::Schedule)
      found.push_back(step.parameter);
  return found;
}

std::string Recipe::describe() const {
  std::vector<std::string> parts;
  if (!schedule().empty())
    parts.push_back(schedule::describe(schedule()));
  for (const RecipeStep &step : steps)
    if (!step.transform->words.empty())
      parts.push_back(fmt::format(fmt::runtime(step.transform->words), step.parameter));
  return join(parts, ", ");
}

bool Recipe::hasOwnEstimate() const {
  return any_of(steps, [](const RecipeStep &step) {
    return is_contained({Goal::Filling, Goal::Queues}, step.transform->goal);
  });
}

std::vector<std::string> Recipe::passesOf(Stage stage) const {
  std::vector<std::string> all;
  for (const RecipeStep &step : drop_begin(steps, std::max<size_t>(schedule().size(), 1) - 1)) {
    const Transform &transform = *step.transform;
    if (transform.stage != stage)
      continue;
    const std::string pass =
        fmt::format("hone-{}<{}>", transform.pass,
                    transform.goal == Goal::Schedule ? join(schedule(), ";") : step.parameter);
    all.push_back(join(make_filter_range(std::array<StringRef, 3>{transform.before, pass, transform.after},
                                         std::not_fn(&StringRef::empty)),
                       ","));
  }
  return all;
}

Recipe Recipe::parse(std::string_view text) {
  if (std::cmp_greater_equal(std::ranges::count(text, '+'), maxSteps))
    fail("a recipe has at most {} steps", maxSteps);
  Recipe recipe;
  for (const StringRef name : llvm::split(StringRef(text), '+'))
    if (name != protocol::plainName) {
      const RecipeStep step = parseStep(name);
      recipe.steps.insert(std::ranges::upper_bound(recipe.steps, step.transform, {}, &RecipeStep::transform),
                          step);
    }
  for (const auto [first, second] : zip(recipe.steps, drop_begin(recipe.steps, !recipe.steps.empty())))
    if (first.transform == second.transform ? first.transform->goal != Goal::Schedule
                                            : first.transform->stage == Stage::Registers)
      fail("'{}' and '{}' cannot be combined", first.name(), second.name());
  return recipe;
}

std::vector<Recipe> Recipe::proposedFor(Goal goal) {
  std::vector<Recipe> recipes;
  for (const RecipeStep &step : proposedSteps())
    if (step.transform->goal == goal)
      recipes.push_back({{step}});
  return recipes;
}

std::string Recipe::name() const {
  return steps.empty() ? protocol::plainName : join(map_range(steps, std::mem_fn(&RecipeStep::name)), "+");
}

const RecipeStep *Recipe::cap() const {
  return !steps.empty() && steps.back().transform->stage == Stage::Registers ? &steps.back() : nullptr;
}

std::string listSteps() {
  std::string text;
  const Transform *last = nullptr;
  for (const RecipeStep &step : proposedSteps()) {
    text += !last ? "" : last == step.transform || last->stage == Stage::Registers ? " " : "\n";
    text += step.name();
    last = step.transform;
  }
  return text;
}

const Transform *findTransform(std::string_view pass, std::string_view parameter) {
  const auto *found = std::ranges::find_if(
      transforms, [&](const Transform &one) { return one.pass == pass && one.takes(parameter); });
  return found == std::end(transforms) ? nullptr : found;
}

} // namespace hone::pipeline
