#include "driver/make_rule.h"

#include <clang/Basic/MakeSupport.h>
#include <llvm/ADT/SmallString.h>

namespace hone::driver {

std::string escapeForMake(const std::string &file) {
  llvm::SmallString<256> text;
  clang::quoteMakeTarget(file, text);
  return std::string(text);
}

std::string formatMakeRule(const std::string &target, const Arguments &files, bool phonyTargets) {
  std::string rule = target + " :";
  for (const std::string &file : files)
    rule += " \\\n    " + escapeForMake(file);
  rule += '\n';
  for (size_t header = 1; phonyTargets && header < files.size(); ++header)
    rule += '\n' + escapeForMake(files[header]) + ":\n";
  return rule;
}

} // namespace hone::driver
