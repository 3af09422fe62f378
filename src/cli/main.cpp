#include "cli/commands.h"
#include "support/error.h"

#include <algorithm>
#include <array>
#include <vector>

namespace {

struct Subcommand {
  std::string_view name, usage, help;
  int (*run)(std::span<const std::string>);
};

constexpr std::array subcommands = {
    Subcommand{
        "run",
        "[--device=auto|gpu|emulator] [--check] [--report=FILE] (FILE.cu... [nvcc options] | PROGRAM) [-- "
        "args]",
        "Builds the sources, if any, runs the program, and exits as it did.\n"
        "      --device   auto is the GPU if there is one, else the emulator\n"
        "      --check    finds shared-memory races, uninitialised reads and divergent barriers on the "
        "emulator,\n"
        "                 and fails if there are any\n"
        "      --report   writes each kernel's time on a GPU, or its counters on the emulator, as JSON",
        hone::cli::runCommand},
    Subcommand{
        "compare",
        "[--device=auto|gpu|emulator] [--report=FILE] (FILE.cu... [nvcc options] [-- args] |\n"
        "               --build=COMMAND [--share=PATH]... -- PROGRAM [args])",
        "Builds with nvcc, stock Clang and Hone, runs each, checks that the outputs agree, and prints\n"
        "      a table for each kernel. Fails if Hone's build does, or prints something else than nvcc's.\n"
        "      --build    runs this shell command in copies of the current folder, with nvcc and with Hone\n"
        "      --share    names data that is only read, so that the copies link to it\n"
        "      --report   also writes the figures as JSON",
        hone::cli::compareCommand},
    Subcommand{"explain", "FILE.cu... [nvcc options] [options]",
               "Says for each kernel what limits it, what is done to it, and what was refused and why.\n"
               "      --gpu=NAME              such as A100 or sm_86 (default: by -arch, or else your own)\n"
               "      --block=THREADS         the size of a block (default: the launch bounds, or else 256)\n"
               "      --dynamic-shared=BYTES  of a block (default: 0)\n"
               "      --kernel=TEXT           only the kernels with that in their names",
               hone::cli::explainCommand},
    Subcommand{
        "tune", "SPEC.json [--output=FILE] [options]",
        "Tunes the kernel that a spec in the T1 format describes, and prints the best -D flags. Run it "
        "again\n"
        "      to go on after a kill; under mpirun or srun the ranks share the work.\n"
        "      --output=FILE     the results, in the T4 format; their picture and journal go beside it\n"
        "      --device=NAME     auto, gpu or emulator. The emulator checks outputs and the model ranks "
        "them\n"
        "      --gpu=NAME        the GPU that the emulator stands in for, such as A100 or sm_86\n"
        "      --prune=NAME      model (default), paper for the Pareto front of two metrics, or none\n"
        "      --keep=N          how many configurations to run (default: 1 in 200, from 4 to 256)\n"
        "      --no-run          stops after pruning\n"
        "      --compiler=PATH   nvcc, if that builds your program (default: honecc)\n"
        "      --tolerance=X     the relative difference allowed from the default configuration's output\n"
        "      --timeout=SECONDS for one launch (default: 10)\n"
        "      --jobs=N          how many to compile at once (default: one for each core)",
        hone::cli::tuneCommand},
    Subcommand{
        "toolkit", "[--env] [FOLDER]",
        "Makes a folder that is laid out as the CUDA toolkit, with Hone as its nvcc, and prints its path.\n"
        "      --env      prints variables instead: eval \"$(hone toolkit --env)\" switches a shell's builds",
        hone::cli::toolkitCommand},
    Subcommand{
        "inspect", "FILE...",
        "Says how many kernels of a program, library, archive or object Hone has built, and names the\n"
        "      others. Fails unless Hone has built all.",
        hone::cli::inspectCommand},
    Subcommand{"cache", "info|clear",
               "Lists the cached variants with their facts and times, or empties the cache.",
               hone::cli::cacheCommand},
};

void printUsage(const Subcommand &command) {
  fmt::print("  hone {} {}\n      {}\n", command.name, command.usage, command.help);
}

bool asksForHelp(std::span<const std::string> words) {
  return !words.empty() && (words[0] == "--help" || words[0] == "-h" || words[0] == "help");
}

int dispatch(std::span<const std::string> words) {
  if (words.empty())
    hone::fail("no command given; see hone --help");
  if (words[0] == "--version") {
    fmt::print("Hone {}\n", HONE_VERSION);
    return 0;
  }
  if (asksForHelp(words)) {
    fmt::print("Usage:\n");
    std::ranges::for_each(subcommands, printUsage);
    fmt::print("  hone --version\n\nThe compiler is honecc; see honecc --help.\n");
    return 0;
  }
  const auto *command = std::ranges::find(subcommands, words[0], &Subcommand::name);
  if (command == subcommands.end())
    hone::fail("unknown command '{}'; see hone --help", words[0]);
  if (!asksForHelp(words.subspan(1)))
    return command->run(words.subspan(1));
  fmt::print("Usage:\n");
  printUsage(*command);
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  try {
    return dispatch(std::vector<std::string>(argv + 1, argv + argc));
  } catch (const std::exception &error) {
    fmt::print(stderr, "hone: error: {}\n", error.what());
    return 1;
  }
}
