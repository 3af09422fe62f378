// The commands of `hone` and their options, from which CLI11 makes the parser and the help.

#include "cli/command_line.h"

#include "cli/commands.h"
#include "driver/options/written_arguments.h"
#include "gpu/architectures.h"
#include "support/error.h"
#include "tune/tuner.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <fmt/ranges.h>

namespace hone::cli {
namespace {

/// What the words of a command are parsed into.
struct Values {
  Request request;
  ExplainSettings explain;
  tune::Settings tune;
  std::string toolkitFolder;
  bool printsVariables = false;
  Words inspectedFiles;
  Words cacheWords;
};

using Action = std::function<int()>;
/// Declares a command's options, and returns what runs it once they are parsed.
using Declaration = Action(CLI::App &, Values &);

/// The words that a command hands to other programs.
enum class PassesOn { Nothing, CompilerArguments, CompilerAndProgramArguments };

struct Command {
  const char *name, *summary, *operands;
  Declaration *declare;
  PassesOn passesOn = PassesOn::Nothing;
};

template <class Number>
CLI::Validator numberWhere(const std::string &wanted, const std::function<bool(Number)> &holds) {
  const auto check = [=](std::string &text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || *end != '\0' || !holds(number))
      return fmt::format("takes {}, not '{}'", wanted, text);
    text = fmt::to_string(number); // CLI11 would read 010 as octal.
    return std::string();
  };
  return {check, ""};
}

CLI::Validator between(unsigned least, unsigned most) {
  return numberWhere<unsigned>(fmt::format("a number from {} to {}", least, most),
                               [=](unsigned number) { return least <= number && number <= most; });
}

template <class Number> CLI::Validator aboveZero() {
  return numberWhere<Number>(std::is_integral_v<Number> ? "a whole number above 0" : "a number above 0",
                             [](Number number) { return number > 0; });
}

template <class Value>
CLI::Option *addOption(CLI::App &app, const char *name, const char *valueName, Value &value,
                       const char *help) {
  return app.add_option(name, value, help)->type_name(valueName)->check([](const std::string &text) {
    return text.empty() ? "needs a value" : "";
  });
}

void addDevice(CLI::App &app, std::string &device) {
  addOption(app, "--device", "NAME", device,
            "gpu, emulator, or auto for the GPU if there is one (the default)");
}

Action declareRun(CLI::App &app, Values &values) {
  Request &request = values.request;
  addDevice(app, request.device);
  app.add_flag("--check", request.checks,
               "Find races, uninitialised reads and divergent barriers on the emulator, and fail on any");
  addOption(app, "--report", "FILE", request.report,
            "Write each kernel's time on a GPU, or its counters on the emulator, as JSON");
  app.add_flag("--sample", request.samples,
               "Model long launches from a sample of their blocks, and skip the rest");
  app.add_flag("--as-profiled", request.asProfiled,
               "Model each launch as Nsight Compute times it: base clock, empty caches");
  app.add_flag("--busy", request.isBusy,
               "Let the host run ahead of the emulator, whose work takes its modelled time");
  return [&] { return runCommand(request); };
}

Action declareCompare(CLI::App &app, Values &values) {
  Request &request = values.request;
  addDevice(app, request.device);
  addOption(app, "--report", "FILE", request.report, "Also write the figures as JSON");
  addOption(app, "--build", "COMMAND", request.buildCommand,
            "Build by this shell command in copies of the current folder, with nvcc and with Hone");
  addOption(app, "--share", "PATH", request.sharedPaths, "Link the copies to this data, which is only read")
      ->allow_extra_args(false)
      ->take_all();
  app.footer("Fails if Hone's build does, or if it prints something other than nvcc's.");
  return [&] { return compareCommand(request); };
}

Action declareExplain(CLI::App &app, Values &values) {
  ExplainSettings &settings = values.explain;
  addOption(app, "--gpu", "NAME", settings.gpu,
            "The GPU, such as A100 or sm_86 (default: by -arch, or else your own)");
  addOption(app, "--block", "THREADS", settings.threads,
            "The size of a block (default: the launch bounds, or else 256)")
      ->transform(between(1, gpu::Architecture::threadsPerBlock));
  addOption(app, "--dynamic-shared", "BYTES", settings.dynamicSharedBytes,
            "A block's dynamic shared memory (default: 0)")
      ->transform(between(0, 1 << 20));
  addOption(app, "--kernel", "TEXT", settings.kernel, "Explain only the kernels with this in their names");
  return [&] { return explainCommand(values.request, settings); };
}

tune::Pruner prunerNamed(const std::string &name) {
  if (name != "model" && name != "paper" && name != "none")
    fail("unknown pruner '{}'; use --prune=model, paper or none", name);
  return name == "model" ? tune::Pruner::Model : name == "paper" ? tune::Pruner::Paper : tune::Pruner::None;
}

Action declareTune(CLI::App &app, Values &values) {
  tune::Settings &settings = values.tune;
  app.add_option("SPEC", settings.spec)->group("");
  addOption(app, "--output", "FILE", settings.output,
            "The results, in the T4 format; their picture and journal go beside it");
  addDevice(app, settings.device);
  addOption(app, "--gpu", "NAME", settings.gpu,
            "The GPU that the emulator stands in for, such as A100 or sm_86");
  app.add_option_function<std::string>(
         "--prune", [&](const std::string &name) { settings.pruner = prunerNamed(name); },
         "model (the default), paper for the Pareto front of two metrics, or none")
      ->type_name("NAME");
  addOption(app, "--keep", "N", settings.keep,
            "How many configurations to run (default: 1 in 200, from 4 to 256)")
      ->transform(aboveZero<size_t>());
  app.add_flag_callback("--no-run", [&] { settings.runs = false; }, "Stop after pruning");
  addOption(app, "--compiler", "PATH", settings.compiler,
            "nvcc, if that builds your program (default: honecc)");
  addOption(app, "--tolerance", "X", settings.tolerance,
            "The relative difference allowed from the default configuration's output")
      ->transform(aboveZero<double>());
  addOption(app, "--timeout", "SECONDS", settings.timeout, "The limit for one launch (default: 10)")
      ->transform(aboveZero<double>());
  addOption(app, "--jobs", "N", settings.jobs, "How many to compile at once (default: one for each core)")
      ->transform(aboveZero<unsigned>());
  app.footer(
      "On the emulator, outputs are checked and the model ranks them. Run it again to go on after a kill.\n"
      "Under mpirun or srun, the ranks share the work.");
  return [&] {
    if (settings.spec.empty())
      fail("hone tune needs a spec in the T1 format; see hone tune --help");
    tune::tune(settings);
    return 0;
  };
}

Action declareToolkit(CLI::App &app, Values &values) {
  app.add_option("FOLDER", values.toolkitFolder)->group("");
  app.add_flag("--env", values.printsVariables,
               "Print variables instead: eval \"$(hone toolkit --env)\" switches a shell's builds");
  return [&] { return toolkitCommand(values.toolkitFolder, values.printsVariables); };
}

Action declareInspect(CLI::App &app, Values &values) {
  app.add_option("FILE", values.inspectedFiles)->group("")->take_all();
  app.footer("Names the other kernels, and fails unless Hone has built all.");
  return [&] { return inspectCommand(values.inspectedFiles); };
}

Action declareCache(CLI::App &app, Values &values) {
  app.add_option("ACTION", values.cacheWords)->group("")->take_all();
  return [&words = values.cacheWords] {
    if (words.size() == 2 && words[0] == "export")
      return exportCommand(words[1]);
    if (words != Words{"info"} && words != Words{"clear"})
      fail("write `hone cache info`, `hone cache clear` or `hone cache export FILE`");
    return cacheCommand(words[0] == "info" ? CacheAction::Info : CacheAction::Clear);
  };
}

Action declareDoctor(CLI::App &app, Values &values) {
  addDevice(app, values.request.device);
  app.footer("Fails if anything is missing or switched off.");
  return [&] { return doctorCommand(values.request.device); };
}

constexpr Command commands[] = {
    {"run", "Builds the sources, if any, runs the program, and exits as it did",
     "(FILE.cu... [nvcc options] | PROGRAM) [-- args]", declareRun, PassesOn::CompilerAndProgramArguments},
    {"compare", "Builds and runs a program with nvcc, stock Clang and Hone, and compares each kernel",
     "(FILE.cu... [nvcc options] [-- args] | --build=COMMAND -- PROGRAM [args])", declareCompare,
     PassesOn::CompilerAndProgramArguments},
    {"explain", "Says what limits each kernel, what is done to it, and what was refused and why",
     "FILE.cu... [nvcc options]", declareExplain, PassesOn::CompilerArguments},
    {"tune", "Tunes the kernel of a spec in the T1 format, and prints the best -D flags", "SPEC.json",
     declareTune},
    {"toolkit", "Lays out a folder as the CUDA toolkit, with Hone as its nvcc, and prints its path",
     "[FOLDER]", declareToolkit},
    {"inspect", "Says how many kernels of a program, library, archive or object Hone has built", "FILE...",
     declareInspect},
    {"cache",
     "Lists the cached variants with their facts and times, empties the cache, or exports its winners",
     "info|clear|export FILE", declareCache},
    {"doctor",
     "Checks the toolkit, the driver and what Hone assumes of each GPU, and says what is switched off", "",
     declareDoctor},
};

/// CLI11's help, with a usage line that shows the words which CLI11 never sees.
class Help : public CLI::Formatter {
public:
  explicit Help(std::string operands) : operands_(std::move(operands)) {}

