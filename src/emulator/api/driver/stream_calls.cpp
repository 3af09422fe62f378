// The driver's calls for streams and events.

#include "emulator/api/core/address_space.h"
#include "emulator/api/driver/driver_call.h"
#include "support/log.h"

namespace hone::emulator {
namespace {

CUresult getContextOf(CUstream stream, CUcontext *owner) {
  return driverCall([&](Context &context) {
    output(owner) = reinterpret_cast<CUcontext>(&Stream::at(context, stream).context.handle);
  });
}

CUresult getContextsOf(CUstream stream, CUcontext *owner, CUgreenCtx *green) {
  giveIfWanted(green, nullptr);
  CUcontext unwanted = nullptr;
  return getContextOf(stream, owner ? owner : &unwanted);
}

/// Checked at each use, as the memory may be freed while the stream waits.
template <class Word>
std::atomic_ref<Word> wordAt(const Context &context, CUdeviceptr address, cudaError_t otherwise) {
  const Region *region = addressSpace().find(pointerTo(address));
  require(region && region->contains(pointerTo(address), sizeof(Word)) && region->isAccessibleTo(context) &&
              address % sizeof(Word) == 0,
          otherwise);
  return std::atomic_ref(*static_cast<Word *>(pointerTo(address)));
}

template <class Word> CUresult writeValue(CUstream handle, CUdeviceptr address, Word value, unsigned) {
  return driverCall([&](Context &context) {
    Stream &stream = Stream::at(context, handle);
    wordAt<Word>(stream.context, address, cudaErrorInvalidValue);
    stream.submitTask([=](Operation &operation) {
      wordAt<Word>(*operation.context, address, cudaErrorIllegalAddress) = value;
      operation.context->memory.noteWrite(pointerTo(address), sizeof value);
      return Progress::Finished;
    });
  });
}

template <class Word> bool satisfies(Word seen, Word wanted, unsigned test) {
  return test == CU_STREAM_WAIT_VALUE_GEQ   ? static_cast<std::make_signed_t<Word>>(seen - wanted) >= 0
         : test == CU_STREAM_WAIT_VALUE_EQ  ? seen == wanted
         : test == CU_STREAM_WAIT_VALUE_AND ? (seen & wanted) != 0
                                            : ~(seen | wanted) != 0;
}

template <class Word> CUresult waitForValue(CUstream handle, CUdeviceptr address, Word value, unsigned test) {
  return driverCall([&](Context &context) {
    Stream &stream = Stream::at(context, handle);
    require(test <= CU_STREAM_WAIT_VALUE_NOR);
    wordAt<Word>(stream.context, address, cudaErrorInvalidValue);
    stream.submitTask([=](Operation &operation) {
      if (satisfies<Word>(wordAt<Word>(*operation.context, address, cudaErrorIllegalAddress), value, test))
        return Progress::Finished;
      operation.name = "cuStreamWaitValue";
      if (operation.isDeadlocked)
        printNote(fmt::format("{}: a deadlock: nothing is left that could change address {:#x}",
                              operation.name, address));
      require(!operation.isDeadlocked, cudaErrorLaunchTimeout);
      return Progress::Stuck;
    });
  });
}

} // namespace

EntryPoints streamEntryPoints() {
  // Lists of edges gained their data then.
  constexpr unsigned withEdgeData = 12030;
  return {
      SAME_CALL(cuStreamCreate, cudaStreamCreateWithFlags),
      SAME_CALL(cuStreamCreateWithPriority, cudaStreamCreateWithPriority),
      SAME_CALL(cuStreamDestroy, cudaStreamDestroy),
      SAME_CALL(cuStreamGetFlags, cudaStreamGetFlags),
      SAME_CALL(cuStreamGetPriority, cudaStreamGetPriority),
      SAME_CALL(cuStreamGetId, cudaStreamGetId),
      SAME_CALL(cuStreamGetDevice, cudaStreamGetDevice),
      DRIVER_CALL(cuStreamGetCtx, getContextOf),
      entryPointOf<decltype(cuStreamGetCtx_v2), getContextsOf>("cuStreamGetCtx", "cuStreamGetCtx_v2", 12050),
      SAME_CALL(cuStreamCopyAttributes, cudaStreamCopyAttributes),
      SAME_CALL(cuStreamGetAttribute, cudaStreamGetAttribute),
      SAME_CALL(cuStreamSetAttribute, cudaStreamSetAttribute),
      SAME_CALL(cuStreamQuery, cudaStreamQuery),
      SAME_CALL(cuStreamSynchronize, cudaStreamSynchronize),
      SAME_CALL(cuStreamWaitEvent, cudaStreamWaitEvent),
      SAME_CALL(cuStreamAddCallback, cudaStreamAddCallback),
      SAME_CALL(cuStreamAttachMemAsync, cudaStreamAttachMemAsync),
      SAME_CALL(cuLaunchHostFunc, cudaLaunchHostFunc),
      DRIVER_CALL(cuStreamWriteValue32, writeValue<cuuint32_t>),
      DRIVER_CALL(cuStreamWriteValue64, writeValue<cuuint64_t>),
      DRIVER_CALL(cuStreamWaitValue32, waitForValue<cuuint32_t>),
      DRIVER_CALL(cuStreamWaitValue64, waitForValue<cuuint64_t>),
      SAME_CALL(cuStreamBeginCapture, cudaStreamBeginCapture, 10010),
      SAME_CALL(cuStreamBeginCaptureToGraph, cudaStreamBeginCaptureToGraph),
      SAME_CALL(cuStreamEndCapture, cudaStreamEndCapture),
      SAME_CALL(cuStreamIsCapturing, cudaStreamIsCapturing),
      SAME_CALL(cuStreamGetCaptureInfo, cudaStreamGetCaptureInfo, withEdgeData),
      SAME_CALL(cuStreamUpdateCaptureDependencies, cudaStreamUpdateCaptureDependencies, withEdgeData),
      SAME_QUERY(cuThreadExchangeStreamCaptureMode, cudaThreadExchangeStreamCaptureMode),
      SAME_CALL(cuEventCreate, cudaEventCreateWithFlags),
      SAME_CALL(cuEventDestroy, cudaEventDestroy),
      SAME_CALL(cuEventRecord, cudaEventRecord),
      SAME_CALL(cuEventRecordWithFlags, cudaEventRecordWithFlags),
      SAME_CALL(cuEventQuery, cudaEventQuery),
      SAME_CALL(cuEventSynchronize, cudaEventSynchronize),
      SAME_CALL(cuEventElapsedTime, cudaEventElapsedTime),
      OTHER_CALL("cuEventElapsedTime", "cuEventElapsedTime",
                 (Forwarded<decltype(cuEventElapsedTime), cudaEventElapsedTime, true>::call)),
      SAME_CALL(cuIpcGetEventHandle, cudaIpcGetEventHandle),
      SAME_CALL(cuIpcOpenEventHandle, cudaIpcOpenEventHandle)};
}

} // namespace hone::emulator
