#include "jit/proposer.h"

#include "jit/schedule_search.h"
#include "jit/shortlist.h"
#include "support/error.h"

#include <llvm/ADT/STLExtras.h>

#include <chrono>
#include <ranges>

namespace hone::jit {
namespace {

using Outcome = protocol::FormReview::Outcome;
using pipeline::Recipe;

/// No tuned form is begun after this. The runtime stops a compile after 30 seconds, and then has nothing.
constexpr std::chrono::seconds timeBudget{5};
/// A few spilled registers may be worth more warps.
constexpr unsigned maxNewStackBytes = 32;
/// The schedules that the search extends in each round, and those that go through ptxas.
constexpr unsigned searchWidth = 4, maxSchedules = 5;

/// Whether the two differ in nothing but their names.
bool areAlike(const BuiltForm &first, const BuiltForm &second) {
  constexpr auto shape = &protocol::PlannedKernel::shape;
  return std::ranges::equal(first.code.plan.kernels, second.code.plan.kernels, {}, shape, shape) &&
         std::ranges::equal(first.kernels, second.kernels,
                            [](const AssembledKernel &one, const AssembledKernel &other) {
                              return one.resources.registers == other.resources.registers &&
                                     one.machineCode == other.machineCode;
                            });
}

std::string describeEstimate(const BuiltForm &form, const model::Demands &demands, double plainNanoseconds) {
  return fmt::format("{} registers, an estimated {:.1f} us for {:.1f}, limited by {}",
                     form.resources().registers, model::predictNanoseconds(demands) / 1e3,
                     plainNanoseconds / 1e3, nameOf(model::limiterOf(demands)));
}

class Proposer {
public:
  Proposer(FormBuilder &builder, const protocol::CompileRequest &request, protocol::CompileAnswer &answer)
      : builder_(builder), request_(request), answer_(answer), plain_(builder.plain()) {}

  /// Leaves out the steps that are refused.
  void proposeAskedFor(const Recipe &asked) {
    // A schedule's steps may be legal only together.
    const size_t whole = asked.schedule().size() > 1 ? asked.schedule().size() : 0;
    Recipe recipe{{asked.steps.begin(), asked.steps.begin() + static_cast<ptrdiff_t>(whole)}};
    const BuiltForm *form = whole ? tryRecipe(recipe) : nullptr;
    if (!form)
      recipe.steps.clear();
    for (const pipeline::RecipeStep &step : std::span(asked.steps).subspan(recipe.steps.size())) {
      recipe.steps.push_back(step);
      if (const BuiltForm *longer = tryRecipe(recipe))
        form = longer;
      else
        recipe.steps.pop_back();
    }
    if (form)
      propose(*form, describeRegisters(*form));
  }

  void proposeForOccupancy() {
    for (const Recipe &recipe : Recipe::proposedFor(pipeline::Goal::Occupancy)) {
      // A cap is tried only beside a form that it imitates.
      const BuiltForm *form = recipe.cap() && candidates_.empty() ? nullptr : tryRecipe(recipe);
      if (form && builder_.gainsOccupancy(*form))
        propose(*candidates_.emplace_back(form), describeRegisters(*form));
      else if (form)
        refuse(form->recipe,
               {describeRegisters(*form) + " would reach no step in occupancy", form->code.remark.line,
                "need fewer registers in the rest, or launch smaller blocks"});
    }
  }

  /// The form that is expected to gain most comes first, if there is one. It compiles no schedule.
  void reviewSchedules() {
    constexpr double noticeable = 0.95;
    const SearchResult found = searchSchedules(builder_, 1);
    std::vector<RatedSchedule> rated(found.schedules.begin(),
                                     found.schedules.begin() + !found.schedules.empty());
    std::vector<protocol::FormReview> refusals = found.refusals;
    for (const char *name : {"spread8", "ranges", "combine", "pad4"})
      if (const BuiltForm &form = builder_.build(Recipe::parse(name)); !form.isRefused())
        rated.push_back({Recipe::parse(name), model::predictNanoseconds(builder_.demandsOf(form))});
      else if (std::string_view(name) == "combine" && !form.code.remark.line.empty() &&
               !std::ranges::count(refusals, form.code.remark.text,
                                   [](const auto &review) { return review.remark.text; }))
        refusals.push_back({name, Outcome::Refused, form.code.remark});
    std::ranges::sort(rated, {}, &RatedSchedule::nanoseconds);
    for (const auto &[recipe, nanoseconds] : rated | std::views::take(1))
      if (nanoseconds < found.plainNanoseconds * noticeable)
        answer_.reviews.push_back({recipe.name(),
                                   Outcome::Proposed,
                                   {fmt::format("{}; an estimated {:.1f} us for {:.1f}", recipe.describe(),
                                                nanoseconds / 1e3, found.plainNanoseconds / 1e3)}});
    std::ranges::copy(refusals, std::back_inserter(answer_.reviews));
  }

