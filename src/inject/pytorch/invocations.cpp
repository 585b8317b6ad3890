#include "inject/pytorch/invocations.h"

#include <cstring>

namespace coalcheck::pytorch {
namespace {

using Kind = Invocation::Kind;

// From the tag of lists.
enum RelativeTag { kBoolean = -4, kText = -2, kList = 0, kDevice = 4 };

thread_local bool uses_device = false;  // The operator that is being described does.

// A list holds a std::vector after its table and its counts of references, and a string a std::string.
template <class T>
std::array<T, 2> start_of_contents(const Argument& value) {
  std::array<T, 2> words{};
  std::memcpy(static_cast<void*>(words.data()), value.object + 2 * sizeof(void*), sizeof words);
  return words;
}

}  // namespace

Invocations::Invocations(const LibTorch& torch, DeviceType device) : torch_(torch), device_(device) {
  const auto load = [&]<class Function>(const char* symbol, Function*& function) {
    function = torch.library().get<Function>(symbol);
  };
  load("_ZN2at4impl19tensor_has_dispatchERKNS_6TensorE", is_subclass_);
  load("_ZN3c104impl21dispatch_mode_enabledEv", is_tracing_);
  load("_ZN3c108GradMode10is_enabledEv", records_gradients_);
  load("_ZNK3c1010TensorImpl13requires_gradEv", needs_gradient_);
  load("_ZN2at8autocast19is_autocast_enabledEN3c1010DeviceTypeE", has_autocast_);
  load("_ZN2at8autocast18get_autocast_dtypeEN3c1010DeviceTypeE", autocast_type_);
  load("_ZNK3c106IValue9isIntListEv", is_integer_list_);
  load("aoti_torch_get_device_type", device_type_of_);
  load("aoti_torch_get_device_index", device_index_of_);
}

void Invocations::add_tensor(const TensorImpl* tensor, std::vector<int64_t>& words) {
  Operand operand;
  int32_t type = 0;
  if (is_subclass_(&tensor) || !torch_.read(tensor, operand) || device_type_of_(&tensor, &type) != 0) {
    return words.push_back(Kind::none);
  }
  const bool is_on_device = type == static_cast<int32_t>(device_);
  if (int32_t index = 0; is_on_device && device_index_of_(&tensor, &index) == 0) device_index_ = index;
  uses_device |= is_on_device;
  words.insert(words.end(),
               {Kind::tensor, reinterpret_cast<int64_t>(tensor), operand.type, is_on_device ? 1 : 0,
                needs_gradient_(tensor) ? 1 : 0, static_cast<int64_t>(operand.offset), operand.rank});
  words.insert(words.end(), operand.shape().begin(), operand.shape().end());
  words.insert(words.end(), operand.strides().begin(), operand.strides().end());
}

void Invocations::add_list(std::span<const Argument> values, std::vector<int64_t>& words) {
  words.insert(words.end(), {Kind::list, std::ssize(values)});
  for (const Argument& value : values) add(value, words);
}

void Invocations::add(const Argument& value, std::vector<int64_t>& words) {
  const auto put = [&](Kind kind, int64_t word) { words.insert(words.end(), {kind, word}); };
  if (value.tag == Argument::Tag::tensor) return add_tensor(value.tensor, words);
  if (value.tag == Argument::Tag::integer) return put(Kind::integer, value.integer);
  if (value.tag == Argument::Tag::real) return put(Kind::real, value.integer);
  const auto first_byte = static_cast<int8_t>(value.integer);
  switch (static_cast<int32_t>(static_cast<uint32_t>(value.tag) - list_tag_)) {
    case kBoolean: return put(Kind::boolean, first_byte != 0 ? 1 : 0);
    case kDevice: return put(Kind::device, first_byte == static_cast<int8_t>(device_) ? 1 : 0);
    case kList: {
      const auto [first, end] = start_of_contents<const Argument*>(value);
      return add_list({first, end}, words);
    }
    case kText: {
      const std::string_view text = start_of_contents<const char*>(value).front();
      put(Kind::text, std::ssize(text));
      return void(words.insert(words.end(), text.begin(), text.end()));
    }
    default: words.push_back(Kind::none);
  }
}

std::vector<Operand> Invocations::odd_matrices(const Record& record) const {
  constexpr size_t kMost = 4;
  std::vector<Operand> matrices;
  for (const Argument& argument : record.arguments()) {
    Operand matrix;
    if (argument.tag == Argument::Tag::tensor && matrices.size() < kMost && !is_tracing_() &&
        !is_subclass_(&argument.tensor) && torch_.read(argument.tensor, matrix) && matrix.rank == 2 &&
        (matrix.sizes[0] | matrix.sizes[1]) % kVectorElements != 0) {
      matrices.push_back(matrix);
    }
  }
  return matrices;
}

void Invocations::learn_tags(const Record& record) {
  for (const Argument& argument : record.arguments()) {
    if (list_tag_ == 0 && is_integer_list_(&argument)) list_tag_ = static_cast<uint32_t>(argument.tag);
  }
}

bool Invocations::start(const Record& record, Invocation& invocation) {
  if (list_tag_ == 0 || is_tracing_()) return false;
  invocation.name = torch_.name_of(record);
  invocation.overload = torch_.overload_of(record);
  invocation.autocast_type = has_autocast_(device_) ? autocast_type_(device_) : -1;
  invocation.records_gradients = records_gradients_();
  invocation.words.clear();
  uses_device = false;
  add_list(record.arguments(), invocation.words);
  return true;
}

bool Invocations::end(const Record& record, Invocation& invocation) {
  add_list(record.results(), invocation.words);
  return uses_device;
}

}  // namespace coalcheck::pytorch
