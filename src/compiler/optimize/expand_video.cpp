// Before:  asm("vadd4.u32.u32.u32 %0, %1, %2, %3;")
// After:   ((a & 0x7f7f7f7f) + (b & 0x7f7f7f7f)) ^ ((a ^ b) & 0x80808080)
//
// __vadd4 and its kin are PTX's video instructions, which no GPU since Kepler has. ptxas expands each field
// by field. Here all fields of a word are done at once, and LLVM can share and fold the pieces.

#include "compiler/ir/architecture.h"
#include "compiler/ir/inline_ptx.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PassManager.h>

using namespace llvm;

namespace hone::optimize {
namespace {

/// Arithmetic on the two or four fields of a word. A **flag** is a word of which only the fields' top bits
/// count.
class Fields {
public:
  Fields(Instruction &place, unsigned count, bool isSigned)
      : builder_(&place), width_(32 / count), isSigned_(isSigned),
        hasHalves_(count == 2 && ir::architectureOf(*place.getFunction()) >= 90),
        tops_(builder_.getInt32(count == 2 ? 0x80008000 : 0x80808080)), lows_(builder_.CreateNot(tops_)) {}

  /// Null if this is no form that CUDA's functions have.
  Value *compute(StringRef operation, StringRef option, Value *a, Value *b, Value *c) {
    if (operation == "set")
      return compare(option, a, b);
    if (operation == "absdiff")
      return option == "add"                ? sumOfDistances(a, b, c)
             : option == "sat" && isSigned_ ? clampToSigned(distance(a, b))
             : option.empty()               ? distance(a, b)
                                            : nullptr;
    if ((operation == "add" || operation == "sub") && option == "sat")
      return saturate(operation == "add", a, b);
    if (!option.empty())
      return nullptr;
    return operation == "add"    ? add(a, b)
           : operation == "sub"  ? subtract(a, b)
           : operation == "avrg" ? average(a, b)
                                 : extreme(operation == "max", a, b);
  }

private:
  Value *choose(Value *mask, Value *set, Value *clear) {
    return builder_.CreateXor(clear, builder_.CreateAnd(mask, builder_.CreateXor(set, clear)));
  }

  /// All ones in each field whose flag is set.
  Value *maskOf(Value *flags) {
    return builder_.CreateIntrinsic(Intrinsic::nvvm_prmt, {flags, builder_.getInt32(0),
                                                           builder_.getInt32(width_ == 8 ? 0xba98 : 0xbb99)});
  }
  Value *onesOf(Value *flags) { return builder_.CreateLShr(builder_.CreateAnd(flags, tops_), width_ - 1); }
  Value *unsignedOf(Value *word) { return isSigned_ ? builder_.CreateXor(word, tops_) : word; }

  Value *onHalves(StringRef instruction, Value *a, Value *b) {
    return ir::createPurePtx(builder_, a->getType(),
                             instruction + (isSigned_ ? ".s16x2" : ".u16x2") + " $0, $1, $2;", "=r,r,r",
                             {a, b});
  }

  Value *add(Value *a, Value *b) {
    return hasHalves_ ? onHalves("add", a, b)
                      : builder_.CreateXor(
                            builder_.CreateAdd(builder_.CreateAnd(a, lows_), builder_.CreateAnd(b, lows_)),
                            builder_.CreateAnd(builder_.CreateXor(a, b), tops_));
  }

  /// The difference of all but the top bits, with a flag where nothing was borrowed.
  Value *lowDifference(Value *a, Value *b) {
    return builder_.CreateSub(builder_.CreateOr(a, tops_), builder_.CreateAnd(b, lows_));
  }

  Value *subtract(Value *a, Value *b) {
    return builder_.CreateXor(lowDifference(a, b),
                              builder_.CreateAnd(builder_.CreateNot(builder_.CreateXor(a, b)), tops_));
  }

  Value *isAtLeast(Value *a, Value *b) {
    return choose(builder_.CreateXor(a, b), isSigned_ ? b : a, lowDifference(a, b));
  }

