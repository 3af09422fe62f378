#include "driver/options/written_arguments.h"
#include "driver/words.h"

#include <gtest/gtest.h>

namespace hone::driver {
namespace {

TEST(WrittenArguments, EachSpellingIsTheSameOption) {
  for (const char *line : {"-IA,B", "-I A,B", "-I=A,B", "--include-path A,B", "--include-path=A,B"}) {
    const Arguments words = splitWords(line);
    const WrittenArgument argument = firstArgumentOf(words);
    EXPECT_TRUE(argument.is("include-path")) << line;
    EXPECT_EQ(argument.items(), (Arguments{"A", "B"})) << line;
    EXPECT_EQ(argument.words.size(), words.size()) << line;
  }
}

TEST(WrittenArguments, AValueIsNeitherAnOptionNorAFile) {
  const Arguments words = splitWords("-Xptxas -arch=sm_90 -include first.cu -march=native second.cu -o");
  const std::vector<WrittenArgument> arguments = argumentsIn(words);
  ASSERT_EQ(arguments.size(), 5U);
  EXPECT_FALSE(choosesArchitecture(arguments[0]));
  EXPECT_FALSE(arguments[1].isFile());
  EXPECT_EQ(arguments[2].option, nullptr);
  EXPECT_TRUE(arguments[3].isFile());
  EXPECT_EQ(arguments[4].value, std::nullopt);
}

TEST(WrittenArguments, HonesOptionsGoWithTheirValues) {
  for (const OptionGroup &group : optionGroups())
    for (const Option &option : group.options)
      if (option.longName.starts_with("hone-")) {
        const std::string line = "--" + std::string(option.longName) + (option.value.empty() ? "" : " value");
        EXPECT_EQ(withoutHoneOptions(splitWords(line + " a.cu")), Arguments{"a.cu"}) << line;
      }
}

} // namespace
} // namespace hone::driver
