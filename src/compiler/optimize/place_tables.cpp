// Before:  __device__ const int table[256] = ...;   table[x & 255]      ld.const, one address at a time
// After:                                            table[x & 255]      ld.global.nc, the whole warp at once
//
// The constant bank suits only what all lanes of a warp read at one place. Clang puts every table there that
// cannot change, and programs put theirs there by habit. The host finds a variable by name in either space.

#include "compiler/analysis/address_identity.h"
#include "compiler/analysis/module_state.h"
#include "compiler/analysis/thread_dependence.h"
#include "compiler/ir/address_spaces.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::optimize {
namespace {

bool staysInside(Instruction &read, const GlobalVariable &table, FunctionAnalysisManager &analyses) {
  auto *load = dyn_cast<LoadInst>(&read);
  if (!load)
    return false;
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(*load->getFunction());
  const SCEV *address = evolution.getSCEV(load->getPointerOperand());
  const auto *base = dyn_cast<SCEVUnknown>(evolution.getPointerBase(address));
  const DataLayout &layout = load->getDataLayout();
  const auto room = static_cast<int64_t>(layout.getTypeAllocSize(table.getValueType()) -
                                         layout.getTypeStoreSize(load->getType()));
  return base && base->getValue()->stripPointerCasts() == &table && room >= 0 &&
         evolution.getUnsignedRangeMax(evolution.removePointerBase(address)).ule(room);
}

bool suitsGlobalMemory(GlobalVariable &table, FunctionAnalysisManager &analyses) {
  SmallVector<Instruction *> uses;
  SmallSetVector<Value *, 16> pointers;
  pointers.insert(&table);
  for (size_t next = 0; next < pointers.size(); ++next)
    for (User *user : pointers[next]->users())
      if (isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst>(user))
        pointers.insert(user);
      else if (auto *use = dyn_cast<Instruction>(user))
        uses.push_back(use);
  const auto isByLane = [](const Instruction *use) { return analysis::mayVaryByThread(use); };
  if (!table.hasAttribute(ir::declaredConstant))
    return any_of(uses, isByLane);
  // nvcc has this one in the bank too. There a read at a fixed place costs nothing, and one beyond its end
  // does not fault.
  return !uses.empty() &&
         all_of(uses, [&](Instruction *use) { return isByLane(use) && staysInside(*use, table, analyses); });
}

} // namespace

bool placeTables(Module &module, ModuleAnalysisManager &ofModule) {
  FunctionAnalysisManager &analyses =
      ofModule.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
  const auto tables = to_vector(make_filter_range(make_pointer_range(module.globals()), [&](auto *table) {
    return table->getAddressSpace() == ir::constantSpace && table->isConstant() && table->hasInitializer() &&
           all_of(table->users(), IsaPred<AddrSpaceCastOperator>) && suitsGlobalMemory(*table, analyses);
  }));
  const auto needsBank = [](Function &function) {
    return any_of(instructions(function), analysis::needsConstantBank);
  };
  if (tables.empty() || !module.getModuleInlineAsm().empty() || any_of(module, needsBank))
    return false;
  for (GlobalVariable *table : tables)
    analysis::moveOutOfConstantBank(*table);
  return true;
}

} // namespace hone::optimize
