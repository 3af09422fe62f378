#include "compiler/ir/inline_ptx.h"

#include "ptx/inline_statement.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace hone::ir {
namespace {

struct MarkerText {
  StringLiteral comment;
  unsigned operands;
};

/// The text of each `Marker`, in its order.
constexpr MarkerText markers[] = {{"// the lanes take turns", 0}, {"// it may be waiting", 0},
                                  {"// hone wants value", 1},     {"// hone wants data", 1},
                                  {"// hone forbids value", 1},   {"// hone forbids data", 1}};

const InlineAsm &codeOf(const Instruction &statement) {
  return *cast<InlineAsm>(cast<CallBase>(statement).getCalledOperand());
}

/// The text of an inline statement; empty for any other instruction.
StringRef textOf(const Instruction &instruction) {
  return isInlinePtx(instruction) ? codeOf(instruction).getAsmString() : "";
}

void makeVolatile(CallInst &statement, StringRef text) {
  const InlineAsm &old = codeOf(statement);
  statement.setCalledOperand(
      InlineAsm::get(old.getFunctionType(), text, old.getConstraintString(), /*hasSideEffects=*/true));
}

} // namespace

bool isInlinePtx(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && call->isInlineAsm();
}

ptx::Effects inlinePtxEffects(const Instruction &instruction) {
  const StringRef text = textOf(instruction);
  if (text.empty())
    return {};
  // By text, as the address of an InlineAsm may be another's once its context is gone.
  thread_local StringMap<ptx::Effects> known;
  const auto [entry, isNew] = known.try_emplace(text);
  if (isNew)
    entry->second = ptx::effectsOfInlineStatement(text);
  return entry->second;
}

void setHasSideEffects(CallInst &statement) { makeVolatile(statement, textOf(statement)); }

void dropReadOnlyHint(Instruction &instruction) {
  if (isInlinePtx(instruction))
    if (const std::optional<std::string> ordinary = ptx::withoutReadOnlyHint(textOf(instruction)))
      makeVolatile(cast<CallInst>(instruction), *ordinary);
}

bool inlinePtxMatches(const Instruction &instruction, const Regex &pattern) {
  return isInlinePtx(instruction) && pattern.match(textOf(instruction));
}

std::optional<InlineArithmetic> inlineArithmeticOf(const Value *value) {
  static const Regex form(
      "^[[:space:]{]*(mul|add|sub|neg)(\\.ftz)?(\\.sat)?(\\.b?f16|\\.b?f16x2|\\.f32|\\.f64) +"
      "\\$0, *\\$1(, *\\$2)? *;[[:space:]}]*$");
  const auto *call = dyn_cast<CallInst>(value);
  SmallVector<StringRef, 6> parts;
  if (!call || !isInlinePtx(*call) || !form.match(textOf(*call), &parts) || call->mayHaveSideEffects() ||
      call->getType()->isStructTy() || call->arg_size() != (parts[1] == "neg" ? 1 : 2))
    return std::nullopt;
  return InlineArithmetic{parts[1], parts[2], parts[3], parts[4]};
}

std::optional<InlineVideo> inlineVideoOf(const Instruction &instruction) {
  static const Regex form("^[[:space:]]*v(add|sub|avrg|absdiff|min|max|set)([24])((\\.u32)+|(\\.s32)+)"
                          "(\\.(sat|add|eq|ne|lt|le|gt|ge))? +\\$0, *\\$1, *\\$2, *\\$3 *;[[:space:]]*$");
  SmallVector<StringRef, 8> parts;
  if (!isInlinePtx(instruction) || codeOf(instruction).getConstraintString() != "=r,r,r,r" ||
      !form.match(textOf(instruction), &parts) || (parts[1] == "set") != (parts[7].size() == 2) ||
      !all_of(codeOf(instruction).getFunctionType()->subtypes(),
              [](const Type *type) { return type->isIntegerTy(32); }))
    return std::nullopt;
  return InlineVideo{parts[1], parts[7], parts[2] == "2" ? 2U : 4U, parts[3].starts_with(".s")};
}

std::optional<Marker> markerOf(const Instruction &instruction) {
  const StringRef text = textOf(instruction);
  for (const auto [index, marker] : enumerate(markers))
    if (text == marker.comment && cast<CallBase>(instruction).arg_size() == marker.operands)
      return static_cast<Marker>(index);
  return std::nullopt;
}

CallInst *createCompilerFence(Instruction &before, Marker marker) {
  const MarkerText &text = markers[static_cast<size_t>(marker)];
  assert(text.operands == 0 && "a hint is no fence");
  IRBuilder<> builder(&before);
  CallInst *fence = builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), false),
                                                      text.comment, "~{memory}", /*hasSideEffects=*/true));
  fence->setDoesNotThrow();
  return fence;
}

CallInst *createPurePtx(IRBuilderBase &builder, Type *result, const Twine &text, StringRef constraints,
                        ArrayRef<Value *> operands) {
  const SmallVector<Type *, 3> types(map_range(operands, std::mem_fn(&Value::getType)));
  CallInst *call = builder.CreateCall(InlineAsm::get(FunctionType::get(result, types, false), text.str(),
                                                     constraints, /*hasSideEffects=*/false),
                                      operands);
  assert(inlinePtxEffects(*call).isPure());
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

} // namespace hone::ir
