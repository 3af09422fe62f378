#include "tune/run/session.h"

#include "protocol/messages.h"
#include "support/log.h"

namespace hone::tune {
namespace {

namespace fs = std::filesystem;

fs::path outputOf(const Settings &settings, const Spec &spec) {
  const fs::path output = !settings.output.empty() ? settings.output
                          : !spec.outputFile.empty()
                              ? fs::path(spec.outputFile + ".json")
                              : fs::path(settings.spec.stem().string() + ".results.json");
  std::error_code missing;
  if (fs::equivalent(output, settings.spec, missing) || fs::equivalent(output, spec.kernelFile, missing) ||
      fs::is_directory(output, missing) || output.extension() == ".svg")
    fail("the results cannot go to {}; name another file with --output", output.string());
  return output;
}

} // namespace

Session::Session(const Settings &given)
    : settings(given), spec(readSpec(settings.spec)), output(outputOf(settings, spec)),
      picture(fs::path(output).replace_extension(".svg")), journalFolder(output.string() + ".journal"),
      target(chooseTarget(settings.device, settings.gpu, spec, rank)),
      compiler(spec, settings.compiler, target.model.capability()),
      journal(journalFolder,
              protocol::digestOf(HONE_VERSION + spec.identity + compiler.identity() + target.name),
              rank.index),
      team(journal, rank, settings.jobs ? settings.jobs : rank.cores()) {}

void Session::say(std::string_view note) const {
  if (leads())
    printNote(note);
}

bool Session::hasSpent(double part) const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() >
         part * spec.budget.seconds;
}

} // namespace hone::tune
