#include "ptx/lexer.h"

#include <algorithm>
#include <cstring>

namespace hone::ptx {
namespace {

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isWordPart(char c) {
  return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

} // namespace

Lexer::Lexer(std::string_view text, unsigned firstLine) : text_(text), line_(firstLine) { take(); }

void Lexer::skipBlanks() {
  while (position_ < text_.size()) {
    const char c = text_[position_];
    if (c == '/' && charAt(position_ + 1) == '/') {
      position_ = std::min(text_.find('\n', position_), text_.size());
    } else if (c == '/' && charAt(position_ + 1) == '*') {
      const size_t end = text_.find("*/", position_ + 2);
      if (end == std::string_view::npos)
        reject("a comment is never closed");
      line_ += std::count(&text_[position_], &text_[end], '\n');
      position_ = end + 2;
    } else if (static_cast<unsigned char>(c) <= ' ') {
      line_ += c == '\n';
      ++position_;
    } else {
      return;
    }
  }
}

void Lexer::skipWord() {
  ++position_;
  while (isWordPart(charAt(position_)))
    ++position_;
}

void Lexer::skipNumber() {
  const size_t start = position_;
  skipWord();
  if (charAt(position_) == '.')
    skipWord();
  const std::string_view soFar = text_.substr(start, position_ - start);
  const bool inExponent = soFar.find_first_not_of("0123456789.") == soFar.size() - 1 &&
                          (soFar.ends_with('e') || soFar.ends_with('E'));
  if (inExponent && (charAt(position_) == '+' || charAt(position_) == '-'))
    skipWord();
}

void Lexer::skipString() {
  size_t end = position_ + 1;
  while (end < text_.size() && text_[end] != '"')
    end += text_[end] == '\\' ? 2 : 1;
  if (end >= text_.size())
    reject("a string is never closed");
  position_ = end + 1;
}

Token Lexer::take() {
  const Token taken = token_;
  skipBlanks();
  const size_t start = position_;
  const char c = charAt(start), next = charAt(start + 1);
  Token::Kind kind = Token::Kind::Punctuation;
  if (start == text_.size()) {
    kind = Token::Kind::End;
  } else if (isDigit(c)) {
    kind = Token::Kind::Number;
    skipNumber();
  } else if (isWordPart(c) || (c == '%' && isWordPart(next))) {
    kind = Token::Kind::Name;
    skipWord();
  } else if (c == '.') {
    kind = Token::Kind::Directive;
    skipWord();
    while (text_.substr(position_).starts_with("::")) {
      ++position_;
      skipWord();
    }
  } else if (c == '"') {
    kind = Token::Kind::String;
    skipString();
  } else {
    position_ += (c == '<' || c == '>') && next == c ? 2 : 1;
  }
  token_ = {kind, text_.substr(start, position_ - start), line_};
  return taken;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text))
    return false;
  take();
  return true;
}

void Lexer::expected(std::string_view what) const {
  if (at(Token::Kind::End))
    reject("expected {}, but the text ends", what);
  reject("expected {}, found '{}'", what, token_.text.substr(0, 40));
}

void Lexer::expect(std::string_view text) {
  if (!accept(text))
    expected(fmt::format("'{}'", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind))
    expected(what);
  return take().text;
}

void Lexer::skipLine(unsigned line) {
  while (token_.line == line && !at(Token::Kind::End))
    take();
}

void Lexer::skipStatement() {
  while (!at(";") && !at(Token::Kind::End))
    take();
  expect(";");
}

/// Goes to the next character that may be a brace or hide one. Most of a library's text is only passed over
/// so.
void Lexer::skipPlainText() {
  using Chunk = char __attribute__((vector_size(16)));
  for (Chunk chunk; position_ + sizeof chunk <= text_.size(); position_ += sizeof chunk) {
    std::memcpy(&chunk, &text_[position_], sizeof chunk);
    if (__builtin_reduce_or((chunk == '{') | (chunk == '}') | (chunk == '"') | (chunk == '/')) != 0)
      break;
    line_ -= __builtin_reduce_add(chunk == '\n'); // A match is -1.
  }
  for (char c = 0;
       position_ < text_.size() && (c = text_[position_]) != '{' && c != '}' && c != '"' && c != '/';
       ++position_)
    line_ += c == '\n';
}

std::string_view Lexer::takeBraces() {
  if (!at("{"))
    expected("'{'");
  const size_t start = position_ - 1;
  for (size_t depth = 1; depth > 0;) {
    skipPlainText();
    skipBlanks();
    if (position_ == text_.size())
      reject("a '{{' is never closed");
    if (text_[position_] == '"') {
      skipString();
      continue;
    }
    const char c = text_[position_++];
    depth += (c == '{') - (c == '}');
  }
  const std::string_view braces = text_.substr(start, position_ - start);
  take();
  return braces;
}

} // namespace hone::ptx
