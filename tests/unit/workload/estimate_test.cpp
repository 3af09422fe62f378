#include "compiler/analysis/analyses.h"
#include "compiler/workload/estimate.h"
#include "compiler/workload/lattice.h"

#include <gtest/gtest.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

namespace hone::workload {
namespace {

using model::Pipe, model::Step, model::Touch;

TEST(Lattice, JoinsWhatTouchesAndMultipliesWhatDoesNot) {
  Lattice tile(4);
  tile.repeat(4096, 16);
  tile.repeat(4, 16);
  EXPECT_EQ(tile.units(32), 16 * 2);
  // Three rows of a stencil add two to the tile's.
  tile.repeat(-4096, 3);
  EXPECT_EQ(tile.units(32), 18 * 2);
  tile.repeat(1 << 20, 10);
  EXPECT_EQ(tile.units(128), 18 * 10);
}

/// For 1,000 blocks of 256 threads. The code has `%i`, the thread's index in the grid, and `%tid`.
model::Workload estimateOf(const std::string &code, std::optional<uint64_t> n = {},
                           llvm::ArrayRef<llvm::StringRef> steps = {}) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  const auto module = llvm::parseAssemblyString(R"(target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @kernel(ptr addrspace(1) align 16 %a, ptr addrspace(1) align 16 %b, i32 %n) {
entry:
  %tid = call range(i32 0, 256) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call range(i32 0, 1000) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %start = mul nuw nsw i32 %block, 256
  %i = add nuw nsw i32 %start, %tid
)" + code + "\nret void\n}",
                                                error, context);
  if (!module)
    throw std::invalid_argument(error.getMessage().str());
  llvm::FunctionAnalysisManager analyses = analysis::createAnalysisManager();
  Launch launch{{1000, 1, 1}, {256, 1, 1}, 132};
  if (n)
    launch.arguments[{.index = 2}] = *n;
  return Estimator(*module->getFunction("kernel"), analyses, launch)
      .estimate({{{256, 1, 1, 1000, 1, 1}}, steps});
}

std::string copyOf(const std::string &type, const std::string &index) {
  return "%p = getelementptr inbounds " + type + ", ptr addrspace(1) %a, i32 " + index +
         "\n%x = load i32, ptr addrspace(1) %p\n" +
         "%q = getelementptr inbounds i32, ptr addrspace(1) %b, i32 %i\nstore i32 %x, ptr addrspace(1) %q\n";
}

TEST(Estimate, MergedThreadsMoveTheSameBytesWithFewerWaitsAndNeighboursWithFewerRequests) {
  const auto of = [](llvm::ArrayRef<llvm::StringRef> steps) {
    return estimateOf(copyOf("i32", "%i"), {}, steps);
  };
  const model::Workload plain = of({}), neighbours = of({"merge_x4", "join_x4"}), blocks = of({"coarse_x4"});
  for (const model::Workload &merged : {neighbours, blocks}) {
    EXPECT_EQ(merged.locality.acrossBlocks.compulsory[Touch::SectorsRead], 32'000);
    EXPECT_EQ(merged.allBlocks.chain[Step::FirstTouch], plain.allBlocks.chain[Step::FirstTouch] / 4);
  }
  EXPECT_EQ(neighbours.allBlocks.load[Pipe::LoadStore], plain.allBlocks.load[Pipe::LoadStore] / 4);
  EXPECT_EQ(blocks.allBlocks.load[Pipe::LoadStore], plain.allBlocks.load[Pipe::LoadStore]);
}

TEST(Estimate, TheStridesGiveTheTraffic) {
  const auto fromDram = [](const std::string &code) {
    return estimateOf(code).locality.acrossBlocks.compulsory;
  };
  EXPECT_EQ(fromDram(copyOf("i32", "%i"))[Touch::SectorsRead], 32'000);
  EXPECT_EQ(fromDram(copyOf("i32", "%i"))[Touch::SectorsWritten], 32'000);
  EXPECT_EQ(fromDram(copyOf("[32 x i32]", "%i"))[Touch::SectorsRead], 256'000);
  EXPECT_EQ(fromDram(copyOf("i32", "%tid"))[Touch::SectorsRead], 32);
}

TEST(Estimate, LanesInOneBankTakeTurns) {
  const auto passes = [](const std::string &type) {
    return estimateOf(copyOf(type, "%i")).allBlocks.load[Pipe::L1] / 8000;
  };
  EXPECT_EQ(passes("i32"), 2);
  EXPECT_EQ(passes("[32 x i32]"), 33);
}

/// Sums `a[b[k]]` from `first` up to `end`, by `step`.
std::string gather(const std::string &first, const std::string &step, const std::string &end) {
  return R"(br label %before
before:
  br label %loop
loop:
  %k = phi i32 [ )" +
         first + R"(, %before ], [ %next, %loop ]
  %sum = phi i32 [ 0, %before ], [ %total, %loop ]
  %q = getelementptr inbounds i32, ptr addrspace(1) %b, i32 %k
  %j = load i32, ptr addrspace(1) %q
  %p = getelementptr inbounds i32, ptr addrspace(1) %a, i32 %j
  %x = load i32, ptr addrspace(1) %p
  %total = add i32 %sum, %x
  %next = add nuw nsw i32 %k, )" +
         step + "\n%more = icmp ult i32 %next, " + end + R"(
  br i1 %more, label %loop, label %done
done:
)";
}

double waitsOf(const std::string &code, std::optional<uint64_t> n = {}) {
  const model::Chain chain = estimateOf(code, n).longestBlock.chain;
  return chain[Step::FirstTouch] + chain[Step::Reuse];
}

TEST(Estimate, IndicesAndArgumentsGiveALoopsTripsAndElseTheyAreGuessed) {
  EXPECT_EQ(waitsOf(gather("%i", "256000", "2560000")), 2 * 10);
  EXPECT_EQ(waitsOf(gather("0", "1", "%n")), 2 * 256);
  EXPECT_EQ(waitsOf(gather("0", "1", "%n"), 7), 2 * 7);
}

TEST(Estimate, OnlyTheWarpsThatTakeAnArmPayForIt) {
  const auto loadsOfWarp = [](const std::string &condition, const std::string &weights = "") {
    return estimateOf("%c = icmp " + condition + "\nbr i1 %c, label %arm, label %end" + weights + "\narm:\n" +
                      copyOf("i32", "%i") + "br label %end\nend:")
               .allBlocks.load[Pipe::LoadStore] /
           8000;
  };
  EXPECT_EQ(loadsOfWarp("eq i32 %tid, 0"), 2.0 / 8);
  EXPECT_EQ(loadsOfWarp("ult i32 %i, 128000"), 1);
  EXPECT_EQ(loadsOfWarp("ult i32 %i, %n"), 2);
  // As the generic body of a variant with data is.
  EXPECT_EQ(loadsOfWarp("ult i32 %i, %n", ", !prof !{!\"branch_weights\", i32 1, i32 2000}"), 0);
}

} // namespace
} // namespace hone::workload
