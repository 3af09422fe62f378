#include "jit/tuned_forms.h"

#include "gpu/occupancy.h"
#include "jit/machine_code.h"
#include "jit/shortlist.h"
#include "support/arithmetic.h"
#include "support/error.h"

#include <chrono>

namespace hone::jit {
namespace {

struct Recipe {
  const char *name;
  ir::Tuning tuning{};
  /// How many steps in occupancy a limit on its registers is to gain.
  unsigned steps = 0;
};

constexpr Recipe recipes[] = {
    {protocol::forms::prefetch, {.prefetches = true}},
    {protocol::forms::unrollMore, {.unrolling = ir::Unrolling::More}},
    {protocol::forms::unrollLess, {.unrolling = ir::Unrolling::Less}},
    {.name = protocol::forms::cap1, .steps = 1},
    {.name = protocol::forms::cap2, .steps = 2},
    {protocol::forms::coarseX2, {.coarsening = {0, 2}}},
    {protocol::forms::coarseY2, {.coarsening = {1, 2}}},
    {protocol::forms::coarseX4, {.coarsening = {0, 4}}},
    {protocol::forms::coarseY4, {.coarsening = {1, 4}}},
};

/// No form is begun after this. The runtime stops a compile after 30 seconds, and then has nothing.
constexpr std::chrono::seconds timeBudget{5};
/// A few spilled registers may be worth more warps.
constexpr unsigned maxNewStackBytes = 32;

struct Proposal {
  const Recipe *recipe;
  AssembledPart part;
};

std::string withEntryName(const pipeline::PartCode &code, const std::string &entryName) {
  std::string ptx = code.ptx;
  for (size_t at = 0; (at = ptx.find(code.entryName, at)) != std::string::npos; at += entryName.size())
    ptx.replace(at, code.entryName.size(), entryName);
  return ptx;
}

class Proposer {
public:
  Proposer(const pipeline::VariantCompiler &compiler, const PartAssembler &assembler,
           const protocol::VariantRequest &request, const std::string &entryName)
      : compiler_(compiler), assembler_(assembler), request_(request),
        architecture_(gpu::architectureOf(request.deviceArch)),
        plain_(assembler.assemble(compiler.compile(ir::Tuning(), entryName).parts.front())) {}

  /// Throws an Error that says why not.
  void propose(const Recipe &recipe) {
    const std::string entryName = plain_.code.entryName + "_" + recipe.name;
    AssembledPart part = recipe.steps ? cap(recipe.steps, entryName) : tune(recipe.tuning, entryName);
    checkStack(part, plain_);
    if (blocksAt(part.resources.registers) == 0)
      fail("a block would not fit with {} registers", part.resources.registers);
    if (request_.form.empty() && part.resources.stackBytes > plain_.resources.stackBytes + maxNewStackBytes)
      fail("it would spill {} bytes", part.resources.stackBytes - plain_.resources.stackBytes);
    if (haveSameMachineCode(part, plain_))
      fail("its machine code is that of 'plain'");
    for (const Proposal &earlier : proposals)
      if (haveSameMachineCode(part, earlier.part))
        fail("its machine code is that of '{}'", earlier.recipe->name);
    proposals.push_back({&recipe, std::move(part)});
  }

  model::PaperMetrics plainMetrics() const { return measure(plain_, 1); }

  model::PaperMetrics measure(const AssembledPart &part, unsigned coarsening) const {
    const uint64_t blocks = uint64_t{request_.grid[0]} * request_.grid[1] * request_.grid[2] / coarsening;
    const uint64_t resident = std::min<uint64_t>(blocksAt(part.resources.registers),
                                                 divideRoundingUp(blocks, request_.multiprocessors));
    return model::paperMetrics(
        {.instructions = part.code.work.instructions,
         .regions = part.code.work.regions,
         .threads = static_cast<double>(blocks) * request_.blockThreads,
         .warpsPerBlock = static_cast<unsigned>(divideRoundingUp(request_.blockThreads, 32)),
         .residentBlocks = static_cast<unsigned>(std::max<uint64_t>(resident, 1))});
  }

