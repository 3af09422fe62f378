#include "report/report.h"
#include "support/error.h"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace hone::report {
namespace {

TEST(Report, SurvivesFormattingAndParsing) {
  const Report report{"emulator",
                      {{.identity = {"f<\"a\">()", "generic"},
                        .launches = 2,
                        .registers = 32,
                        .machineInstructions = 40,
                        .issueCost = 8,
                        .modelledNanoseconds = 9,
                        .counters = {1ULL << 60, 7, 3, 4, 5, 6}}}};
  const Report parsed = parseReport(formatReport(report));
  EXPECT_EQ(parsed.kernels.at(0).counters.warpInstructions, 1ULL << 60);
  EXPECT_EQ(formatReport(parsed), formatReport(report));
}

TEST(Report, OfAGpuHasTimesAndNoCounters) {
  ReportBuilder builder(gpuDevice);
  builder.noteLaunch("_Z1fv").nanoseconds += 5;
  builder.noteLaunch("_Z1fv").nanoseconds += 6;
  const std::string text = formatReport(builder.report());
  EXPECT_EQ(text.find("issue_cost"), std::string::npos);
  const KernelReport kernel = parseReport(text).kernels.at(0);
  EXPECT_EQ(kernel.identity.name, "f()");
  EXPECT_EQ(kernel.launches, 2U);
  EXPECT_EQ(kernel.nanoseconds, 11U);
}

TEST(Report, NamesAStaticKernelAlikeForBothCompilers) {
  EXPECT_EQ(protocol::identifyEntry("__nv_static_9__1a2b_m_c__ZL1kPi").name, "k(int*)");
  EXPECT_EQ(protocol::identifyEntry("_ZL1kPi__intern__4ad87c27$hone$ab").name, "k(int*)");
  EXPECT_EQ(protocol::identifyEntry("__nv_static_99_k").name, "__nv_static_99_k");
}

TEST(Report, OfTheFirstReleaseOpens) {
  const Report report = parseReport(R"({"format": 1, "device": "emulator", "kernels": [{"name": "k",
      "variant": "generic", "launches": 8, "registers": 32, "issue_cost": 1, "warp_instructions": 2,
      "global_sectors": 3, "local_sectors": 4, "divergent_branches": 5, "indirect_calls": 6}]})");
  EXPECT_EQ(report.kernels.at(0).issueCost, 1);
  EXPECT_EQ(report.kernels.at(0).counters.indirectCalls, 6U);
}

/// Opens a report, and expects each of its values to be there when it is written again.
void expectNothingLost(const char *text) {
  const nlohmann::json rewritten = nlohmann::json::parse(formatReport(parseReport(text))).flatten();
  const nlohmann::json stored = nlohmann::json::parse(text).flatten();
  for (const auto &[path, value] : stored.items())
    EXPECT_EQ(rewritten.value(path, nlohmann::json()), value) << path;
}

TEST(Report, OfTheSecondReleaseOpens) {
  expectNothingLost(R"json({"format": 1, "device": "emulator", "kernels": [{
      "name": "k(int*, int)", "variant": "specialized-f25fec1b", "launches": 1, "registers": 8, "issue_cost": 6,
      "warp_instructions": 18, "global_sectors": 4, "local_sectors": 2, "divergent_branches": 3,
      "indirect_calls": 5, "shared_wavefronts": 7, "global_loads": 10, "global_stores": 11, "l2_sectors_read": 12,
      "l2_sectors_written": 13, "sass_instructions": 9, "modelled_ns": 2006}]})json");
  expectNothingLost(R"({"format": 1, "device": "gpu", "kernels": [{"name": "k", "variant": "generic",
      "launches": 2, "registers": 8, "time_ns": 3100}]})");
}

TEST(Report, OtherTextIsAnError) {
  EXPECT_THROW(parseReport("{"), Error);
  EXPECT_THROW(parseReport(R"({"format": 2, "device": "emulator", "kernels": []})"), Error);
  EXPECT_THROW(parseReport(R"({"format": 1, "device": "emulator", "kernels": [{}]})"), Error);
}

} // namespace
} // namespace hone::report
