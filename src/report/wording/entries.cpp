#include "report/wording/entries.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "support/lists.h"
#include "support/text.h"
#include "types/names.h"

namespace coalcheck::report {
namespace {

constexpr size_t kMostLinesListed = 6;

// "32", "4.12"
std::string brief(double value) {
  return value < 100 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
}

std::string per_request(const Cost& each) {
  const std::string number = brief(each.actual);
  return fmt::format("{} {} a request", number,
                     number == "1" ? each.unit.substr(0, each.unit.size() - 1) : each.unit);
}

// Wider accesses and fuller warps may take more sectors than before, so their number alone would mislead.
std::string promised_cost(const Cost& now, const Cost& then) {
  if (then.actual < now.actual) return per_request(then);
  return brief(then.actual) == brief(then.minimum) ? "no excess"
                                                   : per_request(then) + " against " + brief(then.minimum);
}

bool same_line(const SourceLine& a, const SourceLine& b) { return a.file == b.file && a.line == b.line; }

std::string some_of(std::vector<std::string> places) {
  if (places.size() > kMostLinesListed) {
    places[kMostLinesListed - 1] = fmt::format("{} more", places.size() - kMostLinesListed + 1);
    places.resize(kMostLinesListed);
  }
  return list(places);
}

void add_sentence(std::string& text, const std::string& sentence) {
  if (!sentence.empty()) text += (text.empty() ? "" : " ") + sentence;
}

// "bfloat16 [4096, 1024] × [32001, 1024]". A type is named where it changes, and scalars are left out.
std::string operands_text(const OperatorCall& call) {
  const bool is_product =
      call.name.ends_with("mm") || call.name == "aten::linear" || call.name == "aten::matmul";
  std::string text;
  std::string_view type;
  size_t matrices = 0;
  for (size_t index = 0; index < call.shapes.size(); ++index) {
    if (call.shapes[index].empty()) continue;
    matrices += call.shapes[index].size() > 1 ? 1 : 0;
    if (!text.empty()) text += is_product && matrices == 2 && call.shapes[index].size() > 1 ? " × " : ", ";
    if (type != call.dtypes[index]) text += fmt::format("{} ", type = call.dtypes[index]);
    text += fmt::format("[{}]", fmt::join(call.shapes[index], ", "));
  }
  return text;
}

std::string calls_text(const Entry& entry) {
  const std::string& module = entry.result->operator_call.value().module;
  std::string text = count(launches_of(*entry.result), "call", "calls");
  // The evidence lists the calls that were timed.
  if (entry.gain_source() == GainSource::measured) return module.empty() ? "" : "in " + module;
  if (const CallTime& time = entry.result->call_time.value(); entry.result->estimate.value().fills_gpu) {
    text += time.measured ? fmt::format(" of {} (measured)", duration(time.ns))
                          : fmt::format(" of {} (estimated)", rough_duration(time.ns));
  }
  if (!module.empty()) text = fmt::format("in {}, {}", module, text);
  if (!entry.result->nvtx_range.empty()) text += ", in range " + entry.result->nvtx_range;
  const uint64_t others = entry.launches - launches_of(*entry.result);
  return others == 0 ? text : fmt::format("{}, and {} more that the same change mends", text, others);
}

}  // namespace

std::string shorten(std::string_view name, size_t most_bytes) {
  if (name.size() <= most_bytes) return std::string(name);
  const auto character_start = [&](size_t offset) {
    while (offset > 0 && (name[offset] & 0xc0) == 0x80) --offset;  // Not within a UTF-8 character.
    return offset;
  };
  const size_t tail_bytes = most_bytes / 4;
  return fmt::format("{}…{}", name.substr(0, character_start(most_bytes - tail_bytes - 1)),
                     name.substr(character_start(name.size() - tail_bytes)));
}

std::string frame_text(const SourceLine& frame) {
  constexpr std::string_view kPackages = "-packages/";
  const std::string text = to_string(frame);
  const size_t at = text.rfind(kPackages);
  return at == std::string::npos ? text : text.substr(at + kPackages.size());
}

std::string culprit(const Entry& entry) {
  const bool named = entry.is_call() && (!entry.result->operator_call.value().shapes.empty() ||
                                         entry.gain_source() == GainSource::measured);
  return named ? entry.result->operator_call->name : entry.result->name;
}

std::string place(const Entry& entry) {
  if (entry.source().line != 0) return frame_text(entry.source());
  if (entry.is_call()) return "";
  return entry.access != nullptr ? place(*entry.access) : "";
}

std::string subject(const Entry& entry) {
  if (entry.is_call()) return operands_text(entry.result->operator_call.value());
  if (entry.access == nullptr) {
    return entry.finding->buffer.empty() ? "the launch" : fmt::format("'{}'", entry.finding->buffer);
  }
  const std::vector<const Access*> rows = entry.accesses();
  if (rows.size() == 1) return subject(*entry.access);
  if (rows.size() == 2 && subject(*rows[0]) != subject(*rows[1])) {
    return list({subject(*rows[0]), subject(*rows[1])});
  }
  return fmt::format("{} and {} more", subject(*entry.access), rows.size() - 1);
}

std::string_view rule_of(const Entry& entry) {
  if (entry.finding != nullptr && (entry.finding->cause != Cause::unknown || entry.access == nullptr)) {
    return name_of(entry.finding->cause);
  }
  const Access& access = *entry.access;
  return access.cause && access.verdict == Verdict::uncoalesced ? name_of(*access.cause)
                                                                : name_of(access.verdict);
}

std::string cause_text(const Entry& entry) { return words(rule_of(entry)); }

std::string summary(const Entry& entry) {
  if (entry.is_call()) {
    const std::string operands = subject(entry);
    return fmt::format("{}{}{}: {}", culprit(entry), operands.empty() ? "" : ", ", operands,
                       cause_text(entry));
  }
  if (entry.access == nullptr && entry.finding->buffer.empty()) return cause_text(entry);
  std::string text = fmt::format("{}: {}", subject(entry), cause_text(entry));
  const Cost each = cost(entry.traffic(), entry.space(), entry.result->arch);
  if (entry.lacks_data() || brief(each.actual) == brief(each.minimum)) return text;
  return fmt::format("{}, {} against {}", text, per_request(each), brief(each.minimum));
}

std::string other_lines(const Entry& entry) {
  std::vector<std::string> helpers, callers, siblings;
  bool is_outer = false;
  for (const SourceLine& frame : entry.finding != nullptr ? entry.finding->stack : entry.access->stack) {
    if (same_line(frame, entry.source())) {
      is_outer = true;
    } else {
      add_if_new(is_outer ? callers : helpers, frame_text(frame));
    }
  }
  std::vector<const Access*> rows = entry.accesses();
  std::ranges::stable_sort(rows, {}, &Access::source);
  const bool one_file =
      std::ranges::all_of(rows, [&](const Access* row) { return row->source.file == entry.source().file; });
  for (const Access* row : rows) {
    if (row->source.line == 0 || same_line(row->source, entry.source())) continue;
    add_if_new(siblings, one_file ? std::to_string(row->source.line) : to_string(row->source));
  }
  const char* link = !one_file ? "at" : siblings.size() == 1 ? "on line" : "on lines";
  std::string text;
  if (!helpers.empty()) add_sentence(text, fmt::format("Through {}.", some_of(helpers)));
  if (!callers.empty()) add_sentence(text, fmt::format("Called from {}.", some_of(callers)));
  if (!siblings.empty()) add_sentence(text, fmt::format("Also {} {}.", link, some_of(siblings)));
  return text;
}

std::string evidence(const Entry& entry) {
  std::string text = entry.finding != nullptr ? entry.finding->evidence : "";
  if (entry.is_call()) return text;
  if (text.empty() && entry.access != nullptr) text = entry.access->evidence;
  // A gain has reuse worked in already.
  if (!entry.gain() && entry.access != nullptr) add_sentence(text, entry.access->reuse);
  if (std::ranges::any_of(entry.accesses(), &Access::pinned_host) && !entry.lacks_data()) {
    add_sentence(text, "The buffer is pinned host memory, where waste costs far more.");
  }
  return text;
}

std::string outcome(const Entry& entry, const Remedy& remedy) {
  if (entry.is_call()) {
    if (!remedy.gain) return "";
    if (remedy.gain_source == GainSource::measured) {
      return fmt::format("Measured: those calls are then {} faster.", factor(*remedy.gain));
    }
    return fmt::format("By estimate, the call is then {} faster.",
                       hedged(*entry.result, *remedy.gain, remedy.gain_source));
  }
  std::vector<std::string> effects;
  if (remedy.gain) {
    effects.push_back(std::max(remedy.gain, entry.gain()) >= kNotableGain || entry.harmless
                          ? hedged(*entry.result, *remedy.gain, remedy.gain_source) + " faster"
                          : "little gain until the other findings are mended too");
  }
  if (remedy.promised && entry.access != nullptr) {
    const Cost then = cost(*remedy.promised, entry.space(), entry.result->arch);
    const Cost now = cost(entry.traffic(), entry.space(), entry.result->arch);
    if (then.actual > 0 && then.efficiency() > now.efficiency()) effects.push_back(promised_cost(now, then));
  }
  const char* how = remedy.gain_source == GainSource::measured    ? "Measured"
                    : remedy.gain_source == GainSource::estimated ? "Executed and estimated"
                                                                  : "Tried in the model";
  std::string text = effects.empty() ? "" : fmt::format("{}: {}.", how, fmt::join(effects, ", "));
  if (const std::optional<MemoryPrice>& price = remedy.price) {
    const std::string_view kind = price->space == Space::shared ? "shared memory a block" : "memory";
    const uint64_t more_bytes = price->after_bytes - std::min(price->before_bytes, price->after_bytes);
    add_sentence(text, fmt::format("It takes {} more {}.", format_bytes(more_bytes), kind));
  }
  if (remedy.changes_layout) add_sentence(text, "It changes the data's layout.");
  return text;
}

std::string last_resort(const Entry& entry) {
  if (entry.is_call()) return "No change to the operands would make the call faster.";
  std::string own = entry.access != nullptr ? advice(*entry.result, *entry.access) : "";
  if (!entry.gain() || entry.finding->cause == Cause::unknown) return own;
  if (entry.gain() >= kNotableGain) {
    return "No change that was tried removes this cost. The gain is that of the same accesses without their "
           "excess.";
  }
  const bool has_cure = entry.harmless && entry.access != nullptr && entry.access->fix != Fix{};
  return "No change that was tried makes the launch faster." +
         (has_cure ? " If only the counts matter: " + own : "");
}

std::string weight(const Entry& entry, double moved_bytes, std::string_view whole) {
  if (entry.gain() || entry.access == nullptr || entry.access->verdict != Verdict::uncoalesced) return "";
  const double share = ratio(entry.excess, moved_bytes);
  return fmt::format("Its excess is {} of what the {} moves{}.", percent(share), whole,
                     share < kNegligibleShare ? ", which is negligible" : "");
}

std::string launches_text(const Entry& entry, std::string_view kernel) {
  if (entry.is_call()) return calls_text(entry);
  const Result& result = *entry.result;
  std::string text = fmt::format("in {}, {}", kernel, count(launches_of(result), "launch", "launches"));
  if (result.kernel_time) {
    text += fmt::format(" of {} (measured)", duration(result.kernel_time->ns));
  } else if (result.estimate) {
    text += fmt::format(" of {} (estimated)", rough_duration(result.estimate->ns));
  }
  text += " with " + launch_shape(result);
  if (!result.nvtx_range.empty()) text += ", in range " + result.nvtx_range;
  if (entry.results > 1) {
    text += ", and " + count(entry.launches - launches_of(result), "like launch", "like launches");
  }
  return text;
}

}  // namespace coalcheck::report