  std::vector<Proposal> proposals;

private:
  unsigned blocksAt(unsigned registers) const {
    return gpu::residentBlocks(architecture_, {request_.blockThreads, registers, request_.sharedBytes});
  }

  AssembledPart tune(const ir::Tuning &tuning, const std::string &entryName) const {
    if (const auto [axis, factor] = tuning.coarsening; request_.grid[axis] % factor != 0)
      fail("{} does not divide the grid", factor);
    pipeline::FormCode code = compiler_.compile(tuning, entryName);
    if (code.parts.empty())
      fail("{}", code.remark.text);
    if (code.parts.front().ptx == withEntryName(plain_.code, entryName))
      fail("it changes nothing");
    return assembler_.assemble(std::move(code.parts.front()));
  }

  AssembledPart cap(unsigned steps, const std::string &entryName) const {
    unsigned registers = plain_.resources.registers;
    for (; steps > 0; --steps)
      if (const auto step =
              gpu::nextRegisterStep(architecture_, {request_.blockThreads, registers, request_.sharedBytes}))
        registers = *step;
      else
        fail("fewer registers would reach no step in occupancy");
    auto part = assembler_.assembleCapped({entryName, withEntryName(plain_.code, entryName)}, registers);
    if (!part)
      fail("the kernel has a limit on its registers already");
    // Only the machine code shows what ptxas has to recompute or spill.
    part->code.work = plain_.code.work;
    part->code.work.instructions *=
        static_cast<double>(part->resources.instructions) / std::max(plain_.resources.instructions, 1U);
    return std::move(*part);
  }

  const pipeline::VariantCompiler &compiler_;
  const PartAssembler &assembler_;
  const protocol::VariantRequest &request_;
  const gpu::Architecture &architecture_;
  const AssembledPart plain_;
};

} // namespace

void proposeTunedForms(const pipeline::VariantCompiler &compiler, const PartAssembler &assembler,
                       const protocol::VariantRequest &request, protocol::Variant &variant) {
  const auto deadline = std::chrono::steady_clock::now() + timeBudget;
  const bool forced = !request.form.empty();
  Proposer proposer(compiler, assembler, request, variant.entryName);
  for (const Recipe &recipe : recipes)
    try {
      if (!forced && std::chrono::steady_clock::now() > deadline)
        fail("there was no time left to compile it");
      if (!forced || request.form == recipe.name)
        proposer.propose(recipe);
    } catch (const Error &error) {
      variant.notes.push_back(fmt::format("no form '{}': {}", recipe.name, error.what()));
    }

  std::vector<model::PaperMetrics> metrics;
  metrics.reserve(proposer.proposals.size());
  for (const auto &[recipe, part] : proposer.proposals)
    metrics.push_back(proposer.measure(part, recipe->tuning.coarsening.factor));
  const model::PaperMetrics plain = proposer.plainMetrics();
  const std::vector<size_t> kept = shortlist(plain, metrics);
  for (size_t i = 0; i < metrics.size(); ++i) {
    const auto &[recipe, part] = proposer.proposals[i];
    const bool keeps = forced || std::ranges::count(kept, i) > 0;
    variant.notes.push_back(
        fmt::format("{} '{}': {} registers, {:.2f} of plain's efficiency, {:.2f} of its utilization",
                    keeps ? "proposing" : "pruning", recipe->name, part.resources.registers,
                    metrics[i].efficiency / plain.efficiency,
                    plain.utilization > 0 ? metrics[i].utilization / plain.utilization : 1));
    if (keeps)
      variant.forms.push_back(
          {.name = recipe->name, .parts = {assembler.pack(part)}, .coarsening = recipe->tuning.coarsening});
  }
}

} // namespace hone::jit
