// Before:  %buffer = cudaGetParameterBuffer(64, size), and the arguments are stored there
//          cudaLaunchDevice(@child, %buffer, grid, block, bytes, stream)
// After:   %buffer = GetParameterBufferV2(@child, grid, block, bytes), and they are copied there
//          LaunchDeviceV2(%buffer, stream)
//
// Clang calls the device runtime's first interface, through which a tail launch does not follow its parent's
// other children on a GPU.

#include "compiler/pipeline/child_launches.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace hone::pipeline {
namespace {

/// The arguments of cudaLaunchDevice.
enum : uint8_t { Kernel, Buffer, Grid, Block, SharedBytes, Stream };

CallInst *callOf(StringRef name, Value *value) {
  auto *call = dyn_cast<CallInst>(value);
  return call && call->getCalledFunction() && call->getCalledFunction()->getName().contains(name) ? call
                                                                                                  : nullptr;
}

void lower(CallInst &launch, CallInst &request, uint64_t size) {
  Module &module = *launch.getModule();
  IRBuilder<> builder(&*launch.getFunction()->getEntryBlock().getFirstInsertionPt());
  constexpr Align promised = Align::Constant<64>(), ofParameters = Align::Constant<8>();
  AllocaInst *staged = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), size));
  staged->setAlignment(promised);
  request.replaceAllUsesWith(staged);
  request.eraseFromParent();

  Type *pointer = builder.getPtrTy(), *integer = builder.getInt32Ty();
  const AttributeList byValue =
      AttributeList::get(module.getContext(), {}, {},
                         {{}, launch.getParamAttributes(Grid), launch.getParamAttributes(Block), {}});
  builder.SetInsertPoint(&launch);
  CallInst *buffer =
      builder.CreateCall(module.getOrInsertFunction("__cudaCDP2GetParameterBufferV2", byValue, pointer,
                                                    pointer, pointer, pointer, integer),
                         {launch.getArgOperand(Kernel), launch.getArgOperand(Grid),
                          launch.getArgOperand(Block), launch.getArgOperand(SharedBytes)});
  buffer->setAttributes(byValue);

  builder.SetInsertPoint(
      SplitBlockAndInsertIfThen(builder.CreateIsNotNull(buffer), &launch, /*Unreachable=*/false));
  builder.CreateMemCpy(buffer, ofParameters, staged, promised, size);
  const bool perThread = module.getFunction("__cudaCDP2LaunchDevice_ptsz");
  builder.CreateCall(
      module.getOrInsertFunction(perThread ? "__cudaCDP2LaunchDeviceV2_ptsz" : "__cudaCDP2LaunchDeviceV2",
                                 integer, pointer, pointer),
      {buffer, launch.getArgOperand(Stream)});
  launch.eraseFromParent();
}

} // namespace

void lowerChildLaunches(Module &module) {
  SmallVector<CallInst *> launches;
  for (Function &function : module)
    for (User *user : function.users())
      if (CallInst *launch = callOf("cudaLaunchDevice", user);
          launch && launch->getCalledFunction() == &function && launch->arg_size() > Stream)
        launches.push_back(launch);
  for (CallInst *launch : launches) {
    // Clang declares another file's kernel as a plain function, which nvlink refuses.
    if (auto *kernel = dyn_cast<Function>(launch->getArgOperand(Kernel)))
      kernel->setCallingConv(CallingConv::PTX_Kernel);
    if (CallInst *request = callOf("cudaGetParameterBuffer", launch->getArgOperand(Buffer));
        request && launch->use_empty())
      if (const auto *size = dyn_cast<ConstantInt>(request->getArgOperand(1)))
        lower(*launch, *request, size->getZExtValue());
  }
}

} // namespace hone::pipeline
