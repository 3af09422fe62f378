#include "compiler/ir/tuning_facts.h"

#include "compiler/ir/metadata_rows.h"

using namespace llvm;

namespace hone::ir {
namespace {

constexpr StringLiteral unrollingName = "hone.unrolling";
constexpr std::array<StringLiteral, 3> unrollingNames = {"usual", "less", "more"};

} // namespace

void attachUnrolling(Module &module, Unrolling unrolling) {
  addRow(module, unrollingName, {unrollingNames[to_underlying(unrolling)]});
}

Unrolling attachedUnrolling(const Module &module) {
  const auto rows = rowsOf(module, unrollingName);
  return rows.empty() ? Unrolling::Usual : nameAt<Unrolling>(rows.front(), 0, unrollingNames);
}

} // namespace hone::ir
