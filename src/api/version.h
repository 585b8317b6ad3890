#pragma once

#include <string_view>

namespace coalcheck::api {

std::string_view version();  // Such as "0.3.0".

}  // namespace coalcheck::api
