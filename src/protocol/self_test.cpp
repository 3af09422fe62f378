#include "protocol/self_test.h"

#include <array>

namespace hone::protocol {

const char *nameOf(Feature feature) {
  return std::array{"variants",
                    "variants of kernels that use variables",
                    "variants of kernels that read constant memory in a loop",
                    "facts about allocations",
                    "facts about mapped memory",
                    "variants with data",
                    "checks on shadow copies",
                    "loads between safe points",
                    "variants in graphs",
                    "contests"}
      .at(static_cast<size_t>(feature));
}

} // namespace hone::protocol