  std::string make_usage(const CLI::App *, std::string name) const override {
    return fmt::format("Usage: {} [options] {}\n", name, operands_);
  }

private:
  std::string operands_;
};

const CLI::Option *optionNamedBy(const CLI::App &command, const std::string &word) {
  // CLI11 would take nvcc's -hls for -h -l -s.
  return word.starts_with("--") || word == "-h" ? command.get_option_no_throw(word.substr(0, word.find('=')))
                                                : nullptr;
}

void refuseOptionOfOtherCommand(const CLI::App &hone, const std::string &word) {
  Words owners;
  for (const CLI::App *command : hone.get_subcommands({}))
    if (optionNamedBy(*command, word))
      owners.push_back("hone " + command->get_name());
  const std::string name = word.substr(0, word.find('='));
  if (!owners.empty())
    fail("{} is an option of {}{}", name, fmt::join(owners, " and "),
         name == "--gpu" ? "; HONE_EMULATOR_ARCH chooses the emulator's GPU" : "");
}

/// Puts the compiler's and the program's words in `request`, and returns the command's own. CLI11 cannot tell
/// them apart, as it knows neither which of nvcc's options take a value nor where a program's words begin.
Words takePassedWords(const CLI::App &command, PassesOn passesOn, std::span<const std::string> words,
                      Request &request) {
  const bool runsProgram = passesOn == PassesOn::CompilerAndProgramArguments;
  Words own;
  const auto moveTo = [&](Words &to, size_t count) {
    for (; count > 0 && !words.empty(); --count, words = words.subspan(1))
      to.push_back(words[0]);
  };
  const auto takeProgram = [&] {
    request.program = words[0];
    words = words.subspan(1);
  };
  // All after a program's name is its own: test runners put no "--" there.
  while (!words.empty() && request.program.empty() && !(runsProgram && words[0] == "--")) {
    const driver::WrittenArgument argument = driver::firstArgumentOf(words);
    if (const CLI::Option *option = optionNamedBy(command, words[0])) {
      moveTo(own, option->get_items_expected_min() > 0 && words[0].find('=') == std::string::npos ? 2 : 1);
    } else if (runsProgram && request.buildArguments.empty() && argument.isFile() && !isSource(words[0])) {
      takeProgram();
    } else {
      if (!argument.option)
        refuseOptionOfOtherCommand(*command.get_parent(), words[0]);
      moveTo(request.buildArguments, argument.words.size());
    }
  }
  if (!words.empty() && words[0] == "--")
    words = words.subspan(1);
  if (!words.empty() && request.program.empty() && request.buildArguments.empty())
    takeProgram();
  moveTo(request.programArguments, words.size());
  return own;
}

/// Parses the words, which begin with the command's name if there is one. False if they ask only for help or
/// the version, which is then printed.
bool parse(CLI::App &hone, const Words &words, const std::string &helpCommand) {
  for (const std::string &word : words)
    // CLI11 would take the next word for the value.
    if (word.starts_with("--") && word.find('=') == word.size() - 1)
      fail("{} needs a value; see {}", word, helpCommand);
  try {
    hone.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success &request) {
    hone.exit(request);
    return false;
  } catch (const CLI::ParseError &error) {
    fail("{}; see {}", error.what(), helpCommand);
  }
  for (const std::string &word : hone.remaining(/*recurse=*/true))
    if (word != "--")
      fail("{} '{}'; see {}",
           word.starts_with('-')            ? "unknown option"
           : hone.get_subcommands().empty() ? "unknown command"
                                            : "unexpected argument",
           word, helpCommand);
  return true;
}

} // namespace

