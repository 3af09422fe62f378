#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

#include <gtest/gtest.h>

#include <unistd.h>

namespace hone {
namespace {

TEST(Files, AtomicWriteReplacesAndLeavesNoDraft) {
  const TemporaryFolder folder;
  writeFileAtomically(folder.path() / "a", "old");
  writeFileAtomically(folder.path() / "a", std::string_view("n\0w", 3));
  EXPECT_EQ(readFile(folder.path() / "a"), std::string_view("n\0w", 3));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, FailuresAreErrors) {
  const TemporaryFolder folder;
  EXPECT_THROW(readFile(folder.path() / "missing"), Error);
  EXPECT_THROW(readFile(folder.path()), Error);
  EXPECT_THROW(writeFileAtomically(folder.path() / "missing" / "a", ""), Error);
}

TEST(Process, ArgumentsStayText) {
  const MemoryFile output;
  const Command command{.arguments = {"echo", "$HOME; `a b`"},
                        .descriptors = {{STDOUT_FILENO, output.descriptor()}}};
  EXPECT_EQ(runProcess(command), 0);
  EXPECT_EQ(output.read(), "$HOME; `a b`\n");
}

TEST(Process, ReportsStatusSignalsAndMissingPrograms) {
  EXPECT_EQ(runProcess({.arguments = {"sh", "-c", "exit $CODE"}, .environment = {{"CODE", "7"}}}), 7);
  EXPECT_EQ(runProcess({.arguments = {"sh", "-c", "kill -9 $$"}}), 137);
  EXPECT_THROW(runProcess({.arguments = {"no-such-program"}}), Error);
}

} // namespace
} // namespace hone
