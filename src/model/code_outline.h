#pragma once

#include "ptx/body.h"

namespace hone {

/// Where a body's registers are used and its branches go, by instruction index. It follows the order of the
/// text, which is close enough for estimates.
class CodeOutline {
public:
  struct Range {
    size_t first;
    size_t last;
  };

  explicit CodeOutline(const ptx::Body &body);

  /// In order, and once for each operand that names the register.
  const std::vector<size_t> &mentions(unsigned ptxRegister) const { return mentions_[ptxRegister]; }
  bool isWritten(const ptx::Operand &operand, Range range) const;

  /// The first instruction of the straight-line code that holds this one.
  size_t stretchStart(size_t index) const { return stretchStarts_[index]; }
  std::optional<Range> innermostLoop(size_t index) const;

private:
  const ptx::Body &body_;
  std::vector<std::vector<size_t>> mentions_;
  std::vector<size_t> stretchStarts_;
  std::vector<Range> loops_;
};

} // namespace hone
