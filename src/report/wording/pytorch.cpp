#include <fmt/ranges.h>

#include <algorithm>

#include "report/wording/entries.h"
#include "report/wording/phrases.h"
#include "report/wording/words.h"
#include "support/lists.h"

namespace coalcheck::report {
namespace {

using pytorch::Change;

// By what the models of Transformers call their last layer.
bool predicts_tokens(std::string_view module_path) {
  constexpr std::array kNames = {"lm_head",   "lm_head.decoder", "predictions.decoder",
                                 "embed_out", "vocab_projector", "proj_out"};
  return std::ranges::any_of(kNames, [&](std::string_view name) { return module_path.ends_with(name); });
}

std::string padding_advice(const Change& change) {
  constexpr const char* kLogits = "set the extra ones to -inf before sampling, or they can be chosen.";
  if (predicts_tokens(change.module_path) && change.role != "inputs") {
    return format(
        "Pad the vocabulary to {0}: call resize_token_embeddings({0}), or set vocab_size in the config. That "
        "adds logits, so {1}",
        change.padded, kLogits);
  }
  if (change.role == "vocabulary") {
    return format("Pad the vocabulary to {}, in the embedding and the last layer. That adds logits, so {}",
                  change.padded, kLogits);
  }
  if (change.role == "outputs") {
    return format("Pad the output features to {}, and leave the extra ones unused. If they are logits, {}",
                  change.padded, kLogits);
  }
  if (change.role == "inputs") {
    return format("Pad the input features to {}, and fill the extra ones with zeros.", change.padded);
  }
  if (change.role == "hidden") {
    return format("Pad the hidden size to {}. That adds weights, which a saved model lacks.", change.padded);
  }
  return format("Pad the dimension of {} to {} with zeros, where the tensors are made.{}", change.size,
                change.padded,
                change.role == "keys" ? " Mask the extra keys, or attention will give them weight." : "");
}

std::string view_evidence(const Change& change) {
  const char* flaw = change.role == "gaps"     ? "which has gaps"
                     : change.role == "offset" ? "which doesn't start on a multiple of 16 B"
                                               : "which has its dimensions in another order";
  return format(
      "On this line, {} makes a view of [{}] with strides ({}), {}. The calls that use it pay for that.",
      change.blamed_operator, fmt::join(change.shape, ", "), fmt::join(change.strides, ", "), flaw);
}

std::string storing_advice(const Change& change) {
  if (change.role == "offset") return "Start the slice on a multiple of 16 B, by leaving room before it.";
  return change.role == "gaps"
             ? "Index another axis: store the tensor with the sliced dimension first, so that a slice is "
               "contiguous."
             : "Store the tensor in the order in which it is used, so that the operands are in one layout.";
}

// The evidence and the advice.
std::pair<std::string, std::string> words_of(const Change& change) {
  const char* layout = change.size == 5 ? "channels_last_3d" : "channels_last";
  switch (change.kind) {
    case ChangeKind::channels_last:
      return {"cuDNN computes with the channels last, so it copies tensors to that layout and back.",
              format("Keep the model and its input in {0}, with .to(memory_format=torch.{0}).", layout)};
    case ChangeKind::channels_first:
      return {format("The model is in {}, which some of its layers are slower in, or convert from.", layout),
              format("Go back to the usual layout: leave out .to(memory_format=torch.{}), for the model and "
                     "its input.",
                     layout)};
    case ChangeKind::pad:
      return {format("Rows of {} elements aren't aligned to 16 B, so the libraries take slower kernels.",
                     change.size),
              padding_advice(change)};
    case ChangeKind::pad_for_compiler:
      return {
          format(
              "torch.compile pads the size of {} for its products, and so copies the matrices in every call.",
              change.size),
          padding_advice(change)};
    case ChangeKind::store: return {view_evidence(change), storing_advice(change)};
    case ChangeKind::make_contiguous:
      return {view_evidence(change),
              change.role == "offset" ? "Copy it once, with .clone()." : "Copy it once, with .contiguous()."};
    case ChangeKind::append:
      return {"cat copies the whole tensor to add a little.",
              "Allocate a buffer that has room, write the new part into it, and use a slice of it. "
              "Transformers has "
              "cache_implementation=\"static\" for that."};
    case ChangeKind::index_select:
      return {"Indexing with tensors is slow, and its backward pass sorts and scatters.",
              "Use index_select. For several dimensions, flatten them and combine the indices: z[:, i, j] "
              "becomes "
              "z.flatten(1).index_select(1, i * z.shape[2] + j)."};
    case ChangeKind::skip_copy:
      return {"The calls that follow don't gain what this copy costs.",
              "Leave out .contiguous(), unless a kernel of your own needs it."};
    case ChangeKind::sort_indices:
      return {
          "Neighbouring indices lie far apart, and each moves less than a sector's worth. The timing used "
          "random indices.",
          "If the indices are used often and their order is free, sort them once. For a graph, sort the "
          "edges by the "
          "node that they index."};
    case ChangeKind::store_unknown: break;
  }
  return {"The kernel skips through an array, as it does through a transposed view or a slice with gaps.",
          "Look for a transpose or a slice of the last dimension in this call, and store that array in the "
          "order in "
          "which it is used."};
}

}  // namespace

template <>
Words words_for(const pytorch::Change& seen, const Context&) {
  auto [evidence, advice] = words_of(seen);
  if (!seen.operators.empty()) {
    const auto calls = [](const auto& each) {
      return each.first.empty() ? count(each.second, "other call", "other calls")
                                : format("{} of {}", count(each.second, "call", "calls"), each.first);
    };
    evidence +=
        format(" The change was timed on all that it reaches: {}.", list(transformed(seen.operators, calls)));
  }
  if (!seen.broken_views.empty()) {
    advice +=
        format(" Then .view must become .reshape at {}.", list(transformed(seen.broken_views, frame_text)));
  }
  return words_with(evidence, {advice});
}

}  // namespace coalcheck::report
