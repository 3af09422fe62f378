#include "driver/build.h"
#include "driver/command_line.h"
#include "driver/plan.h"
#include "driver/queries.h"

#include <fmt/format.h>
#include <llvm/Support/ErrorHandling.h>

namespace {

void printError(const char *message) { fmt::print(stderr, "honecc: error: {}\n", message); }

void exitOnLlvmError(void *, const char *message, bool) {
  printError(message);
  hone::ScratchFolder::removeNow();
  std::_Exit(1);
}

} // namespace

int main(int argc, char **argv) {
  using namespace hone::driver;
  llvm::install_fatal_error_handler(exitOnLlvmError);
  try {
    Options options = parseCommandLine({argv + 1, argv + argc});
    if (options.query == Query::None)
      build(std::move(options));
    else
      fmt::print("{}", answer(options.query));
    return 0;
  } catch (const StepFailed &failure) {
    return failure.status;
  } catch (const std::exception &error) {
    printError(error.what());
    return 1;
  }
}
