#pragma once

// The self-test's answer for each GPU, driver and build of Hone.

#include "cache/cache.h"
#include "protocol/self_test.h"

namespace hone::cache {

/// It takes `emulator` or `gpu` and a device's number, and writes an encoded SelfTest.
std::filesystem::path selfTestProgram();

std::optional<protocol::SelfTest> findSelfTest(const Cache &cache, const std::string &device);
/// Throws an Error if it cannot write.
void storeSelfTest(const Cache &cache, const protocol::SelfTest &test);

} // namespace hone::cache
