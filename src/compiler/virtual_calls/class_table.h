#pragma once

#include <llvm/IR/IRBuilder.h>

#include <bitset>

namespace hone::virtual_calls {

/// The one variable that holds all vtables of a closed module, an equal distance apart.
///
/// A *class* is the number of a vtable, from 1. A *type* is the number of an address point: its class's for
/// the first in each vtable, and a large one for the others.
class ClassTable {
public:
  /// Attributes of a call to malloc: the class of the object, if that is to be packed; and that its address
  /// does not say which of its bases a pointer means.
  static constexpr llvm::StringLiteral packedClass = "hone-packed-class", repeatsBase = "hone-repeats-base";
  /// An attribute of a call that was virtual.
  static constexpr llvm::StringLiteral methodCall = "hone-method";
  /// An attribute of a function that makes a virtual call for objects that are not of the call's static
  /// class.
  static constexpr llvm::StringLiteral dispatcher = "hone-dispatcher";

  static std::optional<ClassTable> of(llvm::Module &module);
  /// Makes the table. Class N has its first address point N strides into `contents`, and lies within half a
  /// stride of that.
  static ClassTable create(llvm::Module &module, llvm::Constant *contents, uint64_t stride);

  llvm::GlobalVariable &variable() const { return *variable_; }

  /// The type and the class at an offset in the variable.
  uint32_t typeAt(uint64_t offset) const;
  uint32_t classAt(uint64_t offset) const { return (offset + stride_ / 2) / stride_; }
  /// The offset of a constant vtable pointer in the variable; nothing for any other value.
  std::optional<uint64_t> offsetOf(const llvm::Value &vtablePointer) const;

  llvm::Value *computeType(llvm::IRBuilderBase &builder, llvm::Value *vtablePointer) const;
  /// Computes whether the pointer is into another table: that of another device, or of a module with the same
  /// classes.
  llvm::Value *computeIsForeign(llvm::IRBuilderBase &builder, llvm::Value *vtablePointer) const;
  llvm::Value *computeClass(llvm::IRBuilderBase &builder, llvm::Value *vtablePointer) const;

  /// Defines the function that gives the type of a foreign vtable pointer, or 0. The word before each address
  /// point must hold a number that identifies it in every module.
  void defineForeignTypes(llvm::ArrayRef<uint64_t> addressPoints) const;

private:
  ClassTable(llvm::GlobalVariable &variable, uint64_t stride) : variable_(&variable), stride_(stride) {}

  llvm::Value *computeOffset(llvm::IRBuilderBase &builder, llvm::Value *vtablePointer) const;

  llvm::GlobalVariable *variable_;
  uint64_t stride_;
};

/// A pure call that gives a vtable pointer's type, until hone-lower-type-tests chooses how.
class TypeTest {
public:
  /// A set of packed classes, by their numbers modulo 64. It serves only a heuristic, so collisions do no
  /// harm.
  using Classes = std::bitset<64>;

  /// Makes a test. `candidates` are the classes that the object may have, and all have `objectBytes` from the
  /// vtable pointer on.
  static llvm::Value *create(llvm::IRBuilderBase &builder, llvm::Value *vtablePointer, Classes candidates,
                             uint64_t objectBytes);
  static std::optional<TypeTest> match(llvm::Value *value);
  static std::vector<TypeTest> allIn(llvm::Function &function);

  llvm::CallInst &call() const { return *call_; }
  llvm::Value *vtablePointer() const { return call_->getArgOperand(0); }
  Classes candidates() const { return constantAt(1); }
  uint64_t objectBytes() const { return constantAt(2); }
  llvm::Function *foreignTypes() const { return llvm::cast<llvm::Function>(call_->getArgOperand(3)); }
  void replaceBy(llvm::Value *type) const;

private:
  explicit TypeTest(llvm::CallInst *call) : call_(call) {}
  uint64_t constantAt(unsigned position) const;

  llvm::CallInst *call_;
};

/// The calls to malloc that have the attribute.
llvm::SmallVector<llvm::CallInst *> allocationsWith(llvm::Module &module, llvm::StringRef attribute);

/// The value of a call's attribute.
uint64_t numberInAttribute(const llvm::CallBase &call, llvm::StringRef attribute);

} // namespace hone::virtual_calls
