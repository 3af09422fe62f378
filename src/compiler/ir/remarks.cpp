#include "compiler/ir/remarks.h"

#include "compiler/ir/metadata_rows.h"

#include <llvm/IR/DebugInfoMetadata.h>

#include <filesystem>

using namespace llvm;

namespace hone::ir {
namespace {

constexpr StringLiteral refusalName = "hone.refusal", explainedName = "hone.explained",
                        remarksName = "hone.remarks", lineName = "hone.transformed",
                        successName = "hone.success";

/// Clang names a file outside the current folder from the folder that the two have in common.
std::string formatLine(const DIScope &scope, unsigned line) {
  const std::filesystem::path folder = scope.getDirectory().str(), file = scope.getFilename().str();
  std::error_code ignored;
  return (std::filesystem::equivalent(folder, ".", ignored) ? file : folder / file).string() + ":" +
         std::to_string(line);
}

protocol::Remark remarkIn(const MDNode *row) {
  return {textAt(row, 0).str(), textAt(row, 1).str(), textAt(row, 2).str()};
}

} // namespace

std::string lineOf(const Function &function) {
  const DISubprogram *source = function.getSubprogram();
  return source ? formatLine(*source, source->getLine()) : "";
}

std::string lineOf(const Instruction &instruction) {
  for (const Instruction *near = &instruction; near; near = near->getPrevNode())
    if (const DILocation *place = near->getDebugLoc(); place && place->getLine())
      return formatLine(*place->getScope(), place->getLine());
  return lineOf(*instruction.getFunction());
}

void attachRefusal(Module &module, const protocol::Remark &refusal) {
  addRow(module, refusalName, {refusal.text, refusal.line, refusal.cure});
}

Refusal attachedRefusal(const Module &module) {
  const auto rows = rowsOf(module, refusalName);
  return rows.empty() ? Refusal() : remarkIn(rows.front());
}

void attachTransformedLine(Module &module, StringRef line) { addRow(module, lineName, {line}); }

void attachSuccess(Module &module) { addRow(module, successName, {}); }

std::optional<protocol::Remark> takeOutcome(Module &module) {
  std::optional<protocol::Remark> outcome = attachedRefusal(module);
  if (const auto lines = rowsOf(module, lineName); module.getNamedMetadata(successName))
    outcome = {.line = lines.empty() ? "" : textAt(lines.front(), 0).str()};
  for (const StringRef name : {refusalName, lineName, successName})
    if (NamedMDNode *table = module.getNamedMetadata(name))
      table->eraseFromParent();
  return outcome;
}

void markExplained(Module &module) { addRow(module, explainedName, {}); }

bool isExplained(const Module &module) { return module.getNamedMetadata(explainedName); }

void attachRemark(Function &kernel, const protocol::Remark &remark) {
  addRow(*kernel.getParent(), remarksName, {remark.text, remark.line, remark.cure, kernel.getName()});
}

protocol::Remarks attachedRemarks(const Function &kernel) {
  protocol::Remarks remarks;
  for (const MDNode *row : rowsOf(*kernel.getParent(), remarksName))
    if (textAt(row, 3) == kernel.getName())
      remarks.push_back(remarkIn(row));
  return remarks;
}

} // namespace hone::ir
