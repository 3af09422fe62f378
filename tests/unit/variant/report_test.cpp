#include "support/error.h"
#include "variant/report.h"

#include <gtest/gtest.h>

namespace hone {
namespace {

TEST(Report, SurvivesFormattingAndParsing) {
  const Report report{"emulator", {{{"f<\"a\">()", "generic"}, 2, 32, {1ULL << 60, 7, 3, 4, 5, 6}}}};
  const Report parsed = parseReport(formatReport(report));
  EXPECT_EQ(parsed.kernels.at(0).counters.warpInstructions, 1ULL << 60);
  EXPECT_EQ(formatReport(parsed), formatReport(report));
}

TEST(Report, OtherTextIsAnError) {
  EXPECT_THROW(parseReport("{"), Error);
  EXPECT_THROW(parseReport(R"({"format": 2, "device": "emulator", "kernels": []})"), Error);
  EXPECT_THROW(parseReport(R"({"format": 1, "device": "emulator", "kernels": [{}]})"), Error);
}

} // namespace
} // namespace hone
