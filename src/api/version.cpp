#include "api/version.h"

namespace coalcheck::api {

std::string_view version() { return COALCHECK_VERSION; }

}  // namespace coalcheck::api
