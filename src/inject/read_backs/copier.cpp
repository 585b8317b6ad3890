#include "inject/read_backs/copier.h"

#include <sanitizer.h>
#include <fstream>
#include <mutex>
#include <utility>
#include <vector>

#include "inject/journal/options.h"
#include "inject/journal/records.h"
#include "support/error.h"
#include "support/shared_library.h"

namespace coalcheck::inject {
namespace {

constexpr uint64_t kMostBytes = uint64_t{1} << 30;

class Copier {
 public:
  explicit Copier(const Options& options)
      : library_(options.sanitizer_library), file_(options.outputs_file, std::ios::binary | std::ios::app) {
    Sanitizer_SubscriberHandle subscriber = nullptr;
    const auto callback = [](void* self, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId,
                             const void* data) { static_cast<Copier*>(self)->called(domain, data); };
    if (!file_ || sanitizerSubscribe(&subscriber, callback, this) != SANITIZER_SUCCESS ||
        sanitizerEnableDomain(1, subscriber, SANITIZER_CB_DOMAIN_MEMCPY) != SANITIZER_SUCCESS ||
        sanitizerEnableDomain(1, subscriber, SANITIZER_CB_DOMAIN_DRIVER_API) != SANITIZER_SUCCESS) {
      throw CannotMeasure("cannot watch the program's copies");
    }
  }

 private:
  // A copy is announced before it starts, and its data has arrived when its call returns or its stream is
  // idle.
  void called(Sanitizer_CallbackDomain domain, const void* data) noexcept {
    thread_local std::vector<Sanitizer_MemcpyData> pending;
    if (domain == SANITIZER_CB_DOMAIN_MEMCPY) {
      const auto& copy = *static_cast<const Sanitizer_MemcpyData*>(data);
      if (copy.direction == SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_HOST) pending.push_back(copy);
      return;
    }
    const auto& call = *static_cast<const Sanitizer_CallbackData*>(data);
    if (call.callbackSite != SANITIZER_API_EXIT) return;
    const std::string_view name = call.functionName;
    if (name.starts_with("cuMemAllocManaged") || name.starts_with("cuGraphInstantiate") ||
        name.starts_with("cuMemHostGetDevicePointer")) {
      append(nullptr, kUnseenOutputs);
    }
    for (const Sanitizer_MemcpyData& copy : std::exchange(pending, {})) {
      if (copy.isAsync != 0) sanitizerStreamSynchronize(copy.hApiStream);
      const uint64_t rows = std::max<uint64_t>(copy.height, 1);
      const uint64_t row_bytes = rows > 1 ? copy.width : copy.size;
      // The distance between planes isn't announced.
      if (copy.depth > 1) return append(nullptr, kUnseenOutputs);
      for (uint64_t row = 0; row < rows; ++row) {
        append(reinterpret_cast<const char*>(copy.dstAddress + row * copy.dstPitch), row_bytes);
      }
    }
  }

  void append(const char* bytes, uint64_t size_bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes != nullptr) {
      kept_bytes_ += size_bytes;
      if (kept_bytes_ > kMostBytes) size_bytes = kUnseenOutputs;
    }
    file_.write(reinterpret_cast<const char*>(&size_bytes), sizeof size_bytes);
    if (size_bytes != kUnseenOutputs) file_.write(bytes, static_cast<std::streamsize>(size_bytes));
    file_.flush();
  }

  SharedLibrary library_;
  COALCHECK_IMPORT(library_, sanitizerSubscribe);
  COALCHECK_IMPORT(library_, sanitizerEnableDomain);
  COALCHECK_IMPORT(library_, sanitizerStreamSynchronize);
  std::mutex mutex_;
  std::ofstream file_;
  uint64_t kept_bytes_ = 0;
};

}  // namespace

void keep_read_backs() {
  [[maybe_unused]] static const Copier* const kOnly = new Copier(options_from_environment());
}

}  // namespace coalcheck::inject
