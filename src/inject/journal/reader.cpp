#include "inject/journal/reader.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

#include "gpu/lines/byte_reader.h"
#include "support/text.h"
#include "types/omission_kind.h"

namespace coalcheck::inject {
namespace {

using gpu::ByteReader;

std::string_view next_text(ByteReader& body) { return body.take(body.read<uint32_t>()); }
std::string text(ByteReader& body) { return std::string(next_text(body)); }

// A process that is killed while it adds may leave the ideal ahead of the rest.
Traffic consistent(const Traffic& traffic, Space space) {
  if (space == Space::global) {
    return Traffic::of_sectors(traffic.requests, traffic.sectors,
                               std::min(traffic.sectors, traffic.ideal_sectors));
  }
  return {.requests = traffic.requests,
          .wavefronts = traffic.wavefronts,
          .ideal_wavefronts = std::min(traffic.wavefronts, traffic.ideal_wavefronts)};
}

pytorch::Operator next_operator(ByteReader& body, int64_t dim) {
  pytorch::Operator op{.name = text(body), .dim = dim};
  for (ByteReader operands(next_text(body)); !operands.done();) {
    op.operands.push_back(operands.read<pytorch::Operand>());
    if (op.operands.back().rank > pytorch::kMaxRank) throw std::out_of_range("rank");
  }
  return op;
}

pytorch::Caller read_caller(ByteReader body) {
  const auto record = body.read<CallerRecord>();
  pytorch::Caller caller{{.module_path = text(body), .module_class = text(body)}, text(body)};
  caller.call.is_tuning = record.is_tuning != 0;
  caller.call.written = next_operator(body, record.written_dim);
  caller.launching = next_operator(body, record.launching_dim);
  for (ByteReader frames(next_text(body)); !frames.done();) {
    const std::string_view frame = frames.c_string();
    const size_t space = frame.find(' ');
    caller.call.frames.push_back(
        {std::string(frame.substr(space + 1)), parse_number<uint32_t>(frame.substr(0, space)).value()});
  }
  return caller;
}

// Throws at a record that is cut short or makes no sense.
class Parser {
 public:
  explicit Parser(Journal& journal) : journal_(journal) {}

  void add(RecordKind kind, RecordId id, ByteReader body) {
    switch (kind) {
      case RecordKind::device: return add_device(body);
      case RecordKind::sizes: return add_sizes(body.read<SizesRecord>());
      case RecordKind::problem: return add_problem(body);
      case RecordKind::group: return add_group(id, body);
      case RecordKind::variant: return add_variant(id, body.read<VariantRecord>());
      case RecordKind::access: return add_access(body);
      case RecordKind::omission: return add_omission(body);
      case RecordKind::time: return add_time(body.read<TimeRecord>());
      case RecordKind::caller: return add_caller(id, body);
      case RecordKind::restart: return restart();
      case RecordKind::moment: return journal_.moments.push_back(body.read<MomentRecord>());
      case RecordKind::invocation: return add_invocation(body);
      case RecordKind::interpreter: return add_interpreter(body);
    }
    throw std::out_of_range("kind");
  }

 private:
  void add_device(ByteReader body) {
    const Arch arch = body.read<DeviceRecord>().arch;
    journal_.devices.push_back({text(body), arch});
  }

  void add_sizes(const SizesRecord& record) {
    journal_.devices.at(journal_.devices.size() - 1).sizes = record.sizes;
  }

  void add_problem(ByteReader body) {
    body.read<ProblemRecord>();
    journal_.problems.push_back(text(body));
  }

  void add_caller(RecordId id, ByteReader body) { callers_[id] = read_caller(body); }

  void add_invocation(ByteReader body) {
    const auto record = body.read<InvocationRecord>();
    pytorch::Invocation operation{
        text(body), text(body), {}, record.autocast_type, record.records_gradients != 0};
    for (ByteReader words(next_text(body)); !words.done();) operation.words.push_back(words.read<int64_t>());
    const auto [call, is_new] = calls_.try_emplace(record.caller, journal_.calls.size());
    if (is_new) journal_.calls.push_back(callers_.at(record.caller).call);
    journal_.invocations.push_back({call->second, std::move(operation), record.is_differentiated != 0});
  }

