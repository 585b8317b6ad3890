#include "pipeline/source_facts.h"

#include <algorithm>

#include "launch/kernel/shared_arrays.h"
#include "launch/syntax/signature.h"
#include "ptx/module.h"

namespace coalcheck::pipeline {
namespace {

using Kind = Declaration::Kind;

Declaration parameter_declaration(const launch::Launch& launch, const std::string& buffer) {
  const auto argument = std::ranges::find_if(
      launch.buffer_arguments,
      [&](const launch::BufferArgument& each) { return launch.buffers[each.buffer].name == buffer; });
  const ptx::Function* kernel = launch.code->module->find_function(launch.symbol);
  if (argument == launch.buffer_arguments.end() || kernel == nullptr) return {};
  const std::vector<uint32_t> offsets = launch.code->module->parameter_offsets(*kernel);
  const std::vector<launch::SpelledType> types = launch::parameter_types(launch.symbol);
  const auto position =
      static_cast<size_t>(std::ranges::find(offsets, argument->parameter_offset) - offsets.begin());
  if (position >= std::min(types.size(), offsets.size()) || !types[position].is_pointer) return {};
  const launch::SpelledType& type = types[position];
  if (type.element) return launch::declaration_of(*type.element);
  if (type.name == "void" || type.name.find_first_of("*(") != std::string::npos) return {};
  return {type.name.starts_with("curand") ? Kind::library_record : Kind::record, type.name};
}

}  // namespace

checks::SourceFacts source_facts(const launch::Launch& launch, const SourceFiles& files) {
  const auto declaration = [&](const MeasuredAccess& access) {
    if (access.buffer.empty()) return Declaration{};
    return access.space == Space::global ? parameter_declaration(launch, access.buffer)
                                         : launch::shared_declaration(access, files);
  };
  return {declaration, &files};
}

}  // namespace coalcheck::pipeline
