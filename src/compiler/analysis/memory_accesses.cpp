#include "compiler/analysis/memory_accesses.h"

#include "compiler/analysis/printing.h"
#include "compiler/ir/address_spaces.h"
#include "compiler/ir/inline_ptx.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/MemoryLocation.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace hone::analysis {
namespace {

MemoryAccess describe(Instruction &instruction, const MemoryLocation &location, bool writes) {
  MemoryAccess access{.instruction = &instruction,
                      .pointer = const_cast<Value *>(location.Ptr),
                      .size = location.Size.hasValue() ? location.Size.getValue().getFixedValue() : 0,
                      .writes = writes,
                      .plain = !instruction.isVolatile() && !instruction.isAtomic()};
  SmallVector<const Value *> objects;
  getUnderlyingObjects(location.Ptr, objects, nullptr, /*MaxLookup=*/0);
  for (const Value *object : objects)
    if (const auto place = ir::placeOf(object))
      access.roots.emplace_back(const_cast<Value *>(object), *place);
    else
      access.mayBeAnywhere |= !isOutOfReach(object);
  // A choice between a buffer and, say, shared memory is in no one group.
  access.mayBeAnywhere |= !access.roots.empty() && access.roots.size() < objects.size();
  return access;
}

/// LLVM gives these unknown effects, but they change no memory and order only the threads of one block.
bool isHarmless(const CallBase &call) {
  const Function *callee = call.getCalledFunction();
  const StringRef name = callee ? callee->getName() : "";
  const auto *intrinsic = dyn_cast<IntrinsicInst>(&call);
  return call.onlyAccessesInaccessibleMemory() || (intrinsic && intrinsic->isAssumeLikeIntrinsic()) ||
         name.starts_with("llvm.nvvm.barrier.cta") || name == "llvm.nvvm.bar.warp.sync" ||
         name == "llvm.trap" || name == "vprintf" || name == "__assertfail";
}

void noteCall(const CallBase &call, KernelMemory &memory) {
  const Function *callee = call.getCalledFunction();
  if (call.isInlineAsm()) {
    using enum ptx::Effect;
    const ptx::Effects effects = ir::inlinePtxEffects(call);
    const bool touchesMemory = effects.has(TouchesMemory), orders = effects.has(Fence | Acquires | Cluster);
    noteFirst(memory.undeclaredAccess, call, touchesMemory && call.onlyAccessesInaccessibleMemory());
    noteFirst(memory.opaqueWrite, call, touchesMemory);
    noteFirst(memory.opaqueRead, call, touchesMemory);
    noteFirst(memory.opaqueWait, call, touchesMemory || orders);
  } else if ((!callee || callee->isDeclaration()) && !isHarmless(call)) {
    noteFirst(memory.opaqueRead, call);
    noteFirst(memory.opaqueWrite, call, !call.onlyReadsMemory());
    noteFirst(memory.opaqueWait, call, !call.onlyReadsMemory() && !storesMatrix(call));
  }
}

} // namespace

bool storesMatrix(const Instruction &instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(&instruction);
  const StringRef name = call ? call->getCalledFunction()->getName() : "";
  return (name.starts_with("llvm.nvvm.wmma.") && name.contains(".store.")) ||
         name.starts_with("llvm.nvvm.stmatrix.");
}

SmallVector<MemoryAccess, 2> accessesOf(Instruction &instruction) {
  if (auto *copy = dyn_cast<MemTransferInst>(&instruction))
    return {describe(instruction, MemoryLocation::getForDest(copy), true),
            describe(instruction, MemoryLocation::getForSource(copy), false)};
  if (auto *fill = dyn_cast<MemSetInst>(&instruction))
    return {describe(instruction, MemoryLocation::getForDest(fill), true)};
  if (const auto location = MemoryLocation::getOrNone(&instruction))
    return {describe(instruction, *location, !isa<LoadInst>(instruction))};
  return {};
}

bool mayPoll(const MemoryAccess &access) {
  const Instruction &instruction = *access.instruction;
  if (access.plain || instruction.use_empty())
    return false;
  const auto *atomic = dyn_cast<AtomicRMWInst>(&instruction);
  return !atomic || PatternMatch::match(atomic->getValOperand(), PatternMatch::m_Zero()) ||
         !is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub, AtomicRMWInst::UIncWrap},
                       atomic->getOperation());
}

bool isOutOfReach(const Value *object) {
  if (const auto *parameter = dyn_cast<Argument>(object))
    return parameter->hasByValAttr();
  const unsigned space = object->getType()->getPointerAddressSpace();
  const auto *variable = dyn_cast<GlobalVariable>(object);
  return isa<AllocaInst, ConstantPointerNull, UndefValue>(object) || space == ir::sharedSpace ||
         space == ir::constantSpace || (variable && variable->isConstant());
}

bool mayBeIn(const MemoryAccess &access, unsigned space) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(access.pointer, objects, nullptr, /*MaxLookup=*/0);
  return any_of(objects, [&](const Value *object) {
    const unsigned own =
        isa<AllocaInst>(object) ? ir::localSpace : object->getType()->getPointerAddressSpace();
    return own == space ||
           (own == ir::genericSpace && !ir::placeOf(object) && !isa<Argument, Constant>(object));
  });
}

SmallVector<Function *> reachableFunctions(Function &function) {
  SetVector<Function *, SmallVector<Function *>> reached;
  reached.insert(&function);
  for (size_t next = 0; next < reached.size(); ++next)
    for (Instruction &instruction : instructions(reached[next]))
      if (auto *call = dyn_cast<CallBase>(&instruction); call && call->getCalledFunction())
        reached.insert(call->getCalledFunction());
  return reached.takeVector();
}

bool isRecursive(Function &function) {
  return any_of(reachableFunctions(function), [&](const Function *reached) {
    return any_of(function.users(), [&](const User *user) {
      const auto *call = dyn_cast<CallBase>(user);
      return call && call->getFunction() == reached;
    });
  });
}

KernelMemory analyzeMemory(Function &kernel, FunctionAnalysisManager &) {
  KernelMemory memory;
  for (Function *function : reachableFunctions(kernel))
    for (Instruction &instruction : instructions(function)) {
      const SmallVector<MemoryAccess, 2> accesses = accessesOf(instruction);
      if (const auto *call = dyn_cast<CallBase>(&instruction); call && accesses.empty())
        noteCall(*call, memory);
      noteFirst(memory.opaqueWait, instruction, isa<FenceInst>(instruction));
      for (const MemoryAccess &access : accesses) {
        const bool global = access.mayBeAnywhere || !access.roots.empty();
        noteFirst(function == &kernel ? memory.wait : memory.opaqueWait, instruction,
                  global && !access.plain && !instruction.use_empty());
        if (function == &kernel)
          memory.accesses.push_back(access);
        else
          noteFirst(access.writes ? memory.opaqueWrite : memory.opaqueRead, instruction, global);
      }
    }
  if (!memory.wait)
    memory.wait = memory.opaqueWait;
  return memory;
}

void print(raw_ostream &out, const KernelMemory &memory) {
  for (const MemoryAccess &access : memory.accesses) {
    std::string label = access.writes ? "writes" : "reads";
    for (const auto &[root, place] : access.roots)
      label += " " + root->getNameOrAsOperand();
    printLine(out, label + (access.mayBeAnywhere ? " anything" : ""), access.instruction);
  }
  printLine(out, "opaque write", memory.opaqueWrite);
  printLine(out, "opaque read", memory.opaqueRead);
  printLine(out, "undeclared access", memory.undeclaredAccess);
  printLine(out, "wait", memory.wait);
}

} // namespace hone::analysis
