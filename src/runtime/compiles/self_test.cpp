#include "runtime/compiles/self_test.h"

#include "cache/self_test_record.h"
#include "support/log.h"

namespace hone::runtime {

std::future<protocol::SelfTest> startSelfTest(CompileQueue &queue, bool onEmulator, int ordinal,
                                              std::string device) {
  constexpr std::chrono::seconds timeLimit{20};
  auto answer = std::make_shared<std::promise<protocol::SelfTest>>();
  queue.workers().add([=, &queue, device = std::move(device)] {
    protocol::SelfTest test;
    try {
      const std::optional<Workers::Output> output = queue.workers().run(
          {cache::selfTestProgram(), onEmulator ? "emulator" : "gpu", std::to_string(ordinal)}, "",
          timeLimit);
      if (output && output->status == 0)
        test = protocol::decode<protocol::SelfTest>(output->text);
      else if (!queue.workers().hasStopped())
        log("the self-test could not be run: {}", output ? output->messages : "it has taken too long");
      test.device = device;
      // A hang or a crash would cost each run its time, while a lack of memory passes.
      if (output ? output->status != EXIT_FAILURE : !queue.workers().hasStopped())
        cache::storeSelfTest(queue.cache(), test);
    } catch (const std::exception &error) {
      log("self-test: {}", error.what());
    }
    answer->set_value(std::move(test));
  });
  return answer->get_future();
}

} // namespace hone::runtime
