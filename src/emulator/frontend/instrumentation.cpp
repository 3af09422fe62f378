#include "emulator/frontend/instrumentation.h"

#include "emulator/check/check_ops.h"
#include "emulator/check/check_plan.h"
#include "emulator/decode/register_file.h"

namespace hone::emulator {
namespace {

using namespace check_ops;
using Kind = ptx::Operand::Kind;
using ptx::Space;
using ptx::Type;
using ptx::Unit;
using Action = RaceFinder::Action;
using Strength = RaceFinder::Strength;

bool hasAny(const Decoder &decoder, std::initializer_list<std::string_view> modifiers) {
  return std::ranges::any_of(modifiers, [&](std::string_view modifier) { return decoder.has(modifier); });
}

CheckPlan &planOf(const Decoder &decoder) {
  assert(dynamic_cast<CheckPlan *>(decoder.kernel().observers.get()));
  return static_cast<CheckPlan &>(*decoder.kernel().observers);
}

int64_t siteOf(Decoder &decoder) {
  std::vector<Site> &sites = planOf(decoder).sites;
  const Site here{&decoder.routine(), decoder.instructionIndex(), decoder.blockIndex()};
  if (sites.empty() || sites.back() != here)
    sites.push_back(here);
  return sites.size() - 1;
}

std::vector<Slot> taintsIn(Decoder &decoder, std::span<const ptx::Operand> operands) {
  std::vector<Slot> taints;
  for (const ptx::Operand &operand : operands)
    operand.visit([&](const ptx::Operand &part) {
      if (const Slot taint = decoder.taintOf(part))
        taints.push_back(taint);
    });
  return taints;
}

Slot taintOrNone(Decoder &decoder, const ptx::Operand &operand) {
  const Slot taint = decoder.taintOf(operand);
  return taint ? taint : decoder.constant(Taint{0});
}

void emitUse(Decoder &decoder, const ptx::Operand &operand, Effect effect) {
  for (const Slot taint : taintsIn(decoder, {&operand, 1}))
    decoder.emit(
        {.run = use, .slots = {taint}, .immediate = siteOf(decoder), .mode = static_cast<uint8_t>(effect)});
}

// How taints pass through registers.

Taint afterMove(Taint a, Taint b) { return std::max(a, b); }
Taint afterArithmetic(Taint a, Taint b) { return (a | b) != 0 ? std::max(a, b) | seriousTaint : 0; }
/// Padding that is packed into one word with a known value is lost from sight.
Taint afterPacking(Taint a, Taint b) { return (a | b) & seriousTaint ? std::max(a, b) : std::min(a, b); }
Taint afterSelection(Taint a, Taint b, Taint ofCondition, bool condition) {
  return ofCondition != 0 ? ofCondition | seriousTaint : condition ? a : b;
}
/// A known operand that is `Decisive` settles the result alone.
template <bool Decisive> Taint afterLogic(Taint ofA, Taint ofB, bool a, bool b) {
  return (ofA == 0 && a == Decisive) || (ofB == 0 && b == Decisive) ? 0 : std::max(ofA, ofB);
}
template <class W> Taint unlessMasked(Taint taint, Taint ofMask, W mask) {
  return ofMask == 0 && mask == 0 ? 0 : taint;
}

Computation passageOf(const Decoder &decoder) {
  using enum Opcode;
  const ptx::Instruction &instruction = decoder.instruction();
  if (instruction.is(Mov, And, Or, Prmt, Bfi, Shf, Lop3))
    return lanewise<afterPacking>();
  const bool movesBytes =
      instruction.is(Shl, Shr) && decoder.operand(2).isImmediate() && decoder.operand(2).value % 8 == 0;
  const bool onlyMoves = movesBytes || instruction.is(Bfe, Cvta) ||
                         (instruction.opcode == Cvt && !hasAny(decoder, {"f16", "bf16", "f32", "f64"}));
  return onlyMoves ? lanewise<afterMove>() : lanewise<afterArithmetic>();
}

/// The taint of the instruction's results.
Slot combineSources(Decoder &decoder) {
  const std::vector<ptx::Operand> &operands = decoder.instruction().operands;
  const auto taint = [&](size_t position) { return taintOrNone(decoder, decoder.operand(position)); };
  const auto predicate = [&](size_t position) { return decoder.source(position, Type::Pred); };
  if (decoder.opcode() == Opcode::Selp)
    return decoder.compute(lanewise<afterSelection>(), {taint(1), taint(2), taint(3), predicate(3)});
  if (decoder.instruction().is(Opcode::And, Opcode::Or) && decoder.has("pred"))
    return decoder.compute(decoder.opcode() == Opcode::Or ? lanewise<afterLogic<true>>()
                                                          : lanewise<afterLogic<false>>(),
                           {taint(1), taint(2), predicate(1), predicate(2)});

  const std::vector<Slot> sources = taintsIn(decoder, std::span(operands).subspan(1));
  if (sources.empty())
    return decoder.constant(Taint{0});
  const Computation passage = passageOf(decoder);
  Slot combined = decoder.compute(passage, {sources.front(), sources.back()});
  for (size_t index = 1; index + 1 < sources.size(); ++index)
    decoder.emit(passage, {combined, combined, sources[index]});
  if (decoder.opcode() == Opcode::And) {
    const Type type = decoder.takeType();
    for (const size_t position : {1, 2})
      decoder.emit(Decoder::forWord(type, []<class W> { return lanewise<unlessMasked<W>>(); }),
                   {combined, combined, taint(position), decoder.source(position, type)});
  }
  return combined;
}

void giveResults(Decoder &decoder, Slot taint) {
  if (!hasResult(decoder.instruction()))
    return;
  const std::vector<Slot> results = taintsIn(decoder, {&decoder.operand(0), 1});
  for (const Slot result : results)
    decoder.copy(result, taint, Type::B32);
}

void clearResults(Decoder &decoder) { giveResults(decoder, decoder.constant(Taint{0})); }

// Memory.

/// Whether the load is in a loop that keeps its address the same.
bool isPoll(const Decoder &decoder, const ptx::Operand &address) {
  constexpr size_t longestLoop = 256;
  const std::vector<ptx::Instruction> &code = decoder.routine().body.instructions;
  const size_t load = &decoder.instruction() - code.data();
  for (size_t last = load; last < std::min(code.size(), load + longestLoop); ++last) {
    if (code[last].opcode != Opcode::Bra || code[last].operands[0].index > load)
      continue;
    const auto loop = std::span(code).first(last).subspan(code[last].operands[0].index);
    // An address may be computed anew in each round, from values that do not change.
    const auto varies = [&](const auto &self, const ptx::Operand &operand, unsigned depth) -> bool {
      return operand.kind == Kind::Register && std::ranges::any_of(loop, [&](const ptx::Instruction &writer) {
               return hasResult(writer) && writer.operands[0].kind == Kind::Register &&
                      writer.operands[0].index == operand.index &&
                      (depth == 0 ||
                       std::ranges::any_of(std::span(writer.operands).subspan(1), [&](const auto &source) {
                         return self(self, source, depth - 1);
                       }));
             });
    };
    const bool storesVolatile = std::ranges::any_of(loop, [](const ptx::Instruction &other) {
      return other.opcode == Opcode::St && other.has("volatile") && !other.has("local");
    });
    return !storesVolatile && !varies(varies, address.elements[0], 4);
  }
  return false;
}

Strength strengthOf(Decoder &decoder, const ptx::Operand &address) {
  if (effectsOf(decoder.instruction()).has(ptx::Effect::Atomic))
    return decoder.has("cas") ? Strength::Comparing : Strength::Atomic;
  if (hasAny(decoder, {"relaxed", "acquire", "release"}))
    return Strength::Atomic;
  if (!decoder.has("volatile"))
    return Strength::Plain;
  const bool polls = decoder.opcode() == Opcode::Ld && isPoll(decoder, address);
  planOf(decoder).pollsVolatile |= polls;
  return polls ? Strength::Atomic : Strength::Volatile;
}

void instrumentAccess(Decoder &decoder, ptx::Effects effects) {
  const bool givesResult = rolesOf(decoder.instruction()) == ptx::Roles::Result;
  const Action action = effects.has(ptx::Effect::Atomic) ? Action::Update
                        : givesResult                    ? Action::Read
                                                         : Action::Write;
  const size_t position = givesResult ? 1 : 0;
  const AddressOperand address = decoder.address(position, decoder.takeSpace());
  if (address.space == Space::Param || address.space == Space::Const)
    return clearResults(decoder);

  const Type type = decoder.takeType();
  const Strength strength = strengthOf(decoder, decoder.operand(position));
  const std::span<const ptx::Operand> data = decoder.parts(action == Action::Read ? 0 : position + 1);
  CheckedAccess access{.action = action,
                       .strength = strength,
                       .releases = hasAny(decoder, {"release", "acq_rel", "exch", "cas"}),
                       .replaces = decoder.has("exch"),
                       .address = address,
                       .elementBytes = ptx::sizeOf(type),
                       .elements = static_cast<unsigned>(data.size())};
  const unsigned size = access.elementBytes * access.elements;
  decoder.require(size <= 32 && std::has_single_bit(size));
  if (action == Action::Read && decoder.usedBytes() != 0)
    access.unusedTail = size - std::min<unsigned>(size, std::bit_width(decoder.usedBytes()));
  for (const ptx::Operand &element : action == Action::Read ? data.first(0) : data) {
    access.valueTaints.push_back(decoder.taintOf(element));
    if (action == Action::Write && type != Type::B128)
      access.values.push_back(decoder.source(element, type));
  }
  if (givesResult)
    for (const ptx::Operand &element : decoder.parts(0))
      access.resultTaints.push_back(decoder.taintOf(element));
  if (address.space == Space::Shared || address.space == Space::Generic)
    planOf(decoder).sharedGranule = std::min(planOf(decoder).sharedGranule, size);
  decoder.emit({.run = checkAccess, .immediate = decoder.keep(std::move(access))});
}

// Synchronisation.

Op instrumentCollective(Decoder &decoder) {
  Op check{.run = checkCollective, .immediate = siteOf(decoder), .mode = decoder.opcode() == Opcode::Shfl};
  // Each bit of a ballot is one lane's, and programs mask those that they do not want.
  if (decoder.instruction().is(Opcode::Shfl, Opcode::Redux, Opcode::Vote) && !decoder.has("ballot")) {
    decoder.emit({publishTaint, {taintOrNone(decoder, decoder.operand(1))}});
    check.slots[0] = decoder.taintOf(decoder.parts(0)[0]);
  }
  clearResults(decoder);
  return check;
}

Op instrumentBarrier(Decoder &decoder) {
  if (decoder.has("warp"))
    return instrumentCollective(decoder);
  if (decoder.has("cluster"))
    return {.run = checkClusterWait};
  clearResults(decoder);
  return {.run = checkBarrier,
          .immediate = siteOf(decoder),
          .mode = decoder.opcode() == Opcode::Bar || decoder.has("aligned")};
}

// The registers of a wgmma.

void watchRegisters(Decoder &decoder) {
  const std::span<const ptx::Operand> operands = decoder.instruction().operands;
  const size_t results = hasResult(decoder.instruction());
  decoder.emit(
      {.run = touchRegisters,
       .immediate = decoder.keep(Registers{siteOf(decoder), taintsIn(decoder, operands.first(results)),
                                           taintsIn(decoder, operands.subspan(results))}),
       .mode = decoder.opcode() == Opcode::Mov});
}

Op instrumentWarpgroup(Decoder &decoder) {
  if (decoder.has("commit_group"))
    decoder.emit({.run = commitProducts});
  if (decoder.has("wait_group")) {
    decoder.emit({.run = awaitProducts, .immediate = static_cast<int64_t>(decoder.operand(0).value)});
    return instrumentBarrier(decoder);
  }
  if (!decoder.has("mma_async"))
    return {};
  // Descriptors are read at once.
  const bool aIsShared = decoder.operand(1).kind != Kind::List;
  for (size_t position = aIsShared ? 1 : 2; position <= 2; ++position)
    emitUse(decoder, decoder.operand(position), Effect::Addresses);
  decoder.emit({.run = reserveRegisters,
                .immediate = decoder.keep(Registers{siteOf(decoder), taintsIn(decoder, decoder.parts(0)),
                                                    taintsIn(decoder, decoder.operand(1).elements)})});
  return instrumentCollective(decoder);
}

bool namesParameter(const Decoder &decoder) {
  return decoder.opcode() == Opcode::Ld && decoder.has("param") && decoder.operand(1).kind == Kind::Address &&
         decoder.operand(1).elements[0].kind == Kind::Variable;
}

} // namespace

void instrumentGuard(Decoder &decoder) {
  if (decoder.isGuarded())
    emitUse(decoder, *decoder.instruction().guard, Effect::Decides);
}

Op instrument(Decoder &decoder) {
  const ptx::Instruction &instruction = decoder.instruction();
  const Opcode opcode = instruction.opcode;
  if (opcode == Opcode::Wgmma)
    return instrumentWarpgroup(decoder);
  if (decoder.kernel().usesWarpgroups)
    watchRegisters(decoder);
  const Unit unit = unitOf(opcode);
  const ptx::Effects effects = effectsOf(instruction);
  // The emulator takes a discard for a hint, and keeps the bytes.
  const bool movesData =
      unit == Unit::LoadStore && !effects.has(ptx::Effect::Prefetches) && opcode != Opcode::Discard;
  const bool callsChecker = movesData || unit == Unit::Copy || opcode == Opcode::Mbarrier;
  // Parameters need no site, so in a system call it stays that of the program's call.
  if (callsChecker ? !namesParameter(decoder) : opcode == Opcode::Call)
    decoder.emit({.run = enterSite, .immediate = siteOf(decoder)});
  for (const ptx::Operand &operand : instruction.operands)
    if (operand.kind == Kind::Address && (callsChecker || unit == Unit::Tensor))
      emitUse(decoder, operand, Effect::Addresses);

  if (movesData && !effects.has(ptx::Effect::Asynchronous))
    instrumentAccess(decoder, effects);
  else if (instruction.is(Opcode::Bar, Opcode::Barrier))
    return instrumentBarrier(decoder);
  else if (instruction.is(Opcode::Fence, Opcode::Membar))
    decoder.emit({.run = noteFence});
  else if (opcode == Opcode::Devrt)
    decoder.emit({.run = trustStack});
  else if (opcode == Opcode::Brx)
    emitUse(decoder, decoder.operand(0), Effect::Decides);
  else if (unit == Unit::Texture && effects.has(ptx::Effect::WritesMemory))
    emitUse(decoder, decoder.operand(1), Effect::Stored);
  else if (effects.has(ptx::Effect::Collective) && unit != Unit::Control)
    return instrumentCollective(decoder);
  else if (hasResult(instruction))
    giveResults(decoder, combineSources(decoder));
  return {};
}

} // namespace hone::emulator
