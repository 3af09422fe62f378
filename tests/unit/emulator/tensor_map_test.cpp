// A tensor map is plain memory, which a program can damage.

#include "emulator/machine/fault.h"
#include "emulator/machine/tensor_map.h"
#include "run_ptx.h"
#include "support/error.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace hone::emulator {
namespace {

using Words = std::array<uint64_t, TensorMap::bytes / sizeof(uint64_t)>;

/// Loads a box and stores it back. The map's address counts from the scratch memory, which starts with the
/// map.
void copyBothWays(const Words &map, bool isIm2col) {
  std::string code = ".shared .align 1024 .b8 box[2048]; .shared .align 8 .b64 done;";
  for (size_t word = 1; word < map.size(); ++word)
    code += fmt::format("st.global.u64 [memory+{}], {:#x};", word * sizeof(uint64_t), map[word]);
  runPtx(code +
             fmt::format(
                 "add.u64 d0, memory, {:#x}; st.global.u64 [memory], d0; mbarrier.init.shared.b64 [done], 1;"
                 "cp.async.bulk.tensor.3d.shared::cluster.global.{}.mbarrier::complete_tx::bytes"
                 " [box], [memory, {{0, 1, 0}}], [done]{};"
                 "cp.async.bulk.tensor.3d.global.shared::cta.{}.bulk_group [memory, {{0, 1, 0}}], [box];",
                 map[0], isIm2col ? "im2col" : "tile", isIm2col ? ", {0}" : "",
                 isIm2col ? "im2col_no_offs" : "tile"),
         1);
}

TEST(TensorMaps, DamagedOnesFaultOrStayInBounds) {
  for (const bool isIm2col : {false, true}) {
    const auto valid = std::bit_cast<Words>(TensorMap{.address = 1024,
                                                      .sizes = {64, 4, 4},
                                                      .strides = {64, 256},
                                                      .box = {32, 2, 2},
                                                      .steps = {1, 1, 1},
                                                      .lastDimension = 2,
                                                      .isIm2col = isIm2col});
    ASSERT_NO_THROW(copyBothWays(valid, isIm2col));
    unsigned faults = 0;
    for (size_t bit = 0; bit < 8 * sizeof valid; ++bit) {
      Words damaged = valid;
      damaged[bit / 64] ^= uint64_t{1} << bit % 64;
      try {
        copyBothWays(damaged, isIm2col);
      } catch (const Fault &) {
        ++faults;
      } catch (const Error &refusal) {
        EXPECT_TRUE(std::string_view(refusal.what()).starts_with("the emulator does not support im2col"));
      }
    }
    EXPECT_GT(faults, 50U);
  }
}

} // namespace
} // namespace hone::emulator
