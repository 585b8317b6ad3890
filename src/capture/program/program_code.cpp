#include "capture/program/program_code.h"

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "gpu/lines/sections.h"
#include "ptx/parse.h"
#include "runtime/fatbin/fatbin.h"
#include "simulate/program.h"
#include "support/process.h"
#include "support/toolkit.h"

namespace coalcheck::capture {
namespace {

// The program waits while its PTX is read, so there are limits on a file's and on a binary's.
constexpr uint64_t kMaxModuleBytes = 16 << 20;
constexpr uint64_t kMaxBinaryBytes = 64 << 20;

std::string_view device_code_of(std::string_view binary) {
  const gpu::Sections sections(binary);
  for (const Elf64_Shdr& section : sections.all()) {
    if (sections.name(section) == ".nv_fatbin") return sections.contents(section);
  }
  return {};
}

void read_modules(const snapshot::Question& question, std::vector<KernelCode>& modules) {
  const SharedBytes binary = map_file(question.binary);
  // The program loaded this text through the driver.
  if (question.binary.ends_with(".ptx")) {
    return modules.push_back({.text = std::make_shared<std::string>(binary.view)});
  }
  uint64_t total_bytes = 0;
  for (const std::string_view fatbin : runtime::fatbins_in(device_code_of(binary.view))) {
    const auto entry = runtime::choose_entry(runtime::ptx_entries(fatbin), question.arch);
    const uint64_t size_bytes = entry ? std::max<uint64_t>(entry->unpacked_bytes, entry->payload.size()) : 0;
    if (!entry || size_bytes > kMaxModuleBytes) continue;
    total_bytes += size_bytes;
    if (total_bytes > kMaxBinaryBytes) return;
    modules.push_back({.text = std::make_shared<std::string>(entry->text())});
  }
}

// Values matter to an estimate only if they can reach an address or a branch.
snapshot::Wanted wanted_by(const KernelCode* kernel) {
  using Kind = simulate::PointerOrigin::Kind;
  snapshot::Wanted wanted{.has_code = kernel != nullptr};
  if (kernel == nullptr) return wanted;
  for (const auto& [op, use] : kernel->program->global_uses) {
    if (!use.reads_to_steer) continue;
    for (const simulate::PointerOrigin& origin : use.origins) {
      if (origin.kind == Kind::parameter) wanted.pointers.insert(origin.index);
      if (origin.may_point_anywhere()) wanted.everything = true;
      if (origin.kind != Kind::variable) continue;
      const ptx::Variable& variable = kernel->code->module->variables[origin.index];
      if (!variable.is_compilers_own()) wanted.variables.insert(variable.name);
    }
  }
  return wanted;
}

}  // namespace

KernelCode ProgramCode::load(const snapshot::Question& question) {
  const auto [modules, is_new] = modules_.try_emplace(question.binary);
  if (is_new) read_modules(question, modules->second);
  for (KernelCode& module : modules->second) {
    if (module.text->find(".entry " + question.symbol + "(") == std::string::npos) continue;
    if (!module.code) {
      const auto parsed = std::make_shared<ptx::Module>(ptx::parse(*module.text, "the program's PTX"));
      module.code =
          std::make_shared<launch::Code>(launch::Code{.module = parsed, .reported_file = users_file});
    }
    return {module.code, simulate::lower(*module.code, question.symbol), module.text};
  }
  return {};
}

const KernelCode* ProgramCode::find(const std::string& symbol) {
  const std::lock_guard lock(mutex_);
  const auto [kernel, is_new] = kernels_.try_emplace(symbol);
  try {
    const auto question = is_new ? folder.question_on(symbol) : std::nullopt;
    if (question) kernel->second = load(*question);
  } catch (const Error&) {
    return nullptr;
  }
  return kernel->second.program ? &kernel->second : nullptr;
}

std::jthread ProgramCode::answer_questions() {
  return std::jthread([this](const std::stop_token& stop) {
    block_signals();  // The main thread passes them on to the program.
    // Without inotify, each question waits for the next round.
    constexpr int kRoundMs = 20;
    pollfd news{inotify_init1(IN_CLOEXEC | IN_NONBLOCK), POLLIN, 0};
    const bool hears = inotify_add_watch(news.fd, folder.path.c_str(), IN_MOVED_TO) >= 0;
    try {
      for (bool changed = true; !stop.stop_requested(); changed = poll(&news, 1, kRoundMs) > 0 || !hears) {
        if (!changed) continue;
        for (std::array<char, 4096> events{}; read(news.fd, events.data(), events.size()) > 0;) continue;
        for (const snapshot::Question& question : folder.open_questions()) {
          folder.answer(question.symbol, wanted_by(find(question.symbol)));
        }
      }
    } catch (const std::exception&) {
      // The folder is gone or full. The program soon stops waiting for answers.
    }
    close(news.fd);
  });
}

}  // namespace coalcheck::capture
