#pragma once

#include <llvm/IR/IRBuilder.h>

namespace llvm {
class Loop;
class SCEV;
class SCEVAddRecExpr;
class ScalarEvolution;
} // namespace llvm

namespace hone::transforms {

/// Whether it is a number of up to 64 bits that the loop's preheader can compute.
bool isKnownBefore(const llvm::SCEV *value, const llvm::Loop &loop, llvm::ScalarEvolution &evolution);

/// Null unless the value grows in each trip by a step that is known before the loop.
const llvm::SCEVAddRecExpr *counterOf(llvm::Value *value, const llvm::Loop &loop,
                                      llvm::ScalarEvolution &evolution);

/// A header's phi that is such a counter. It makes its step in the preheader.
class Counter {
public:
  Counter(llvm::PHINode &phi, const llvm::Loop &loop, llvm::ScalarEvolution &evolution);

  /// Its value in the trip of that number. Only one that `isMade` by the program is known not to wrap.
  llvm::Value *at(llvm::IRBuilderBase &builder, llvm::Value *trip, bool isMade) const;

private:
  llvm::WeakTrackingVH start_, step_;
  bool rises_;
};

/// Makes the number of the last trip in the preheader, in a type in which twice that does not wrap.
llvm::Value *createLastTrip(const llvm::SCEV *last, const llvm::Loop &loop, llvm::ScalarEvolution &evolution);

} // namespace hone::transforms
