#include "driver/command_line.h"
#include "driver/options/option_table.h"
#include "driver/words.h"
#include "support/error.h"
#include "support/files.h"

#include <gtest/gtest.h>

#include <set>

namespace hone::driver {
namespace {

Options parse(std::string_view line) { return parseCommandLine(splitWords(line)); }

std::string errorOf(std::string_view line) {
  try {
    parse(line);
  } catch (const Error &error) {
    return error.what();
  }
  return "no error";
}

TEST(CommandLine, TheEarliestPhaseWins) {
  EXPECT_EQ(parseCommandLine({"-cubin", "-ptx", "-c"}).goal, Goal::Ptx);
  EXPECT_EQ(parseCommandLine({"-ptx", "-E"}).goal, Goal::Preprocessed);
}

TEST(CommandLine, TakesAValueInEverySpelling) {
  for (const char *line : {"-Idir", "-I dir", "-I=dir", "--include-path dir", "--include-path=dir"})
    EXPECT_EQ(parse(line).preprocessor, Arguments{"-Idir"}) << line;
}

TEST(CommandLine, PrefersAWholeNameToALetterWithItsValue) {
  const Options options = parse("-lineinfo -lib -lm -odir out");
  EXPECT_TRUE(options.lineInfo);
  EXPECT_EQ(options.goal, Goal::Library);
  EXPECT_EQ(options.libraries, Arguments{"-lm"});
  EXPECT_EQ(options.outputFolder, "out");
}

TEST(CommandLine, SplitsListsButNotAtEscapedOrQuotedCommas) {
  EXPECT_EQ(parseCommandLine({"-DA=1,B", "-DC=x\\,y", "-DS=\"p,q\""}).preprocessor,
            (Arguments{"-DA=1", "-DB", "-DC=x,y", "-DS=\"p,q\""}));
  EXPECT_EQ(parseCommandLine({"-Xcompiler", "-O2 -g,-Wall", "-Xcompiler=\"-Wl,-z,now\""}).hostFlags,
            (Arguments{"-O2", "-g", "-Wall", "-Wl,-z,now"}));
}

TEST(CommandLine, RemovesTheQuotingThatNvccAndItsShellRemove) {
  EXPECT_EQ(parseCommandLine({R"(-DS=\"a\,b\")", R"(-DT="a\\n")", R"(-I"c,d","e f")"}).preprocessor,
            (Arguments{R"(-DS="a,b")", R"(-DT="a\n")", "-Ic,d", "-Ie f"}));
  EXPECT_EQ(parseCommandLine({R"(-Xcompiler=\"-fPIC\")"}).hostFlags, Arguments{"-fPIC"});
  EXPECT_EQ(parseCommandLine({"-Xlinker", R"(-rpath,\\\$ORIGIN)"}).linkerFlags,
            (Arguments{"-rpath", "$ORIGIN"}));
}

TEST(CommandLine, TranslatesTheNumbersOfWarnings) {
  const Arguments suppressed = parse("-diag-suppress 177").cudaWarnings;
  EXPECT_EQ(std::ranges::count(suppressed, "-Wno-unused-variable"), 1);
  for (const char *line :
       {"-diag-suppress=99999,177", "-Xcudafe --diag_suppress=declared_but_not_referenced",
        "-Xcudafe=--diag_suppress=99999,177,--display_error_number", "-Xcudafe '--diag_suppress 177'"})
    EXPECT_EQ(parse(line).cudaWarnings, suppressed) << line;
  EXPECT_EQ(std::ranges::count(parse("-diag-error 177").cudaWarnings, "-Werror=unused-variable"), 1);
}

TEST(CommandLine, LetsExplicitNumericsOverrideFastMathInAnyOrder) {
  for (const char *line : {"-ftz=false --use_fast_math", "--use_fast_math -ftz=false"}) {
    const protocol::DeviceOptions device = parse(line).device;
    EXPECT_FALSE(device.flushToZero) << line;
    EXPECT_FALSE(device.preciseDivision) << line;
    EXPECT_FALSE(device.preciseSqrt) << line;
  }
}

TEST(CommandLine, OptimisesDeviceCodeUnlessDebugging) {
  EXPECT_TRUE(parse("-O0 -g").device.optimize);
  EXPECT_FALSE(parse("-O3 -G").device.optimize);
  EXPECT_TRUE(parse("-G -dopt=on").device.optimize);
}

TEST(CommandLine, AppliesXToAllSourcesButNotToObjects) {
  const Options options = parse("a.cpp b.o -x cu libc.so.6");
  ASSERT_EQ(options.inputs.size(), 3U);
  EXPECT_EQ(options.inputs[0].language, Language::Cuda);
  EXPECT_EQ(options.inputs[1].language, Language::Binary);
  EXPECT_EQ(options.inputs[2].language, Language::Binary);
}

TEST(CommandLine, ForwardsUnknownOptionsOnRequest) {
  const Options options = parse("-fPIC -march=native -forward-unknown-to-host-compiler -Werror=return-type "
                                "-Werror all-warnings");
  EXPECT_EQ(options.hostFlags, (Arguments{"-fPIC", "-march=native", "-Werror=return-type"}));
  EXPECT_EQ(options.languageFlags, Arguments{"-Werror"});
}

TEST(CommandLine, ReadsOptionsFilesInPlace) {
  const MemoryFile file("-DB \"-Imy headers\"\r\n");
  EXPECT_EQ(parse("-DA --options-file " + file.path() + " -DC").preprocessor,
            (Arguments{"-DA", "-DB", "-Imy headers", "-DC"}));
}

TEST(CommandLine, NamesCauseAndCure) {
  EXPECT_EQ(errorOf("--use-fast-math"), "unknown option '--use-fast-math'; did you mean --use_fast_math?");
  EXPECT_EQ(errorOf("-cudart dynamic"), "-cudart does not take 'dynamic'; use none|shared|static");
  EXPECT_EQ(errorOf("-maxrregcount=many"), "-maxrregcount needs a number, not 'many'");
  EXPECT_EQ(errorOf("a.cu -o"), "-o needs a value; write -o FILE");
  EXPECT_EQ(errorOf("-G=1"), "-G takes no value; remove '=1'");
}

TEST(OptionTable, HasNoNameTwiceAndNoOptionThatSilentlyDoesNothing) {
  std::set<std::string_view> longNames, shortNames;
  for (const OptionGroup &group : optionGroups())
    for (const Option &option : group.options) {
      EXPECT_TRUE(longNames.insert(option.longName).second) << option.longName;
      EXPECT_TRUE(option.shortName.empty() || shortNames.insert(option.shortName).second) << option.shortName;
      EXPECT_FALSE(option.help.empty()) << option.longName;
      const bool acts = option.apply || option.longName == "options-file";
      EXPECT_EQ(acts, option.support == Option::Support::Honoured) << option.longName;
    }
}

} // namespace
} // namespace hone::driver
