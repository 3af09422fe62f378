#include "measure/trial.h"

#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <fmt/format.h>
#include <future>
#include <sys/resource.h>
#include <unistd.h>

namespace hone::measure {
namespace {

double childrensProcessorSeconds() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

} // namespace

std::vector<std::string> splitLines(const std::string &text) { return split(text, '\n'); }

std::string Outcome::failure() const {
  if (timedOut)
    return fmt::format("stopped after {:.0f} s", seconds);
  if (status == 0)
    return {};
  const std::vector<std::string> lines = splitLines(errors + output);
  const auto complains = [](const std::string &line) {
    return std::ranges::any_of(std::array{"error", "fatal", "ERROR", "FAIL"},
                               [&](const char *word) { return line.find(word) != std::string::npos; });
  };
  const auto complaint = std::ranges::find_if(lines, complains);
  if (lines.empty())
    return fmt::format("status {}", status);
  return fmt::format("status {}: {:.300}", status, complaint != lines.end() ? *complaint : lines.back());
}

Outcome runTrial(Command command, TimeLimit limit, std::string_view input) {
  const MemoryFile in(input), out, errors;
  lseek(in.descriptor(), 0, SEEK_SET);
  command.descriptors = {{STDIN_FILENO, in.descriptor()},
                         {STDOUT_FILENO, out.descriptor()},
                         {STDERR_FILENO, errors.descriptor()}};
  command.isolated = limit.has_value();

  Outcome outcome;
  const auto start = std::chrono::steady_clock::now();
  const double processorBefore = childrensProcessorSeconds();
  const pid_t process = startProcess(command);
  std::future<int> status = std::async(std::launch::async, waitForProcess, process);
  outcome.timedOut = limit && status.wait_for(*limit) == std::future_status::timeout;
  if (outcome.timedOut)
    kill(-process, SIGKILL);
  outcome.status = status.get();
  outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  outcome.processorSeconds = childrensProcessorSeconds() - processorBefore;
  outcome.output = out.read();
  outcome.errors = errors.read();
  return outcome;
}

} // namespace hone::measure
