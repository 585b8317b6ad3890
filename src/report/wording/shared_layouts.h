// What a finding says of the other kernels that use its buffers. Each function takes at least one name.
#pragma once

#include <string>
#include <vector>

namespace coalcheck::report {

// For a remedy that changes the layout.
std::string must_follow(const std::vector<std::string>& kernels);

// For a finding whose remedy was dropped for their sake.
std::string order_is_relied_on(const std::vector<std::string>& kernels);

}  // namespace coalcheck::report
