#pragma once

#include "protocol/self_test.h"

namespace hone::runtime {

using protocol::Feature;

/// What the runtime may do on one device, by its self-test.
class Features {
public:
  void learn(const protocol::SelfTest &test) {
    isKnown_ = true;
    firstStreamOffset_ = test.firstStreamOffset;
    for (const protocol::SelfTest::Finding &finding : test.findings)
      off_ |= finding.failure.empty() ? 0 : bitOf(finding.feature);
    // The others have a second line of defence in the checks and the probation.
    if (test.findings.empty())
      off_ |= bitOf(Feature::EarlyLoads);
  }

  /// Most runs of a short program never need the test.
  void want() { isWanted_ = true; }
  bool isWanted() const { return isWanted_; }
  bool isKnown() const { return isKnown_; }
  bool has(Feature feature) const { return (off_ & bitOf(feature)) == 0; }
  uint64_t firstStreamOffset() const { return firstStreamOffset_; }

private:
  static unsigned bitOf(Feature feature) { return 1U << static_cast<unsigned>(feature); }

  bool isWanted_ = false, isKnown_ = false;
  unsigned off_ = 0;
  uint64_t firstStreamOffset_ = 0;
};

} // namespace hone::runtime
