#pragma once

#include "protocol/kernel_summary.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

namespace hone::ir {

/// A read of blockDim or gridDim, or of the threadIdx or blockIdx that it bounds.
struct ShapeRead {
  protocol::Place place;
  bool isIndex;
};

inline llvm::Intrinsic::ID shapeRegister(const ShapeRead &read) {
  using namespace llvm::Intrinsic;
  // Block size, thread index, grid size, block index.
  static constexpr ID registers[4][3] = {
      {nvvm_read_ptx_sreg_ntid_x, nvvm_read_ptx_sreg_ntid_y, nvvm_read_ptx_sreg_ntid_z},
      {nvvm_read_ptx_sreg_tid_x, nvvm_read_ptx_sreg_tid_y, nvvm_read_ptx_sreg_tid_z},
      {nvvm_read_ptx_sreg_nctaid_x, nvvm_read_ptx_sreg_nctaid_y, nvvm_read_ptx_sreg_nctaid_z},
      {nvvm_read_ptx_sreg_ctaid_x, nvvm_read_ptx_sreg_ctaid_y, nvvm_read_ptx_sreg_ctaid_z}};
  return registers[2 * (read.place.source == protocol::Place::Source::Grid) + read.isIndex][read.place.index];
}

inline std::optional<ShapeRead> shapeReadOf(const llvm::Value *value) {
  if (const auto *call = llvm::dyn_cast<llvm::IntrinsicInst>(value))
    for (const auto source : {protocol::Place::Source::Block, protocol::Place::Source::Grid})
      for (const bool isIndex : {false, true})
        for (unsigned axis = 0; axis < 3; ++axis)
          if (const ShapeRead read{{source, axis}, isIndex}; call->getIntrinsicID() == shapeRegister(read))
            return read;
  return std::nullopt;
}

/// The thread's position in its block, and the block's size.
inline std::pair<llvm::Value *, llvm::Value *> createFlatBlock(llvm::IRBuilderBase &builder) {
  using namespace llvm::Intrinsic;
  constexpr std::pair<ID, ID> axes[] = {{nvvm_read_ptx_sreg_tid_x, nvvm_read_ptx_sreg_ntid_x},
                                        {nvvm_read_ptx_sreg_tid_y, nvvm_read_ptx_sreg_ntid_y},
                                        {nvvm_read_ptx_sreg_tid_z, nvvm_read_ptx_sreg_ntid_z}};
  llvm::Value *position = builder.getInt32(0);
  llvm::Value *size = builder.getInt32(1);
  for (const auto &[index, extent] : axes) {
    position = builder.CreateNUWAdd(position, builder.CreateNUWMul(builder.CreateIntrinsic(index, {}), size));
    size = builder.CreateNUWMul(size, builder.CreateIntrinsic(extent, {}));
  }
  return {position, size};
}

} // namespace hone::ir
