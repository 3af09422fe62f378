#pragma once

#include <llvm/IR/IRBuilder.h>

#include <map>
#include <set>
#include <vector>

namespace hone::analysis {

class ValueRanges;

/// A product of integers, each extended to the width of an address.
struct Product {
  /// Numbers that AddressTerms gave them, in order.
  std::vector<unsigned> factors;
  /// The factors are multiplied in 32 bits, and only the result is extended.
  bool isNarrow = false;

  auto operator<=>(const Product &) const = default;
};

/// Products, each with its constant multiple, added modulo 2^64. The empty product is 1.
using Sum = std::map<Product, uint64_t>;

struct Address {
  llvm::Value *base;
  Sum terms;
  int64_t constant;
  /// The bytes by which the finest of its indices steps.
  uint64_t unit = UINT64_MAX;
};

/// Takes addresses apart into sums of products, for passes that compute one address from another. Claims
/// about which bytes an access touches come from affine_accesses.h.
///
/// Signed indices are taken apart whatever their no-overflow flags, as LLVM's simplifications drop many. So a
/// sum says only how far apart two accesses are that both execute. If it overlooked a wrap, they would lie
/// 2^32 elements apart, with an overflowed int as the index of one. Unsigned indices may wrap on purpose, and
/// are taken apart only where their ranges show that they do not.
class AddressTerms {
public:
  struct Factor {
    llvm::Value *value;
    bool isUnsigned;
  };

  explicit AddressTerms(ValueRanges &ranges) : ranges_(ranges) {}

  Address decompose(llvm::Instruction &access);
  llvm::SmallVector<Factor, 2> factorsOf(const Product &product) const;

  /// Whether a factor has been multiplied in 32 bits with leave to wrap, as a hash is.
  bool mayHaveWrapped(const Product &product) const;

  /// `pointer` + `multiple` * the factors' product.
  static llvm::Value *advance(llvm::IRBuilder<> &builder, llvm::Value *pointer,
                              llvm::ArrayRef<Factor> factors, bool isNarrow, int64_t multiple);

private:
  Sum sumOf(llvm::Value *value, bool isUnsigned, unsigned depth);
  std::optional<Sum> sumOfOperation(llvm::Instruction &operation, bool isUnsigned, unsigned depth);
  bool cannotWrapUnsigned(llvm::Instruction &operation);
  Sum whole(llvm::Value *value, bool isUnsigned);

  ValueRanges &ranges_;
  llvm::Instruction *access_ = nullptr;
  bool addressIsShort_ = false;
  std::vector<Factor> factors_;
  std::set<unsigned> mayHaveWrapped_;
  std::map<std::pair<llvm::Value *, bool>, unsigned> numbers_;
};

/// The operand with the address of a load, store or atomic operation; null for any other instruction.
llvm::Use *addressOperand(llvm::Instruction &instruction);

/// `sum` += `multiple` * `other`.
void addMultiple(Sum &sum, const Sum &other, uint64_t multiple);

} // namespace hone::analysis
