#include "ptx/outline.h"

#include "ptx/lexer.h"

#include <optional>
#include <utility>

namespace hone::ptx {
namespace {

/// Reads from a kernel's name on. Nothing if the kernel is only declared.
std::optional<KernelText> takeKernel(Lexer &lexer, const char *start) {
  KernelText kernel{.name = lexer.expect(Token::Kind::Name, "a kernel's name")};
  std::string_view last = kernel.name;
  for (bool isInPragma = false; !lexer.at("{"); last = lexer.take().text) {
    if (lexer.at(Token::Kind::End) || (lexer.at(";") && !std::exchange(isInPragma, false)))
      return std::nullopt;
    isInPragma |= lexer.at(".pragma");
    kernel.isBounded |=
        lexer.at(".maxntid") || lexer.at(".reqntid") || lexer.at(".minnctapersm") || lexer.at(".maxnreg");
  }
  kernel.heading = {start, last.end()};
  kernel.body = lexer.takeBraces();
  return kernel;
}

/// Whether modifiers follow the token just taken. A kernel may be named like an opcode, as `add` is.
bool isOpcode(const Token &token, const Lexer &lexer) {
  return token.kind == Token::Kind::Name && lexer.at(Token::Kind::Directive);
}

} // namespace

std::vector<KernelText> findKernels(std::string_view module) {
  std::vector<KernelText> kernels;
  for (Lexer lexer(module); !lexer.at(Token::Kind::End);) {
    const char *start = lexer.peek().text.data();
    const bool hasLinkage = lexer.accept(".visible") || lexer.accept(".weak");
    if (lexer.accept(".entry")) {
      if (const std::optional<KernelText> kernel = takeKernel(lexer, start))
        kernels.push_back(*kernel);
    } else if (lexer.at("{")) {
      lexer.takeBraces();
    } else if (!hasLinkage) {
      lexer.take();
    }
  }
  return kernels;
}

std::unordered_set<std::string_view> findNamesInUse(std::string_view module) {
  std::unordered_set<std::string_view> names;
  for (Lexer lexer(module); !lexer.at(Token::Kind::End);) {
    const Token token = lexer.take();
    if (token.text == ".entry") {
      lexer.take();
    } else if (token.text == ".section") {
      lexer.take();
      lexer.takeBraces();
    } else if (token.kind == Token::Kind::Name && !token.text.starts_with('%') && !isOpcode(token, lexer)) {
      names.insert(token.text);
    }
  }
  return names;
}

bool hasInstruction(std::string_view module, Opcode opcode) {
  // The search spares nearly all modules the reading of their bodies.
  if (module.find(nameOf(opcode)) == std::string_view::npos)
    return false;
  for (Lexer lexer(module); !lexer.at(Token::Kind::End);)
    if (const Token token = lexer.take(); token.text == nameOf(opcode) && isOpcode(token, lexer))
      return true;
  return false;
}

std::vector<std::string_view> findLabels(std::string_view body) {
  std::vector<std::string_view> places;
  std::unordered_set<std::string_view> defined;
  for (Lexer lexer(body); !lexer.at(Token::Kind::End);)
    if (const Token token = lexer.take(); token.kind == Token::Kind::Name) {
      places.push_back(token.text);
      if (lexer.at(":"))
        defined.insert(token.text);
    }
  std::erase_if(places, [&](std::string_view name) { return !defined.contains(name); });
  return places;
}

} // namespace hone::ptx
