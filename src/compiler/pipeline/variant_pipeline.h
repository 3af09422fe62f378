#pragma once

#include "compiler/ir/tuning.h"

#include <memory>
#include <string>
#include <vector>

namespace hone::pipeline {

/// A kernel in a PTX module of its own.
struct PartCode {
  std::string entryName;
  std::string ptx;
  /// Only a tuned form has an estimate.
  ir::ThreadWork work{};
};

/// One way to run a variant.
struct FormCode {
  /// They run one after the other.
  std::vector<PartCode> parts;
  /// For each thread, if the first part lists threads for the second.
  unsigned recordBytes = 0;
  /// Why there are no parts, if so; else only the line of what was split.
  protocol::Remark remark;
};

/// Compiles one kernel of an image, as requested. Its forms share all the work up to where they differ.
class VariantCompiler {
public:
  enum class Split { None, Branch, BranchByList, Loops };

  VariantCompiler(const protocol::ModuleImage &image, const protocol::VariantRequest &request);
  ~VariantCompiler();

  /// All of the variant but its code and its name. With a refusal, nothing can be compiled.
  const protocol::Variant &description() const { return description_; }

  FormCode compile(Split split, const std::string &entryName) const;
  /// It gives one part at most, and is not for a variant with data.
  FormCode compile(const ir::Tuning &tuning, const std::string &entryName) const;

private:
  struct State;

  std::unique_ptr<State> state_;
  protocol::Variant description_;
};

} // namespace hone::pipeline