  Value *differs(Value *a, Value *b) {
    Value *bits = builder_.CreateXor(a, b);
    return builder_.CreateOr(builder_.CreateAdd(builder_.CreateAnd(bits, lows_), lows_), bits);
  }

  Value *compare(StringRef test, Value *a, Value *b) {
    Value *flags = test == "eq" || test == "ne"   ? differs(a, b)
                   : test == "ge" || test == "lt" ? isAtLeast(a, b)
                                                  : isAtLeast(b, a);
    return onesOf(test == "eq" || test == "lt" || test == "gt" ? builder_.CreateNot(flags) : flags);
  }

  Value *extreme(bool isMaximum, Value *a, Value *b) {
    return hasHalves_ ? onHalves(isMaximum ? "max" : "min", a, b)
                      : choose(maskOf(isAtLeast(a, b)), isMaximum ? a : b, isMaximum ? b : a);
  }

  Value *saturate(bool adds, Value *a, Value *b) {
    Value *result = adds ? add(a, b) : subtract(a, b), *unlike = builder_.CreateXor(a, b);
    if (!isSigned_)
      return adds ? builder_.CreateOr(result, maskOf(choose(unlike, builder_.CreateNot(result), a)))
                  : builder_.CreateAnd(result, maskOf(isAtLeast(a, b)));
    Value *overflows =
        builder_.CreateAnd(adds ? builder_.CreateNot(unlike) : unlike, builder_.CreateXor(a, result));
    return choose(maskOf(overflows), builder_.CreateXor(maskOf(a), lows_), result);
  }

  /// A half is rounded away from zero.
  Value *average(Value *a, Value *b) {
    Value *unlike = builder_.CreateXor(a, b);
    Value *down = unsignedOf(builder_.CreateAdd(builder_.CreateAnd(unsignedOf(a), unsignedOf(b)),
                                                builder_.CreateAnd(builder_.CreateLShr(unlike, 1), lows_)));
    return builder_.CreateAdd(
        down, builder_.CreateAnd(unlike, onesOf(isSigned_ ? builder_.CreateNot(down) : tops_)));
  }

  /// The one video instruction that GPUs have.
  Value *onBytes(StringRef option, Value *a, Value *b, Value *c) {
    return ir::createPurePtx(builder_, a->getType(), "vabsdiff4.u32.u32.u32" + option + " $0, $1, $2, $3;",
                             "=r,r,r,r", {unsignedOf(a), unsignedOf(b), c});
  }

  Value *distance(Value *a, Value *b) {
    if (width_ == 8)
      return onBytes("", a, b, builder_.getInt32(0));
    Value *most = extreme(true, a, b), *least = extreme(false, a, b);
    return builder_.CreateSub(unsignedOf(most), unsignedOf(least));
  }

  Value *clampToSigned(Value *word) { return choose(maskOf(word), lows_, word); }

  Value *sumOfDistances(Value *a, Value *b, Value *c) {
    if (width_ == 8)
      return onBytes(".add", a, b, c);
    Value *both = distance(a, b);
    return builder_.CreateAdd(
        builder_.CreateAdd(builder_.CreateAnd(both, 0xffff), builder_.CreateLShr(both, 16)), c);
  }

  IRBuilder<> builder_;
  const unsigned width_;
  const bool isSigned_;
  /// The GPU adds and compares 16-bit fields itself.
  const bool hasHalves_;
  Value *const tops_, *const lows_;
};

} // namespace

bool expandVideo(Function &function, FunctionAnalysisManager &) {
  bool changed = false;
  for (Instruction &statement : make_early_inc_range(instructions(function))) {
    const std::optional<ir::InlineVideo> video = ir::inlineVideoOf(statement);
    if (!video)
      continue;
    if (Value *result = Fields(statement, video->fields, video->isSigned)
                            .compute(video->operation, video->option, statement.getOperand(0),
                                     statement.getOperand(1), statement.getOperand(2))) {
      statement.replaceAllUsesWith(result);
      statement.eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

} // namespace hone::optimize
