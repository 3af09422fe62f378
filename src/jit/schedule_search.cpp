#include "jit/schedule_search.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace hone::jit {
namespace {

using pipeline::Recipe, pipeline::RecipeStep;

constexpr unsigned rounds = 3;
/// A schedule within this factor of the best may well be better.
constexpr double closeEnough = 1.25;
/// What each step, and each doubling of a thread's work, must be expected to gain. The estimate leaves out
/// their index arithmetic and their code for the edges.
constexpr double priceOfStep = 1.01;
/// The machine instructions that are rated in all, for each schedule that is kept from round to round. They
/// take about a tenth of a second.
constexpr uint64_t budget = 100'000;

/// What a round may add: single steps, and those that gain only together.
std::vector<Recipe> listMoves() {
  std::vector<Recipe> moves;
  const auto add = [&](const std::string &text) { moves.push_back(Recipe::parse(text)); };
  add("trim");
  for (const unsigned factor : {4, 2, 8})
    for (const char axis : {'x', 'y', 'z'}) {
      for (const char *verb : {"merge", "stride", "coarse", "join", "cut"})
        add(fmt::format("{}_{}{}", verb, axis, factor));
      // Blocks keep their size.
      add(fmt::format("merge_{0}{1}+join_{0}{1}", axis, factor));
    }
  for (const char *text :
       {"merge_x16", "merge_x16+join_x16", "merge_x16+join_x8", "cut_x16", "cut_x32", "join_x32",
        "merge_x4+join_x4+lanes_x", "merge_x2+join_x2+lanes_x", "lanes_x+join_x2", "lanes_x+join_x4",
        "lanes_y", "lanes_z", "order_y8", "order_z8", "order_y32"})
    add(text);
  // Members lie in one column of a grid that the kernel takes apart into rows.
  for (const unsigned row : {2, 4, 8, 16, 32})
    for (const unsigned factor : {4, 8})
      add(fmt::format("stride_bx{}+order_x{}", factor, row));
  // The lanes go to an axis along which the blocks are thin.
  for (const char axis : {'x', 'y', 'z'})
    for (const char *cut : {"", "+cut_x8", "+cut_x32", "+cut_y8", "+cut_y32"})
      add(fmt::format("lanes_b{0}+join_{0}32{1}", axis, cut));
  return moves;
}

/// "merge_x" for "merge_x4". A recipe has one step of each kind.
std::string_view kindOf(const RecipeStep &step) {
  const std::string_view text = step.parameter;
  return text.starts_with("lanes") ? "lanes" : text.substr(0, text.find_first_of("123456789"));
}

bool merges(const RecipeStep &step) {
  return std::ranges::any_of(std::array{"merge", "stride", "coarse"},
                             [&](const char *verb) { return step.parameter.starts_with(verb); });
}

std::optional<Recipe> extend(Recipe recipe, const Recipe &move) {
  for (const RecipeStep &step : move.steps) {
    if (std::ranges::count(recipe.steps, kindOf(step), kindOf))
      return std::nullopt;
    recipe.steps.push_back(step);
  }
  std::ranges::sort(recipe.steps, {},
                    [](const RecipeStep &step) { return std::pair(!merges(step), step.parameter); });
  // One step is left for a cap.
  return recipe.steps.size() < Recipe::maxSteps ? std::optional(recipe) : std::nullopt;
}

/// The steps that decide what a thread does, or all if each does its own work.
std::string familyOf(Recipe recipe) {
  if (std::ranges::any_of(recipe.steps, merges))
    std::erase_if(recipe.steps, std::not_fn(merges));
  return recipe.name();
}

/// What sets a schedule apart from those that do much the same: the axes that it merges along, and whether it
/// merges the neighbours whose accesses join. One that merges nothing has its kinds of steps.
std::set<std::string_view> styleOf(const Recipe &recipe) {
  const bool mergesAny = std::ranges::any_of(recipe.steps, merges);
  std::set<std::string_view> style;
  for (const RecipeStep &step : recipe.steps)
    if (const std::string_view kind = kindOf(step); !mergesAny || kind == "merge_x" || kind == "lanes")
      style.insert(kind);
    else if (merges(step))
      style.insert(kind.substr(kind.size() - 1));
  return style;
}

class Search {
public:
  explicit Search(const FormBuilder &builder) : builder_(builder) {}

  SearchResult run(unsigned width) && {
    const uint64_t most = width * budget / std::max(builder_.plain().resources().instructions, 1U);
    const std::vector<Recipe> moves = listMoves();
    rate({});
    if (all_.empty())
      return {};
    const Candidate plain = all_.front();
    result_.plainNanoseconds = plain.nanoseconds;
    std::set<std::string> seen, extended;
    for (unsigned round = 0; round < rounds; ++round) {
      std::vector<Recipe> best;
      for (const Candidate &candidate : bestOfFamilies())
        if (best.size() < width && candidate.score <= plain.score &&
            extended.insert(candidate.recipe.name()).second)
          best.push_back(candidate.recipe);
      for (const Recipe &recipe : best)
        for (const Recipe &move : moves)
          if (const std::optional<Recipe> next = extend(recipe, move);
              next && seen.insert(next->name()).second && all_.size() <= most)
            rate(*next);
    }
    // The estimate errs alike for schedules of one style, so other styles come before those.
    std::set<std::set<std::string_view>> styles;
    std::vector<RatedSchedule> alike;
    const std::vector<Candidate> best = bestOfFamilies();
    for (const Candidate &candidate : best)
      if (!candidate.recipe.steps.empty() && candidate.nanoseconds < plain.nanoseconds) {
        const bool isNew = styles.insert(styleOf(candidate.recipe)).second &&
                           candidate.score < best.front().score * closeEnough;
        (isNew ? result_.schedules : alike).push_back(candidate);
      }
    std::ranges::copy(alike, std::back_inserter(result_.schedules));

    return std::move(result_);
  }

private:
  struct Candidate : RatedSchedule {
    double score;
  };

  void rate(const Recipe &recipe) {
    const pipeline::Forecast forecast = builder_.forecast(recipe);
    if (forecast.refusal) {
      if (recipe.steps.size() == 1 && !forecast.isMisfit && reasons_.insert(forecast.refusal->text).second)
        result_.refusals.push_back(
            {recipe.name(), protocol::FormReview::Outcome::Refused, *forecast.refusal});
      return;
    }
    result_.restsOnData |= forecast.restsOnData;
    if (const std::optional<model::Demands> demands = builder_.demandsOf(forecast.profile)) {
      const double time = model::predictNanoseconds(*demands);
      // The last step has changed nothing.
      if (std::ranges::any_of(all_, [&](const Candidate &known) {
            return known.nanoseconds == time && known.recipe.steps.size() < recipe.steps.size();
          }))
        return;
      const double steps = static_cast<double>(recipe.steps.size()) + std::log2(forecast.members);
      const double score = time * std::pow(priceOfStep, steps);
      all_.insert(std::ranges::upper_bound(all_, score, {}, &Candidate::score), {{recipe, time}, score});
    }
  }

  std::vector<Candidate> bestOfFamilies() const {
    std::vector<Candidate> best;
    std::set<std::string> families;
    for (const Candidate &candidate : all_)
      if (families.insert(familyOf(candidate.recipe)).second)
        best.push_back(candidate);
    return best;
  }

  const FormBuilder &builder_;
  /// The best first.
  std::vector<Candidate> all_;
  std::set<std::string> reasons_;
  SearchResult result_;
};

} // namespace

SearchResult searchSchedules(const FormBuilder &builder, unsigned width) {
  return Search(builder).run(width);
}

} // namespace hone::jit
