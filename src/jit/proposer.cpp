#include "jit/proposer.h"

#include "jit/shortlist.h"
#include "support/error.h"

#include <chrono>

namespace hone::jit {
namespace {

using Outcome = protocol::FormReview::Outcome;
using pipeline::Recipe;

/// No tuned form is begun after this. The runtime stops a compile after 30 seconds, and then has nothing.
constexpr std::chrono::seconds timeBudget{5};
/// A few spilled registers may be worth more warps.
constexpr unsigned maxNewStackBytes = 32;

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

class Proposer {
public:
  Proposer(FormBuilder &builder, const protocol::CompileRequest &request, protocol::CompileAnswer &answer)
      : builder_(builder), request_(request), answer_(answer), plain_(builder.plain()) {}

  /// Leaves out the steps that are refused.
  void proposeAskedFor(const Recipe &asked) {
    Recipe recipe;
    const BuiltForm *form = nullptr;
    for (const pipeline::RecipeStep &step : asked.steps) {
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

  void proposeForSpeed() {
    std::vector<Recipe> recipes = Recipe::proposedFor(pipeline::Goal::Speed);
    for (size_t next = 0; next < recipes.size(); ++next) {
      const BuiltForm *form = tryRecipe(recipes[next]);
      if (!form)
        continue;
      if (const unsigned stack = form->resources().stackBytes;
          stack > plain_.resources().stackBytes + maxNewStackBytes) {
        refuse(form->recipe, {fmt::format("it would spill {} bytes", stack - plain_.resources().stackBytes),
                              "", "need fewer registers"});
        continue;
      }
      candidates_.push_back(form);
      // A cap may win back the warps that a transform has cost.
      if (!recipes[next].cap() && builder_.residentBlocks(*form) < builder_.residentBlocks(plain_))
        recipes.push_back(Recipe::parse(form->recipe + "+cap1"));
    }
    proposeShortlist();
  }

private:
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

  std::nullptr_t refuse(const std::string &recipe, protocol::Remark remark) {
    answer_.reviews.push_back({recipe, Outcome::Refused, std::move(remark)});
    return nullptr;
  }

  void propose(const BuiltForm &form, std::string text) {
    answer_.reviews.push_back({form.recipe, Outcome::Proposed, {std::move(text), form.code.remark.line}});
    answer_.variant.forms.push_back(builder_.pack(form));
  }

  std::string describeRegisters(const BuiltForm &form) const {
    return fmt::format("{} registers for {}", form.resources().registers, plain_.resources().registers);
  }

  model::Demands demandsOf(const BuiltForm &form) const {
    const gpu::BlockResources block = builder_.blockOf(form);
    return model::demandsOf(
        gpu::modelOfDevice(request_.deviceArch, std::max(request_.multiprocessors, 1U)),
        {.work = form.code.work,
         .blocks = request_.launch.evaluate(form.code.plan.kernels.front().shape.blocks()).value_or(1),
         .threads = block.threads,
         .sharedBytes = block.sharedBytes,
         .registers = block.registers,
         .code = form.resources().code});
  }

  void proposeShortlist() {
    std::vector<model::Demands> demands(candidates_.size());
    std::ranges::transform(candidates_, demands.begin(),
                           [&](const BuiltForm *form) { return demandsOf(*form); });
    const model::Demands plain = demandsOf(plain_);
    const std::vector<size_t> kept = shortlist(plain, demands);
    const std::optional<size_t> favourite = favouriteOf(plain, demands);
    for (size_t i = 0; i < candidates_.size(); ++i) {
      std::string text =
          fmt::format("{} registers, an estimated {:.1f} us for {:.1f}, limited by {}",
                      candidates_[i]->resources().registers, model::predictNanoseconds(demands[i]) / 1e3,
                      model::predictNanoseconds(plain) / 1e3, nameOf(model::limiterOf(demands[i])));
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
  answer.variant.forms.push_back(builder.pack(builder.plain()));
  if (request.recipe.empty()) {
    // A variant with data is large, and its launches would wait for these.
    if (request.assumed.tables.empty() && builder.hasHighRegisterPressure())
      proposer.proposeForOccupancy();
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
