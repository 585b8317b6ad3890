#include "report/wording/pytorch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/numbers.h"

namespace coalcheck::report {
namespace {

using fmt::format;
using pytorch::Call;
using pytorch::Flaw;
using pytorch::Operand;
using Kind = Flaw::Kind;

uint64_t vector_elements(const Operand& operand) { return pytorch::kVectorBytes / operand.element_bytes(); }

std::string named(const Operand& operand) {
  return format("[{}] with strides ({})", fmt::join(operand.shape(), ", "),
                fmt::join(operand.strides(), ", "));
}

std::string not_multiples(const Flaw& flaw) {
  return format("{} {} of {}", fmt::join(flaw.odd_sizes, " and "),
                flaw.odd_sizes.size() == 1 ? "is not a multiple" : "are not multiples",
                vector_elements(flaw.operand.value()));
}

// By what the models of Transformers call their last layer.
bool is_vocabulary(std::string_view module_path) {
  constexpr std::array kNames = {"lm_head", "lm_head.decoder", "predictions.decoder", "embed_out",
                                 "vocab_projector"};
  return std::ranges::any_of(kNames, [&](std::string_view name) { return module_path.ends_with(name); });
}

// The weight of a linear layer is [output features, input features].
Remedy pad_product(const Flaw& flaw, const Call& call) {
  const auto padded = [&](uint64_t size) { return round_up(size, vector_elements(flaw.operand.value())); };
  const auto is_odd = [&](uint64_t size) { return std::ranges::count(flaw.odd_sizes, size) != 0; };
  const std::vector<Operand>& operands = call.written.operands;
  const bool is_layer = call.written.name == "aten::linear" && operands.size() > 1 && operands[1].rank == 2;
  const uint64_t outputs = is_layer ? operands[1].sizes[0] : 0;
  const uint64_t inputs = is_layer ? operands[1].sizes[1] : 0;
  if (!is_odd(outputs) && !is_odd(inputs)) {
    const uint64_t size = flaw.odd_sizes.front();
    return {
        RemedyKind::pad, true,
        format("Pad the dimension of {} to {} with zeros, in each matrix that has it. Do so where they are "
               "made, as a copy for each call costs part of the gain.",
               size, padded(size)),
        format("x = F.pad(x, (0, {}))  # if it is the last dimension", padded(size) - size)};
  }
  std::vector<std::string> changes;
  if (is_odd(inputs)) changes.push_back(format("the input features to {}", padded(inputs)));
  if (is_odd(outputs)) changes.push_back(format("the output features to {}", padded(outputs)));
  Remedy remedy{RemedyKind::pad, true, format("Pad {}.", fmt::join(changes, " and "))};
  if (is_odd(inputs)) remedy.text += " Fill the extra inputs with zeros.";
  if (is_odd(outputs) && is_vocabulary(call.module_path)) {
    remedy.text += " They are the vocabulary, which may have more entries than there are tokens.";
    remedy.code =
        format("model.resize_token_embeddings({0})  # or vocab_size={0} in the config", padded(outputs));
    return remedy;
  }
  if (is_odd(outputs)) remedy.text += " Leave the extra outputs unused.";
  const uint64_t new_inputs = is_odd(inputs) ? padded(inputs) : inputs;
  const uint64_t new_outputs = is_odd(outputs) ? padded(outputs) : outputs;
  remedy.code = call.module_class == "Linear" ? format("nn.Linear({}, {})", new_inputs, new_outputs)
                                              : format("weight = F.pad(weight, (0, {}, 0, {}))  # once",
                                                       new_inputs - inputs, new_outputs - outputs);
  if (is_odd(inputs)) {
    remedy.code += format("\nx = F.pad(x, (0, {}))  # where it is made", new_inputs - inputs);
  }
  return remedy;
}

Remedy use_channels_last(const Call& call) {
  const bool is_3d = !call.written.operands.empty() && call.written.operands.front().rank == 5;
  const char* layout = is_3d ? "channels_last_3d" : "channels_last";
  return {RemedyKind::transpose, true,
          format("Keep the weights and the input in {}. The layers that follow then stay in it.", layout),
          format("{0} = {0}.to(memory_format=torch.{1})\nx = x.to(memory_format=torch.{1})",
                 call.module_class.empty() ? "weight" : "model", layout)};
}

Remedy use_one_layout(const Flaw& flaw) {
  if (flaw.operand.value().rank == 4 && flaw.axis == 1) {
    return {
        RemedyKind::transpose, true,
        "Keep the operands in one layout. One is in channels_last, so convert the other where it is made.",
        "x = x.to(memory_format=torch.channels_last)"};
  }
  return {RemedyKind::transpose, true,
          "Keep the operands in one layout. Change what makes that tensor, or convert it once if it is used "
          "often: a copy for each call costs what it saves.",
          "x = x.contiguous()  # once, after the transpose or permute"};
}

Remedy align_slice(const Operand& operand) {
  const uint64_t step = vector_elements(operand);
  return {RemedyKind::shift, true,
          format("Start the slice at a multiple of {} elements, such as {}, by leaving room before it.", step,
                 round_up(operand.offset, step))};
}

Remedy pad_rows(const Flaw& flaw) {
  const uint64_t size = flaw.odd_sizes.front();
  return {RemedyKind::pad, true,
          format("Pad the dimension of {} to {} where the tensor is made.", size,
                 round_up(size, vector_elements(flaw.operand.value())))};
}

}  // namespace

std::string describe(const Flaw& flaw) {
  const Operand operand = flaw.operand.value_or(Operand{});
  const std::string slow_kernel = format("cuBLAS takes a kernel that moves {} B at a time", flaw.width_bytes);
  switch (flaw.kind) {
    case Kind::odd_matrix: return format("{}, so {}.", not_multiples(flaw), slow_kernel);
    case Kind::converted:
      return "cuDNN computes in channels_last, so it copies the tensors to that layout, and the result back.";
    case Kind::mixed_layouts:
      return format(
          "The operand {} is laid out along dimension {}, unlike the other. So the kernel reads one "
          "of them across its rows.",
          named(operand), flaw.axis);
    case Kind::transposing_copy:
      return format("It copies {} into another order of dimensions, reading across its rows.",
                    named(operand));
    case Kind::strided_slice:
      return format("The operand {} is a slice with gaps, so most of each sector that is moved goes unused.",
                    named(operand));
    case Kind::offset_slice:
      return format(
          "The operand {} starts at element {} of its storage, which is not a multiple of {}. So {}.",
          named(operand), operand.offset, vector_elements(operand),
          flaw.width_bytes != 0 ? slow_kernel : "it can't be moved 16 B at a time");
    case Kind::odd_rows:
      return format("{}, so most rows of {} start inside a sector.", not_multiples(flaw), named(operand));
    case Kind::picks_columns:
      return format(
          "The indices choose along dimension {} of {}, which runs along memory. So each element "
          "takes a sector of its own.",
          flaw.axis, named(operand));
    case Kind::scattered_indices:
      return "Neighbouring indices lie far apart, and each one moves less than a sector's worth.";
    case Kind::queued_updates: return "Many indices are the same, so their updates queue at one address.";
    case Kind::unseen_layout:
      return "The kernel skips through a tensor, as it does through a transposed view or a slice with gaps. "
             "PyTorch doesn't tell which tensor that is.";
  }
  return "";
}

Remedy remedy_for(const Flaw& flaw, const Call& call) {
  switch (flaw.kind) {
    case Kind::odd_matrix: return pad_product(flaw, call);
    case Kind::converted: return use_channels_last(call);
    case Kind::mixed_layouts: return use_one_layout(flaw);
    case Kind::transposing_copy:
      return {RemedyKind::transpose, true,
              "Make the tensor in the order that is needed, so that nothing is copied. If both orders are "
              "needed, put the copy under torch.compile, which transposes in tiles."};
    case Kind::strided_slice:
      return {RemedyKind::split_fields, true,
              "Index another axis: store the tensor with the sliced dimension first, so that a slice is "
              "contiguous.",
              "x = x.movedim(-1, 0).contiguous()  # once; then x[i] in place of x[..., i]"};
    case Kind::offset_slice: return align_slice(flaw.operand.value());
    case Kind::odd_rows: return pad_rows(flaw);
    case Kind::picks_columns:
      return {RemedyKind::transpose, true,
              "Index another axis: store the tensor with that dimension first, so that each index takes a "
              "whole row.",
              format("x = x.movedim({}, 0).contiguous()  # once; then index with dim=0", flaw.axis)};
    case Kind::scattered_indices:
      return {RemedyKind::sort, true,
              "If the indices are used often and their order is free, sort them once. For a graph, sort the "
              "edges by the node that they index.",
              "index, order = index.sort()  # once; reorder what goes with them by [order]"};
    case Kind::queued_updates:
      return {RemedyKind::reduce_first, true,
              "Sum each target's values before updating it: sort them by index once, and reduce the runs.",
              "torch.segment_reduce(values[order], \"sum\", lengths=index.bincount())"};
    case Kind::unseen_layout:
      return {RemedyKind::transpose, true,
              "Look for a transpose or a slice of the last dimension in this call, and store that tensor in "
              "the order in which it is used."};
  }
  return {};
}

std::string describe_kernels(size_t kernels, size_t backward) {
  if (backward == kernels) return " That is in the call's backward pass.";
  if (kernels == 1) return "";
  return format(" The call launches {} kernels{}.", kernels, backward > 0 ? ", forward and backward" : "");
}

}  // namespace coalcheck::report