  void add_interpreter(ByteReader body) {
    const auto record = body.read<InterpreterRecord>();
    journal_.interpreter = {text(body), text(body), text(body), record.device};
    if (record.has_visible_devices == 0) journal_.interpreter.visible_devices.reset();
  }

  void restart() {
    journal_.moments.clear();
    journal_.invocations.clear();
    journal_.groups.clear();
    groups_.clear();
    variants_.clear();
  }

  void add_group(RecordId id, ByteReader body) {
    const auto record = body.read<GroupRecord>();
    if (record.one_block_in == 0) throw std::out_of_range("sampling");
    journal_.groups.push_back({text(body), text(body), record});
    journal_.groups.back().id = id;
    if (record.caller != 0) journal_.groups.back().caller = callers_.at(record.caller);
    groups_[id] = journal_.groups.size() - 1;
  }

  void add_time(const TimeRecord& record) {
    if (!std::isfinite(record.ns) || record.ns < 0) throw std::out_of_range("time");
    journal_.groups[groups_.at(record.group)].times_ns.push_back(record.ns);
  }

  void add_variant(RecordId id, const VariantRecord& record) {
    const size_t group = groups_.at(record.group);
    variants_[id] = {group, journal_.groups[group].variants.size()};
    journal_.groups[group].variants.push_back({record.signature, {record.launches, record.caveats}});
  }

  void add_access(ByteReader body) {
    const auto record = body.read<AccessRecord>();
    if (record.op > Op::atomic || record.space > Space::shared || record.form > Form::bypassing_copy) {
      throw std::out_of_range("access");
    }
    Place place{text(body), text(body), record.offset};
    MeasuredAccess access{.buffer = text(body),
                          .op = record.op,
                          .space = record.space,
                          .width_bytes = record.width_bytes,
                          .form = record.form,
                          .traffic = consistent(record.traffic, record.space),
                          .pinned_host = record.pinned_host != 0,
                          .buffer_start = record.buffer_start,
                          .buffer_bytes = record.buffer_bytes,
                          .splits_sectors = record.splits_sectors != 0};
    for (ByteReader samples(next_text(body)); !samples.done();) {
      access.samples.push_back(samples.read<Request>());
    }
    counts_of(record.variant).accesses.emplace_back(std::move(place), std::move(access));
  }

  void add_omission(ByteReader body) {
    const auto record = body.read<OmissionRecord>();
    Place place{text(body), text(body), record.offset};
    if (record.kind > static_cast<uint64_t>(OmissionKind::no_access)) throw std::out_of_range("omission");
    counts_of(record.variant)
        .not_judged.emplace_back(std::move(place), Omitted{.kind = static_cast<OmissionKind>(record.kind)});
  }

  Counts& counts_of(RecordId variant) {
    const auto [group, index] = variants_.at(variant);
    return journal_.groups[group].variants[index].counts;
  }

  Journal& journal_;
  std::map<RecordId, pytorch::Caller> callers_;
  std::map<RecordId, size_t> calls_;
  std::map<RecordId, size_t> groups_;
  std::map<RecordId, std::pair<size_t, size_t>> variants_;
};

}  // namespace

Journal read_journal(std::string_view bytes) {
  Journal journal;
  try {
    ByteReader file(bytes);
    const auto header = file.read<Header>();
    if (header.magic != kJournalMagic) throw std::out_of_range("magic");
    journal.header = header;
    Parser parser(journal);
    while (bytes.size() - file.rest().size() < header.used_bytes) {
      const auto frame = file.read<Frame>();
      const RecordId id = bytes.size() - file.rest().size();
      parser.add(frame.kind, id, ByteReader(file.take(frame.size_bytes)));
    }
  } catch (const std::exception&) {
    journal.damaged = true;
  }
  return journal;
}

}  // namespace coalcheck::inject
