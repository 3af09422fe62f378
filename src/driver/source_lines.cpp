#include "driver/source_lines.h"

#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SourceMgr.h>

namespace hone::driver {
namespace {

using namespace llvm;

std::string errorAt(StringRef file, unsigned line, const Twine &text) {
  return line == 0 ? ""
                   : fmt::format("{}:{}: error: {}\n", file.str(), line, StringRef(text.str()).rtrim().str());
}

/// An error at an asm statement. `cookie` is its place, as Clang hands that to LLVM.
std::string errorInAsm(uint64_t cookie, const Twine &text, const clang::SourceManager &sources) {
  const clang::PresumedLoc place = sources.getPresumedLoc(clang::SourceLocation::getFromRawEncoding(cookie));
  return place.isValid() ? errorAt(place.getFilename(), place.getLine(), text) : "";
}

class PtxLines {
public:
  explicit PtxLines(StringRef ptx) { ptx.split(lines_, '\n'); }

  /// An error at the source of a line of the PTX, which ptxas counts from 1.
  std::string errorOnLine(size_t number, const Twine &text) const {
    for (const StringRef line : reverse(ArrayRef(lines_).take_front(number))) {
      if (line.starts_with("}"))
        break;
      if (std::string error = errorAtDirective(line, text); !error.empty())
        return error;
    }
    return "";
  }

  /// An error at the start of a function that is defined, and else at the first use of the symbol.
  std::string errorAbout(StringRef symbol, const Twine &text) const {
    const std::string name = Regex::escape(symbol);
    const Regex definition("\\.(entry|func) (.* )?" + name + "\\("),
        use("^\t[^./].*[^_$[:alnum:]]" + name + "[^_$[:alnum:]]");
    for (size_t index = 0; index < lines_.size(); ++index)
      if (lines_[index].contains(symbol) && definition.match(lines_[index]))
        for (const StringRef line : drop_begin(lines_, index))
          if (std::string error = errorAtDirective(line, text); !error.empty())
            return error;
    for (size_t index = 0; index < lines_.size(); ++index)
      if (lines_[index].contains(symbol) && use.match(lines_[index]))
        return errorOnLine(index + 1, text);
    return "";
  }

private:
  std::string errorAtDirective(StringRef line, const Twine &text) const {
    SmallVector<StringRef> parts;
    unsigned number = 0;
    if (!line.starts_with("\t.loc") || !Regex("([0-9]+) ([0-9]+)").match(line, &parts) ||
        !to_integer(parts[2], number))
      return "";
    const std::string directive = ("\t.file\t" + parts[1] + " \"").str();
    for (StringRef file : reverse(lines_))
      if (file.consume_front(directive))
        return errorAt(file.rsplit('"').first, number, text);
    return "";
  }

  SmallVector<StringRef, 0> lines_;
};

} // namespace

std::string locateLlvmError(const DiagnosticInfo &error, const clang::SourceManager &sources) {
  if (const auto *inAsm = dyn_cast<DiagnosticInfoInlineAsm>(&error))
    return errorInAsm(inAsm->getLocCookie(), inAsm->getMsgStr(), sources);
  if (const auto *inText = dyn_cast<DiagnosticInfoSrcMgr>(&error)) {
    const SMDiagnostic &text = inText->getSMDiag();
    return inText->isInlineAsmDiag()
               ? errorInAsm(inText->getLocCookie(), text.getMessage(), sources)
               : errorAt(text.getFilename(), std::max(text.getLineNo(), 0), text.getMessage());
  }
  if (const auto *unsupported = dyn_cast<DiagnosticInfoUnsupported>(&error);
      unsupported && unsupported->isLocationAvailable())
    return errorAt(unsupported->getLocation().getRelativePath(), unsupported->getLocation().getLine(),
                   unsupported->getMessage());
  return "";
}

std::string locatePtxasErrors(StringRef messages, StringRef ptx) {
  const PtxLines lines(ptx);
  const Regex message("(line ([0-9]+); )?(error|fatal) +: (.*)"), quoted("'([^']+)'");
  std::string errors, unlocated;
  for (const StringRef line : split(messages, '\n')) {
    SmallVector<StringRef> parts, symbol;
    if (!message.match(line, &parts) || line.contains("aborted due to errors"))
      continue;
    std::string text = "ptxas: " + parts[4].str(), error;
    if (size_t number = 0; to_integer(parts[2], number)) {
      error = lines.errorOnLine(number, text);
    } else if (quoted.match(parts[4], &symbol)) {
      text.replace(text.find(symbol[0]) + 1, symbol[1].size(), demangle(symbol[1]));
      error = lines.errorAbout(symbol[1], text);
    }
    errors += error;
    if (error.empty())
      unlocated += "honecc: error: " + text + '\n';
  }
  return errors.empty() ? "" : errors + unlocated;
}

} // namespace hone::driver
