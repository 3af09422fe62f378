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
  EXPECT_EQ(runCaptured({.arguments = {"echo", "$HOME; `a b`"}}, Streams::Output).text, "$HOME; `a b`\n");
}

TEST(Process, CapturesTheChosenStreams) {
  const Command command{.arguments = {"sh", "-c", "echo out; echo error >&2; exit 3"}};
  EXPECT_EQ(runCaptured(command, Streams::Output).text, "out\n");
  EXPECT_EQ(runCaptured(command, Streams::Errors).text, "error\n");
  EXPECT_EQ(runCaptured(command, Streams::Both).text, "out\nerror\n");
  EXPECT_EQ(runCaptured(command, Streams::Both).status, 3);
}

TEST(Process, ReportsStatusSignalsAndMissingPrograms) {
  EXPECT_EQ(runProcess({.arguments = {"sh", "-c", "exit $CODE"}, .environment = {{"CODE", "7"}}}), 7);
  EXPECT_EQ(runProcess({.arguments = {"sh", "-c", "kill -9 $$"}}), 137);
  EXPECT_THROW(runProcess({.arguments = {"no-such-program"}}), Error);
}

} // namespace
} // namespace hone
