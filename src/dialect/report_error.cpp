#include "dialect/lowering_steps.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Instruction.h>
#include <llvm/Support/SourceMgr.h>

namespace hone::dialect {
namespace {

using namespace llvm;

struct Line {
  StringRef file;
  int number = 0;
};

Line lineOf(const Value &value, SmallPtrSetImpl<const Value *> &seen) {
  if (const auto *instruction = dyn_cast<Instruction>(&value); instruction && instruction->getDebugLoc())
    return {instruction->getDebugLoc()->getFilename(),
            static_cast<int>(instruction->getDebugLoc().getLine())};
  if (const auto *variable = dyn_cast<GlobalVariable>(&value))
    if (const auto *entry = cast_if_present<DIGlobalVariableExpression>(variable->getMetadata("dbg")))
      return {entry->getVariable()->getFilename(), static_cast<int>(entry->getVariable()->getLine())};
  if (isa<GlobalVariable, ConstantExpr, ConstantAggregate>(value) && seen.insert(&value).second)
    for (const User *user : value.users())
      if (const Line line = lineOf(*user, seen); line.number != 0)
        return line;
  return {};
}

} // namespace

void reportError(const Value &subject, const Twine &text) {
  SmallPtrSet<const Value *, 8> seen;
  const Line line = lineOf(subject, seen);
  const SourceMgr none;
  const SMDiagnostic error(none, {}, line.file, line.number, /*Col=*/-1, SourceMgr::DK_Error, text.str(), "",
                           {});
  subject.getContext().diagnose(DiagnosticInfoSrcMgr(error, "", /*InlineAsmDiag=*/false));
}

} // namespace hone::dialect
