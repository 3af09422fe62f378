#include "driver/build.h"
#include "driver/command_line.h"
#include "driver/compiler_caches.h"
#include "driver/fallback.h"
#include "driver/plan.h"
#include "driver/queries.h"
#include "driver/reproducer.h"
#include "support/error.h"
#include "support/process.h"

#include <fmt/format.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/ErrorHandling.h>

namespace {

using namespace hone::driver;

void printError(const char *message) { fmt::print(stderr, "honecc: error: {}\n", message); }

Arguments commandLine;

/// Reports a fault of Hone's own and exits at once, as unwinding is not safe.
[[noreturn]] void abandon(std::string_view cause) {
  hone::ScratchFolder::removeNow();
  const std::string reproducer = leaveReproducer(commandLine);
  printError(fmt::format("{}; please report it with {}, and meanwhile compile that file with nvcc, as "
                         "--hone-fallback does",
                         cause, reproducer.empty() ? "the source" : reproducer + ", which holds your sources")
                 .c_str());
  std::_Exit(1);
}

int run(std::string_view program, Arguments &arguments) {
  try {
    if (isSccacheAskingForSteps(arguments)) {
      printStepForSccache(arguments);
      return 0;
    }
    if (isStepForSccache(program)) {
      Arguments command = commandOfStep(arguments);
      if (command.empty()) {
        arguments.insert(arguments.begin(), "g++");
        return hone::runProcess({.arguments = arguments});
      }
      arguments = std::move(command);
    }
    Options options;
    try {
      options = parseCommandLine(arguments);
    } catch (const hone::Error &error) {
      if (!asksForFallback(arguments))
        throw;
      return fallBack(arguments, error.what());
    }
    if (!options.reproducerFile.empty())
      writeReproducer(options);
    else if (options.query == Query::None)
      build(std::move(options));
    else
      fmt::print("{}", answer(options.query));
    return 0;
  } catch (const StepFailed &failure) {
    return failure.status;
  } catch (const hone::InternalError &error) {
    abandon(error.what());
  } catch (const std::exception &error) {
    printError(error.what());
    return 1;
  }
}

} // namespace

int main(int argc, char **argv) {
  commandLine.assign(argv + 1, argv + argc);
  llvm::install_fatal_error_handler([](void *, const char *message, bool) { abandon(message); });
  llvm::CrashRecoveryContext::Enable();
  int status = 1;
  if (!llvm::CrashRecoveryContext().RunSafely([&] { status = run(argv[0], commandLine); }))
    abandon("Hone crashed, which is its own fault");
  return status;
}