  /// The best schedule of a short search, if it is far ahead.
  void proposeFavourite() {
    // The launches that wait for a larger kernel's variant would wait twice as long.
    constexpr unsigned mostInstructions = 2000;
    if (plain_.resources().instructions > mostInstructions)
      return;
    const SearchResult found = searchSchedules(builder_, 1);
    if (found.schedules.empty() || found.restsOnData ||
        !isSureGain(found.plainNanoseconds, found.schedules.front().nanoseconds))
      return;
    const BuiltForm *form = tryRecipe(found.schedules.front().recipe);
    if (!form || spills(*form))
      return;
    const model::Demands demands = builder_.demandsOf(*form);
    if (!isSureGain(found.plainNanoseconds, model::predictNanoseconds(demands)))
      return;
    propose(*form, describeEstimate(*form, demands, found.plainNanoseconds));
    answer_.variant.forms.back().isFavourite = true;
  }

  void proposeForSpeed() {
    const SearchResult found = searchSchedules(builder_, searchWidth);
    std::ranges::copy(found.refusals, std::back_inserter(answer_.reviews));
    const BuiltForm *scheduled = nullptr, *tuned = nullptr;
    for (const RatedSchedule &schedule : found.schedules | std::views::take(maxSchedules))
      keepFaster(scheduled, addCandidate(schedule.recipe));
    for (const Recipe &recipe : Recipe::proposedFor(pipeline::Goal::Speed))
      if (const BuiltForm *form = addCandidate(recipe); form && !recipe.cap()) {
        keepFaster(tuned, form);
        winBackWarps(*form);
      }
    if (builder_.hasHighRegisterPressure(plain_))
      addCandidate(Recipe::parse(fmt::format("spill_shared{}", builder_.blocksWithSpills())));
    addSpreads();
    addCopiesAhead(scheduled);
    addRegrouping();
    addForQueues(scheduled);
    if (scheduled)
      winBackWarps(*scheduled);
    if (scheduled && tuned)
      addCandidate(Recipe::parse(scheduled->recipe + "+" + tuned->recipe));
    proposeShortlist();
  }

private:
  /// Few threads get lanes enough to fill the device. Many get them only to coalesce their rows.
  void addSpreads() {
    constexpr unsigned fewestLanes = 4, mostLanes = 32;
    const double room = builder_.roomOnDevice();
    if (room < 2 && !llvm::is_contained({model::Limiter::L1, model::Limiter::L2, model::Limiter::Latency,
                                         model::Limiter::Dram},
                                        model::limiterOf(builder_.demandsOf(plain_))))
      return;
    const BuiltForm *best = nullptr;
    for (unsigned lanes = fewestLanes; lanes <= mostLanes; lanes *= 2) {
      const size_t before = candidates_.size();
      const BuiltForm *form = addCandidate(Recipe::parse(fmt::format("spread{}", lanes)));
      keepFaster(best, form);
      if (candidates_.size() == before || (!best && lanes > room))
        break;
    }
    if (best)
      addCandidate(Recipe::parse(best->recipe + "+prefetch"));
  }

  void addCopiesAhead(const BuiltForm *scheduled) {
    if (builder_.roomOnDevice() < 2)
      return;
    addCandidate(Recipe::parse("ahead"));
    if (scheduled)
      addCandidate(Recipe::parse(scheduled->recipe + "+ahead"));
  }

  /// The more threads are sorted together, the fewer warps stay mixed. The estimate cannot see that.
  void addRegrouping() {
    constexpr uint64_t enoughThreads = 512;
    const BuiltForm &alone = builder_.build(Recipe::parse("regroup"));
    const uint64_t blocks = enoughThreads / llvm::product_of(request_.launch.block);
    if (alone.isRefused() || blocks < 2 || builder_.roomOnDevice() > 1 ||
        !addCandidate(Recipe::parse(fmt::format("join_x{}+regroup", blocks))))
      addCandidate(Recipe::parse("regroup"));
  }

  void addForQueues(const BuiltForm *scheduled) {
    for (const Recipe &recipe : Recipe::proposedFor(pipeline::Goal::Queues)) {
      if (!addCandidate(recipe))
        continue;
      if (scheduled)
        addCandidate(Recipe::parse(scheduled->recipe + "+" + recipe.name()));
      // The search sees no gain in more loads in flight while the atomics hide it.
      if (recipe.name() == "combine" && !addCandidate(Recipe::parse("merge_x4+join_x4+combine")))
        addCandidate(Recipe::parse("coarse_x4+combine"));
    }
  }

  /// Null after a refusal.
  const BuiltForm *addCandidate(const Recipe &recipe) {
    const BuiltForm *form = tryRecipe(recipe);
    return form && !spills(*form) ? candidates_.emplace_back(form) : nullptr;
  }

  /// Only a form that is expected to gain is kept.
  void keepFaster(const BuiltForm *&best, const BuiltForm *form) const {
    const auto timeOf = [&](const BuiltForm &one) {
      return model::predictNanoseconds(builder_.demandsOf(one));
    };
    if (form && timeOf(*form) < timeOf(best ? *best : plain_))
      best = form;
  }

