// A CUPTI that has always recorded the same launches.

#include <cstdlib>
#include <cstring>
#include <cupti_activity.h>
#include <cupti_callbacks.h>

namespace {

CUpti_BuffersCallbackRequestFunc request = nullptr;
CUpti_BuffersCallbackCompleteFunc complete = nullptr;
bool enabled = false;

CUpti_ActivityKernel10 launchOf(const char *name, uint64_t start, uint64_t end) {
  CUpti_ActivityKernel10 record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = name;
  record.start = start;
  record.end = end;
  record.registersPerThread = 24;
  return record;
}

} // namespace

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *, CUpti_CallbackFunc, void *) {
  return std::getenv("FAKE_CUPTI_IS_TAKEN") ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain, CUpti_CallbackId) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char **str) {
  *str = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
  request = funcBufferRequested;
  complete = funcBufferCompleted;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  enabled = kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t) {
  const CUpti_ActivityKernel10 records[] = {
      launchOf("_Z4workPii", 1000, 4000), launchOf("_Z4workPii$hone$ab12", 5000, 5500),
      launchOf("_Z4workPii", 6000, 8000), launchOf("_Z4workPii", 9000, 0)};
  uint8_t *buffer = nullptr;
  size_t size = 0, mostRecords = 0;
  request(&buffer, &size, &mostRecords);
  std::memcpy(buffer, records, sizeof records);
  complete(nullptr, 0, buffer, size, enabled ? sizeof records : 0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record) {
  uint8_t *next = *record ? reinterpret_cast<uint8_t *>(*record) + sizeof(CUpti_ActivityKernel10) : buffer;
  *record = reinterpret_cast<CUpti_Activity *>(next);
  return next < buffer + validBufferSizeBytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
