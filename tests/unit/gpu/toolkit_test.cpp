#include "gpu/toolkit.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"

#include <gtest/gtest.h>

namespace hone::gpu {
namespace {

namespace fs = std::filesystem;

class ToolkitInCudaHome : public testing::Test {
protected:
  void SetUp() override { setenv("CUDA_HOME", root.path().c_str(), 1); }
  void TearDown() override { setenv("CUDA_HOME", previous.c_str(), 1); }

  void create(const fs::path &file) const {
    fs::create_directories((root.path() / file).parent_path());
    writeFileAtomically(root.path() / file, "");
  }

  const std::string previous = environmentValue("CUDA_HOME").value_or("");
  const TemporaryFolder root;
};

TEST_F(ToolkitInCudaHome, IsAnErrorIfIncompleteEvenWhenAnotherExists) {
  create("bin/ptxas");
  EXPECT_THROW(Toolkit::find(), Error);
}

TEST_F(ToolkitInCudaHome, HasEitherLayout) {
  create("bin/ptxas");
  create("nvvm/libdevice/libdevice.10.bc");
  EXPECT_EQ(Toolkit::find().includeFolder(), root.path() / "include");
  create("targets/x86_64-linux/include/cuda.h");
  EXPECT_EQ(Toolkit::find().includeFolder(), root.path() / "targets/x86_64-linux/include");
  EXPECT_EQ(Toolkit::find().libraryFolder(), root.path() / "targets/x86_64-linux/lib");
}

} // namespace
} // namespace hone::gpu
