#pragma once

#include "gpu/driver_calls.h"
#include "shim/interface.h"

#include <chrono>
#include <thread>

namespace hone::runtime {

/// The driver's calls, fetched through the program's own cudart. Unlike the runtime API's, they leave the
/// program's last error alone.
struct DriverApi : gpu::DriverCalls {
  /// Throws an Error if one is missing.
  explicit DriverApi(const HoneProgram &program);
  explicit DriverApi(const DriverCalls &calls);

  /// Throws an Error if the driver refuses.
  int attribute(CUfunction function, CUfunction_attribute attribute) const;
  int attribute(CUdevice device, CUdevice_attribute attribute) const;

  /// As a number: 90.
  unsigned architectureOf(CUdevice device) const {
    return attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
           attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  }
  /// The GPU's name and the driver's version, which decide whether a time or a test of another run holds.
  std::string describe(CUdevice device) const;
  bool isEmulator() const { return modelledTime; }

  /// Only the emulator has it: the modelled nanoseconds of all launches so far, or -1 if it does not count.
  double (*modelledTime)() = nullptr;
  /// Only a busy emulator has it: the nanoseconds that would have passed beside a GPU.
  double (*hostTime)() = nullptr;
  /// The emulator runs only a sample of a long launch, so results mean nothing.
  bool skipsBlocks = false;
};

/// Throws an Error that names `what` unless the call succeeded.
void checkDriver(CUresult status, const char *what);

/// Whether a kernel has done something that ends its context. A failed assertion is the program's own word.
inline bool isFault(int error) {
  return error == CUDA_ERROR_ILLEGAL_ADDRESS ||
         (error >= CUDA_ERROR_HARDWARE_STACK_ERROR && error <= CUDA_ERROR_LAUNCH_FAILED);
}

/// Whether a launch into the stream would be recorded in a graph, or would break a recording.
inline bool isCapturing(const DriverApi &driver, CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver.streamIsCapturing(stream, &status) != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/// The driver's own waits have no limit. Asks at least once, and returns the last answer.
template <class Condition> bool pollUntil(std::chrono::nanoseconds limit, const Condition &holds) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!holds()) {
    if (std::chrono::steady_clock::now() >= deadline)
      return false;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  return true;
}

/// While another stream is being captured, the default mode would take a load or a query for an error of the
/// capture.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const DriverApi &driver) : driver_(driver) { driver_.exchangeCaptureMode(&mode_); }
  ~RelaxedCapture() { driver_.exchangeCaptureMode(&mode_); }

private:
  const DriverApi &driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// Whether a kernel has ended the current context.
inline bool hasFaulted(const DriverApi &driver) {
  const RelaxedCapture relaxed(driver);
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUresult status = driver.streamIsCapturing(CU_STREAM_LEGACY, &capture);
  return isFault(status != CUDA_SUCCESS || capture != CU_STREAM_CAPTURE_STATUS_NONE
                     ? status
                     : driver.streamQuery(CU_STREAM_LEGACY));
}

} // namespace hone::runtime
