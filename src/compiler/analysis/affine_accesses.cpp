#include "compiler/analysis/affine_accesses.h"

#include "compiler/analysis/block_domains.h"
#include "compiler/ir/parameter_fields.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace hone::analysis {
namespace {

unsigned addressWidthOf(const MemoryAccess &access) {
  return access.instruction->getDataLayout().getIndexTypeSizeInBits(access.pointer->getType());
}

/// Moves what ScalarEvolution can take off the base into the offset, and goes on through casts between
/// spaces.
void takeApart(AffineAccess &result, ScalarEvolution &evolution, IntegerExpansion &expansion) {
  const SCEV *address = evolution.getSCEV(result.base);
  const auto *base = dyn_cast<SCEVUnknown>(evolution.getPointerBase(address));
  if (!base)
    return;
  result.base = base->getValue();
  if (const SCEV *offset = evolution.removePointerBase(address); !offset->isZero()) {
    const Congruence part = expansion.congruent(offset);
    result.offset = result.offset + part.polynomial;
    result.bits = std::min(result.bits, part.bits);
  }
  if (auto *cast = dyn_cast<AddrSpaceCastOperator>(result.base)) {
    result.base = cast->getPointerOperand();
    takeApart(result, evolution, expansion);
  }
}

} // namespace

bool AffineAccess::isExact() const { return bits == addressWidthOf(access); }

bool AffineAccess::hasFixedBase() const {
  return isa<Argument, GlobalVariable, AllocaInst>(base) || ir::placeOf(base);
}

bool AffineAccess::isAffine() const {
  const auto varies = [](const Variable *variable) { return variable->kind != Variable::Kind::Uniform; };
  return hasFixedBase() && !offset.mentions([](const Variable &variable) {
    return variable.kind == Variable::Kind::Irregular;
  }) && all_of(offset.terms(), [&](const Term &term) { return count_if(term.monomial, varies) <= 1; });
}

bool haveSameBase(const AffineAccess &first, const AffineAccess &second) {
  if (const auto place = ir::placeOf(first.base))
    return place == ir::placeOf(second.base);
  return first.base == second.base && isa<GlobalVariable>(first.base);
}

AffineAccesses analyzeAffineAccesses(Function &kernel, FunctionAnalysisManager &analyses) {
  const KernelMemory &memory = get<KernelMemory>(kernel, analyses);
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(kernel);
  AffineAccesses result{Variables(kernel, evolution), {}};
  BlockDomains domains(kernel, analyses, result.variables);
  const auto describe = [&](const MemoryAccess &access) {
    AffineAccess affine{.access = access,
                        .base = access.pointer,
                        .bits = addressWidthOf(access),
                        .domain = domains.of(*access.instruction->getParent())};
    IntegerExpansion expansion(evolution, result.variables, affine.domain);
    takeApart(affine, evolution, expansion);
    return affine;
  };
  append_range(result.accesses, map_range(memory.accesses, describe));
  for (Instruction &instruction : instructions(kernel))
    if (const auto *call = dyn_cast<IntrinsicInst>(&instruction);
        call && call->mayReadOrWriteMemory() &&
        call->getCalledFunction()->getName().starts_with("llvm.nvvm.wmma."))
      result.matrices.push_back(
          describe({&instruction, call->getArgOperand(0), 0, storesMatrix(instruction), true, {}}));
  return result;
}

void print(raw_ostream &out, const AffineAccesses &result) {
  SetVector<const Variable *> opaque;
  for (const AffineAccess &affine : result.accesses) {
    const MemoryAccess &access = affine.access;
    out << "  " << (access.writes ? "writes " : "reads ") << access.size << " at ";
    affine.base->printAsOperand(out, /*PrintType=*/false);
    out << " + " << affine.offset;
    if (!affine.isExact())
      out << " modulo 2^" << affine.bits;
    out << (affine.isAffine() ? "\n" : ", not affine\n");
    for (const Term &term : affine.offset.terms())
      opaque.insert_range(make_filter_range(term.monomial, [](const Variable *one) {
        return one->value || one->kind == Variable::Kind::Irregular;
      }));
  }
  for (const Variable *variable : opaque)
    if (const auto *division = result.variables.divisionOf(*variable))
      out << "  " << variable->name << " is (" << division->first << ") / " << division->second << "\n";
    else
      out << "  " << variable->name << " is " << (isUniform({variable}) ? "uniform" : "irregular")
          << ", from " << variable->range.low << " to " << variable->range.high << ": " << *variable->value
          << "\n";
}

} // namespace hone::analysis