int runCommandLine(Words words) {
  CLI::App hone("Runs, measures and tunes CUDA programs.", "hone");
  hone.set_version_flag("--version", "Hone " HONE_VERSION);
  hone.option_defaults()->take_last();
  hone.allow_extras()->require_subcommand(0, 1);
  Values values;
  std::map<std::string, Action> actions;
  for (const Command &command : commands) {
    CLI::App *app = hone.add_subcommand(command.name, command.summary);
    app->formatter(std::make_shared<Help>(command.operands));
    actions[command.name] = command.declare(*app, values);
  }
  hone.footer("hone COMMAND --help lists a command's options. The compiler is honecc; see honecc --help.");

  const Command *command = std::ranges::find(commands, words.empty() ? "" : words[0], &Command::name);
  const bool isNamed = command != std::end(commands);
  if (const size_t at = isNamed ? 1 : 0; at < words.size() && words[at] == "help")
    words[at] = "--help";
  if (!isNamed) {
    words.resize(std::min<size_t>(words.size(), 1));
    if (parse(hone, words, "hone --help"))
      fail("no command given; see hone --help");
    return 0;
  }

  Request &request = values.request;
  if (command->passesOn != PassesOn::Nothing) {
    words = takePassedWords(*hone.get_subcommand(command->name), command->passesOn,
                            std::span(words).subspan(1), request);
    words.insert(words.begin(), command->name);
  }
  const std::string helpCommand = fmt::format("hone {} --help", command->name);
  if (!parse(hone, words, helpCommand))
    return 0;
  if (!request.buildArguments.empty() && !request.firstSource())
    fail("'{}' is no option of hone {}, and there is no source to compile with it; see {}",
         request.buildArguments.front(), command->name, helpCommand);
  return actions.at(command->name)();
}

} // namespace hone::cli
