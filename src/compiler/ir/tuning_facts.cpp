#include "compiler/ir/tuning_facts.h"

#include "compiler/ir/metadata_rows.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace hone::ir {
namespace {

constexpr StringLiteral unrollingName = "hone.unrolling", coarseningName = "hone.coarsening",
                        workName = "hone.work";
constexpr const char *tripsName = "hone.loop.trips";
constexpr std::array<StringLiteral, 3> unrollingNames = {"usual", "less", "more"};
constexpr unsigned guessedTrips = 256;

} // namespace

void attachTuning(Module &module, const Tuning &tuning) {
  addRow(module, unrollingName, {unrollingNames[to_underlying(tuning.unrolling)]});
  addRow(module, coarseningName, {tuning.coarsening.axis, tuning.coarsening.factor});
}

Unrolling attachedUnrolling(const Module &module) {
  const auto rows = rowsOf(module, unrollingName);
  return rows.empty() ? Unrolling::Usual : nameAt<Unrolling>(rows.front(), 0, unrollingNames);
}

protocol::Coarsening attachedCoarsening(const Module &module) {
  const auto rows = rowsOf(module, coarseningName);
  return rows.empty()
             ? protocol::Coarsening()
             : protocol::Coarsening{numberAt<unsigned>(rows.front(), 0), numberAt<unsigned>(rows.front(), 1)};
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

unsigned expectedTrips(const Loop &loop, ScalarEvolution &evolution) {
  if (const auto noted = getOptionalIntLoopAttribute(&loop, tripsName))
    return *noted;
  // Not its upper bound, which LLVM may find in one form and miss in another.
  const unsigned trips = evolution.getSmallConstantTripCount(&loop);
  return trips ? trips : guessedTrips;
}

void expectTrips(Loop &loop, unsigned trips) {
  addStringMetadataToLoop(&loop, tripsName, std::min<unsigned>(trips, INT_MAX));
}

} // namespace hone::ir
