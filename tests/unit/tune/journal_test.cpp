#include "support/files.h"
#include "tune/run/team.h"
#include "tune/run/worker.h"

#include <gtest/gtest.h>

#include <csignal>
#include <fstream>

namespace hone::tune {
namespace {

TEST(Journal, SurvivesALineThatWasCutShort) {
  const TemporaryFolder folder;
  Journal(folder.path(), "id", 0).add("first", {.message = "two\nlines \xff"});
  std::ofstream(folder.path() / "id.0", std::ios::app) << "second {\"verd";
  Journal(folder.path(), "id", 0).add("third", {.validity = Validity::Timeout});

  const Journal journal(folder.path(), "id", 1);
  EXPECT_TRUE(journal.find("first")->message.starts_with("two\nlines"));
  EXPECT_EQ(journal.find("second"), nullptr);
  EXPECT_EQ(journal.find("third")->validity, Validity::Timeout);
  EXPECT_EQ(Journal(folder.path(), "other", 0).find("first"), nullptr);
}

TEST(Team, RecordsACrashAndAHangAndGoesOn) {
  const TemporaryFolder folder;
  Journal journal(folder.path(), "id", 0);
  const Task tasks[] = {{"crash", []() -> Outcome { std::abort(); }},
                        {"hang",
                         []() -> Outcome {
                           setDeadline(0.01, "waiting");
                           for (;;)
                             pause();
                         }},
                        {"fine", [] { return Outcome{.digest = "done"}; }}};
  const std::vector<Outcome> outcomes = Team(journal, {}, 2).perform(tasks, [](size_t) {});
  EXPECT_EQ(outcomes[0].validity, Validity::RuntimeError);
  EXPECT_EQ(outcomes[1].validity, Validity::Timeout);
  EXPECT_EQ(outcomes[1].message, "waiting took over 0.01 s");
  EXPECT_EQ(outcomes[2].digest, "done");
}

TEST(Team, AKillFromOutsideIsNotHeldAgainstATask) {
  const TemporaryFolder folder;
  Journal journal(folder.path(), "id", 0);
  const Task tasks[] = {{"killed", [] { return std::raise(SIGKILL), Outcome(); }}};
  EXPECT_THROW(Team(journal, {}, 1).perform(tasks, [](size_t) {}), Error);
  EXPECT_EQ(journal.find("killed"), nullptr);
}

} // namespace
} // namespace hone::tune
