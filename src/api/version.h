#pragma once

#include <string_view>

namespace coalcheck::api {

std::string_view version();  // "0.2.0"

}  // namespace coalcheck::api