  /// Tries a cap on a form that holds fewer warps than the plain one.
  void winBackWarps(const BuiltForm &form) {
    if (builder_.residentThreads(form) < builder_.residentThreads(plain_) &&
        builder_.hasHighRegisterPressure(form))
      addCandidate(Recipe::parse(form.recipe + "+cap1"));
  }
  /// Null after a refusal.
  const BuiltForm *tryRecipe(const Recipe &recipe) {
    if (request_.round == protocol::Round::Tuning && std::chrono::steady_clock::now() > deadline_)
      return refuse(recipe.name(), {"there was no time left to compile it", "", "ask for it with HONE_FORM"});
    const BuiltForm &form = builder_.build(recipe);
    if (form.isRefused())
      return refuse(form.recipe, form.code.remark);
    std::vector known = {&plain_};
    known.insert(known.end(), candidates_.begin(), candidates_.end());
    for (const BuiltForm *other : known)
      if (areAlike(form, *other))
        return refuse(form.recipe,
                      {fmt::format("its machine code is that of '{}'", other->recipe), "", "leave it out"});
    return &form;
  }

  /// Refuses it if so.
  bool spills(const BuiltForm &form) {
    const unsigned stack = form.resources().stackBytes, before = plain_.resources().stackBytes;
    // Merged threads each have the plain form's arrays.
    const bool does =
        form.resources().spillBytes > plain_.resources().spillBytes && stack > before + maxNewStackBytes;
    if (does)
      refuse(form.recipe,
             {fmt::format("it would spill {} bytes", stack - before), "", "need fewer registers"});
    return does;
  }

  std::nullptr_t refuse(const std::string &recipe, protocol::Remark remark) {
    answer_.reviews.push_back({recipe, Outcome::Refused, std::move(remark)});
    return nullptr;
  }

  void propose(const BuiltForm &form, std::string text) {
    if (const std::string words = Recipe::parse(form.recipe).describe(); !words.empty())
      text = fmt::format("{}; {}", words, text);
    answer_.reviews.push_back({form.recipe, Outcome::Proposed, {std::move(text), form.code.remark.line}});
    answer_.variant.forms.push_back(builder_.pack(form));
  }

  std::string describeRegisters(const BuiltForm &form) const {
    return fmt::format("{} registers for {}", form.resources().registers, plain_.resources().registers);
  }

  void proposeShortlist() {
    std::vector<Contender> contenders;
    for (const BuiltForm *form : candidates_) {
      const Recipe recipe = Recipe::parse(form->recipe);
      const auto own = std::ranges::find_if(
          recipe.steps, [](const pipeline::RecipeStep &step) { return Recipe{{step}}.hasOwnEstimate(); });
      const bool isOwn = own != recipe.steps.end();
      contenders.push_back(
          {builder_.demandsOf(*form), isOwn ? own->transform->pass : "", isOwn && form->code.restsOnData});
    }
    const model::Demands plain = builder_.demandsOf(plain_);
    const std::vector<size_t> kept = shortlist(plain, contenders);
    const std::optional<size_t> favourite = favouriteOf(plain, contenders);
    for (size_t i = 0; i < candidates_.size(); ++i) {
      std::string text =
          describeEstimate(*candidates_[i], contenders[i].demands, model::predictNanoseconds(plain));
      if (std::ranges::count(kept, i)) {
        propose(*candidates_[i], std::move(text));
        answer_.variant.forms.back().isFavourite = i == favourite;
      } else {
        answer_.reviews.push_back({candidates_[i]->recipe, Outcome::Pruned, {std::move(text)}});
      }
    }
  }

  FormBuilder &builder_;
  const protocol::CompileRequest &request_;
  protocol::CompileAnswer &answer_;
  const BuiltForm &plain_;
  const std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + timeBudget;
  std::vector<const BuiltForm *> candidates_;
};

} // namespace

void proposeForms(FormBuilder &builder, const protocol::CompileRequest &request,
                  protocol::CompileAnswer &answer) {
  Proposer proposer(builder, request, answer);
  if (request.round == protocol::Round::Tuning)
    return proposer.proposeForSpeed();
  if (request.round == protocol::Round::Explaining)
    return proposer.reviewSchedules();
  answer.variant.forms.push_back(builder.pack(builder.plain()));
  if (request.recipe.empty()) {
    // A variant with data is large, and its launches would wait for these.
    if (request.assumed.tables.empty() && builder.hasHighRegisterPressure(builder.plain()))
      proposer.proposeForOccupancy();
    if (request.assumed.tables.empty())
      proposer.proposeFavourite();
    return;
  }
  Recipe recipe;
  try {
    recipe = Recipe::parse(request.recipe);
  } catch (const Error &error) {
    answer.warning = error.what();
  }
  proposer.proposeAskedFor(recipe);
}

} // namespace hone::jit
