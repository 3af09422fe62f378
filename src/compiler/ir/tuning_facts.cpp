#include "compiler/ir/tuning_facts.h"

#include "compiler/ir/metadata_rows.h"

using namespace llvm;

namespace hone::ir {
namespace {

constexpr StringLiteral unrollingName = "hone.unrolling", workName = "hone.work";
constexpr std::array<StringLiteral, 3> unrollingNames = {"usual", "less", "more"};

} // namespace

void attachUnrolling(Module &module, Unrolling unrolling) {
  addRow(module, unrollingName, {unrollingNames[to_underlying(unrolling)]});
}

Unrolling attachedUnrolling(const Module &module) {
  const auto rows = rowsOf(module, unrollingName);
  return rows.empty() ? Unrolling::Usual : nameAt<Unrolling>(rows.front(), 0, unrollingNames);
}

void attachWork(Module &module, const ThreadWork &work) {
  // A deep nest of guesses can pass any integer.
  const auto whole = [](double count) { return static_cast<int64_t>(std::min(count, 0x1p62)); };
  addRow(module, workName, {whole(work.instructions), whole(work.regions)});
}

ThreadWork attachedWork(const Module &module) {
  const auto rows = rowsOf(module, workName);
  return rows.empty() ? ThreadWork()
                      : ThreadWork{numberAt<double>(rows.front(), 0), numberAt<double>(rows.front(), 1)};
}

} // namespace hone::ir
