#include "tune/run/worker.h"

#include "support/process.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>
#include <utility>

namespace hone::tune {
namespace {

/// Exit statuses; a Rejection's is `rejected` plus its validity.
constexpr int answered = 0, failed = 63, rejected = 64, signalled = 128;

/// In a worker.
int answerFile = -1;

void leave(std::string_view text) {
  if (ftruncate(answerFile, 0) != 0 || pwrite(answerFile, text.data(), text.size(), 0) != std::ssize(text))
    _exit(failed);
}

/// Compilers get the signal that lets them clear up.
void endGroup(int number) {
  std::signal(SIGTERM, SIG_IGN);
  kill(0, SIGTERM);
  _exit(number == SIGALRM ? rejected + static_cast<int>(Validity::Timeout) : signalled + number);
}

[[noreturn]] void work(const std::function<std::string()> &job, pid_t parent) {
  setpgid(0, 0);
  std::signal(SIGTERM, endGroup);
  std::signal(SIGALRM, endGroup);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent)
    _exit(failed);
  const rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);
  // What kernels print is dropped.
  dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
  const auto end = [](int status, std::string_view text) {
    setDeadline(0);
    leave(text);
    _exit(status);
  };
  try {
    end(answered, job());
  } catch (const Rejection &rejection) {
    end(rejected + static_cast<int>(rejection.validity), rejection.what());
  } catch (const std::exception &error) {
    end(failed, error.what());
  }
  _exit(failed);
}

} // namespace

Worker::Worker(const std::function<std::string()> &job) {
  // The pipe is closed when the worker ends.
  int ends[2];
  const pid_t parent = getpid();
  process_ = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  if (process_ < 0)
    fail("cannot start a process: {}", std::strerror(errno));
  if (process_ == 0) {
    answerFile = answer_.descriptor();
    work(job, parent);
  }
  close(ends[1]);
  descriptor_ = ends[0];
}

Worker::~Worker() {
  if (process_ > 0) {
    kill(process_, SIGTERM);
    waitForProcess(process_);
  }
  close(descriptor_);
}

std::string Worker::answer() {
  const int status = waitForProcess(std::exchange(process_, 0)), number = status - signalled;
  std::string text = answer_.read();
  if (status == answered)
    return text;
  if (status == failed)
    throw Error(text);
  if (number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP)
    fail("a worker was killed ({}), perhaps for lack of memory; run again to go on, with fewer --jobs",
         strsignal(number));
  if (number > 0)
    throw Rejection(Validity::RuntimeError, fmt::format("it crashed ({})", strsignal(number)));
  // The emulator exits by itself when it meets what it lacks.
  throw Rejection(status >= rejected ? static_cast<Validity>(status - rejected) : Validity::Unknown,
                  status >= rejected ? text : "the emulator cannot run it");
}

void setDeadline(double seconds, std::string_view activity) {
  itimerval timer{};
  setitimer(ITIMER_REAL, &timer, nullptr);
  if (seconds == 0)
    return;
  leave(fmt::format("{} took over {:.3g} s", activity, seconds));
  const auto microseconds = static_cast<int64_t>(std::clamp(seconds, 1e-3, 1e8) * 1e6);
  timer.it_value = {microseconds / 1'000'000, microseconds % 1'000'000};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

} // namespace hone::tune
