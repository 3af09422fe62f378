#pragma once

#include <string>
#include <vector>

namespace hone::instruction_forms {

/// An instruction with one choice of its modifiers.
struct Form {
  std::string spelling;
  std::string resultType;
  std::vector<std::string> operandTypes;
  /// PTX that computes %d from %a0, %a1, ...
  std::string code;

  bool isApproximate() const {
    return spelling.find(".approx") != std::string::npos || spelling.find(".full") != std::string::npos;
  }
};

std::vector<Form> allForms();

/// Has a kernel "formN" for the Nth form. A thread reads its operands from, and writes its result over the
/// first of, `wordsPerThread` words of 64 bits.
std::string moduleOf(const std::vector<Form> &forms);
constexpr size_t wordsPerThread = 4;

} // namespace hone::instruction_forms
