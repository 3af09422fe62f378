#include "driver/options/written_arguments.h"

#include <algorithm>
#include <cassert>

namespace hone::driver {
namespace {

const Option *findOption(std::string_view Option::*spelling, std::string_view name) {
  for (const OptionGroup &group : optionGroups())
    for (const Option &option : group.options)
      if (!name.empty() && option.*spelling == name)
        return &option;
  return nullptr;
}

/// A one-letter option may touch its value, but -march and -traditional are the host compiler's.
bool touchesItsValue(std::string_view word) {
  return word.size() > 2 && (std::string_view("DUILlOox").find(word[1]) != word.npos ||
                             (word[1] == 't' && std::isdigit(static_cast<unsigned char>(word[2]))));
}

} // namespace

bool WrittenArgument::is(std::string_view longName) const {
  assert(findOption(&Option::longName, longName) && "no option has that long name");
  return option && option->longName == longName;
}

Arguments WrittenArgument::items() const {
  const std::string text = value.value_or("");
  if (!option || !option->isList())
    return {text};
  if (!option->value.starts_with("FILE") && !option->value.starts_with("FOLDER"))
    return splitList(text);
  // Build systems do not escape the commas in a path.
  if (std::error_code ignored; std::filesystem::exists(text, ignored))
    return {text};
  Arguments paths = splitList(text);
  for (std::string &path : paths) // nvcc hands them to a shell.
    std::erase(path, '"');
  return paths;
}

WrittenArgument firstArgumentOf(std::span<const std::string> words) {
  assert(!words.empty());
  WrittenArgument argument{.words = words.first(1)};
  if (argument.isFile())
    return argument;
  const std::string_view word = words[0], name = word.substr(0, word.find('='));
  argument.option = name.starts_with("--") ? findOption(&Option::longName, name.substr(2))
                                           : findOption(&Option::shortName, name.substr(1));
  if (!argument.option && touchesItsValue(word)) {
    argument.option = findOption(&Option::shortName, word.substr(1, 1));
    argument.value = word.substr(2);
  } else if (argument.option && name != word) {
    argument.value = word.substr(name.size() + 1);
  } else if (argument.option && !argument.option->value.empty() && words.size() > 1) {
    argument.words = words.first(2);
    argument.value = words[1];
  }
  return argument;
}

std::vector<WrittenArgument> argumentsIn(std::span<const std::string> words) {
  std::vector<WrittenArgument> arguments;
  for (; !words.empty(); words = words.subspan(arguments.back().words.size()))
    arguments.push_back(firstArgumentOf(words));
  return arguments;
}

Arguments splitList(std::string_view text) {
  Arguments items(1);
  bool quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) {
      items.back() += text[++at];
    } else if (text[at] == ',' && !quoted) {
      items.emplace_back();
    } else {
      quoted ^= text[at] == '"';
      items.back() += text[at];
    }
  }
  std::erase(items, "");
  return items;
}

std::optional<Language> languageByName(const std::filesystem::path &path) {
  using enum Language;
  constexpr std::pair<std::string_view, Language> suffixes[] = {
      {".cu", Cuda},     {".CU", Cuda},       {".c", C},      {".i", C},        {".cc", Cxx},
      {".cpp", Cxx},     {".cxx", Cxx},       {".C", Cxx},    {".ii", Cxx},     {".ptx", Ptx},
      {".cubin", Cubin}, {".fatbin", Fatbin}, {".o", Binary}, {".obj", Binary}, {".a", Binary},
      {".lib", Binary},  {".so", Binary}};
  const std::string name = path.filename();
  if (name.find(".so.") != name.npos)
    return Binary;
  for (const auto &[suffix, language] : suffixes)
    if (name.ends_with(suffix))
      return language;
  return std::nullopt;
}

bool choosesArchitecture(const WrittenArgument &argument) {
  return argument.is("gpu-architecture") || argument.is("gpu-code") || argument.is("generate-code");
}

Arguments withoutHoneOptions(std::span<const std::string> words) {
  Arguments others;
  for (const WrittenArgument &argument : argumentsIn(words))
    if (!argument.words[0].starts_with("--hone-"))
      others.insert(others.end(), argument.words.begin(), argument.words.end());
  return others;
}

} // namespace hone::driver
