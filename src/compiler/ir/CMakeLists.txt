hone_compiler_library(ir hone_llvm hone_protocol hone_ptx)
target_precompile_headers(hone_ir PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h>
                          <llvm/IR/IntrinsicInst.h> <llvm/IR/IntrinsicsNVPTX.h> <llvm/IR/Module.h>
                          <llvm/IR/PassManager.h> <llvm/Analysis/LoopInfo.h> <llvm/Analysis/ValueTracking.h>)
