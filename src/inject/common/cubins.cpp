#include "inject/common/cubins.h"

#include <fmt/format.h>

#include "gpu/lines/cubin.h"
#include "inject/common/stack.h"
#include "inject/journal/binaries.h"
#include "support/files.h"

namespace coalcheck::inject {

SavedCubin save_cubin(std::string_view image, const std::filesystem::path& folder) {
  if (image.empty()) return {};
  const gpu::Cubin cubin = gpu::read_cubin(image);
  if (cubin.debug_line.empty()) return {};
  SavedCubin saved{fmt::format("{:016x}.cubin", std::hash<std::string_view>{}(image))};
  if (!std::filesystem::exists(folder / saved.file)) write_file(folder / saved.file, image);
  save_binary_code({loader_of_module(), saved.file}, folder);
  for (const auto& [name, address] : cubin.functions) saved.functions.push_back(name);
  return saved;
}

}  // namespace coalcheck::inject
