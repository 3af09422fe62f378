#include "emulator/check/checker.h"

namespace hone::emulator {

std::unique_ptr<Observer> CheckPlan::watch(const Cluster &cluster) const {
  return std::make_unique<Checker>(cluster, *this);
}

void Checker::start() {
  copies.start();
  products.start();
  races.start();
  barriers.start();
  values.start();
}

} // namespace hone::emulator
