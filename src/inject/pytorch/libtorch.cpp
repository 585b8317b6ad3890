#include "inject/pytorch/libtorch.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>

namespace coalcheck::pytorch {
namespace {

constexpr const char* kLibrary = "libtorch_cpu.so";

// at::RecordFunctionCallback
struct Callback {
  OnStart on_start;
  OnEnd on_end;
  double probability = 1;
  std::array<bool, 10> scopes = {true, true};  // By Record::Scope.
  bool needs_arguments = true;
  bool needs_outputs = true;
  bool needs_ids = false;
};

void* loaded_library() { return dlopen(kLibrary, RTLD_LAZY | RTLD_NOLOAD); }

template <class Function>
void import_from(const SharedLibrary& library, const char* symbol, Function*& function) {
  function = library.get<Function>(symbol);
}

}  // namespace

OpenOperator::OpenOperator(const Record& started, std::string_view overload) : record(&started) {
  std::span<const Argument> arguments = started.arguments();
  if (overload.ends_with("out") && !arguments.empty()) arguments = arguments.first(arguments.size() - 1);
  size_t taken = 0;
  for (const Argument& argument : arguments) {
    if (argument.tag == Argument::Tag::tensor && taken < tensors.size()) tensors[taken++] = argument.tensor;
  }
  if (arguments.size() < 2 || arguments[1].tag != Argument::Tag::integer) return;
  const auto rank = static_cast<int64_t>(kMaxRank);
  if (-rank <= arguments[1].integer && arguments[1].integer < rank) dim = arguments[1].integer;
}

bool LibTorch::is_loaded() { return loaded_library() != nullptr; }

LibTorch::LibTorch(OnStart on_start, OnEnd on_end) : library_(kLibrary) {
  import_from(library_, "_ZNK2at14RecordFunction4nameEv", name_);
  import_from(library_, "_ZNK2at14RecordFunction13overload_nameEv", overload_);
  import_from(library_, "_ZN2at15sequence_number4peekEv", next_sequence_);
  import_from(library_, "_ZN2at16reenableCallbackEm", enable_);
  import_from(library_, "_ZN2at15disableCallbackEm", disable_);
  layout_ = reinterpret_cast<Question<int32_t>>(dlsym(loaded_library(), "aoti_torch_get_layout"));
  import_from(library_, "aoti_torch_get_dtype", type_);
  import_from(library_, "aoti_torch_get_dim", rank_);
  import_from(library_, "aoti_torch_get_storage_offset", offset_);
  import_from(library_, "aoti_torch_get_sizes", sizes_);
  import_from(library_, "aoti_torch_get_strides", strides_);
  // An object points two words into its class's table.
  plain_tensors_ = library_.get<const void*>("_ZTVN3c1010TensorImplE") + 2;
  const auto add = library_.get<uint64_t(Callback)>("_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE");
  handle_ = add({on_start, on_end});
}

bool LibTorch::is_as_expected(const Record& record) const {
  const auto count = library_.get<uint64_t(const Record*)>("_ZNK2at14RecordFunction10num_inputsEv");
  const auto thread = library_.get<uint64_t()>("_ZN2at14RecordFunction15currentThreadIdEv");
  return record.thread == thread() && record.argument_count == count(&record) && record.sequence >= -1 &&
         record.forward_thread == 0;
}

bool LibTorch::read(const TensorImpl* tensor, Operand& operand) const {
  constexpr int32_t kStrided = 0;
  const void* virtual_table = nullptr;
  std::memcpy(static_cast<void*>(&virtual_table), tensor, sizeof virtual_table);
  if (virtual_table != plain_tensors_) return false;
  int32_t layout = kStrided;
  if (layout_ != nullptr && (layout_(&tensor, &layout) != 0 || layout != kStrided)) return false;
  int32_t type = 0;
  int64_t rank = 0;
  int64_t offset = 0;
  const int64_t* sizes = nullptr;
  const int64_t* strides = nullptr;
  if (type_(&tensor, &type) != 0 || rank_(&tensor, &rank) != 0 || rank > static_cast<int64_t>(kMaxRank) ||
      offset_(&tensor, &offset) != 0 || sizes_(&tensor, &sizes) != 0 || strides_(&tensor, &strides) != 0) {
    return false;
  }
  operand = {static_cast<uint32_t>(type), static_cast<uint32_t>(rank), static_cast<uint64_t>(offset)};
  std::copy_n(sizes, rank, operand.sizes.begin());
  std::copy_n(strides, rank, operand.steps.begin());
  return true;
}

Operator LibTorch::describe(const OpenOperator& open) const {
  Operator described{.name = name_of(*open.record), .dim = open.dim};
  for (const TensorImpl* tensor : open.tensors) {
    if (Operand operand; tensor != nullptr && read(tensor, operand)) described.operands.push_back(operand);
  }
  return described;
}

}  // namespace coalcheck::pytorch
