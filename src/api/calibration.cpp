#include "api/calibration.h"

#include <filesystem>

#include "support/error.h"
#include "timing/calibrate/calibrate.h"

namespace coalcheck::api {

std::string calibrate(int device) { return timing::to_json(calibrate::calibrate(gpu::open_gpu(device))); }

bool describes_gpu(const std::string& path) {
  try {
    timing::load_gpu(std::filesystem::absolute(path));
    return true;
  } catch (const BadInput&) {
    return false;
  }
}

}  // namespace coalcheck::api
