#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <string_view>

#include "inject/journal/records.h"

namespace coalcheck::inject {

// A new journal in a folder. Not for several threads at once. Failures are CannotMeasure.
class JournalWriter {
 public:
  explicit JournalWriter(const std::filesystem::path& folder);
  JournalWriter(const JournalWriter&) = delete;
  JournalWriter& operator=(const JournalWriter&) = delete;
  ~JournalWriter();

  Header& header() { return *reinterpret_cast<Header*>(start_); }

  // Returns the record's mapped copy in the file, which may be updated for as long as the writer lives.
  template <class Record>
  Record& append(const Record& record, std::initializer_list<std::string_view> texts = {}) {
    const std::string_view bytes(reinterpret_cast<const char*>(&record), sizeof record);
    return *reinterpret_cast<Record*>(append(Record::kKind, bytes, texts));
  }

  RecordId append(const pytorch::Caller& caller);

  RecordId id_of(const void* record) const { return static_cast<const char*>(record) - start_; }

 private:
  char* append(RecordKind kind, std::string_view record, std::initializer_list<std::string_view> texts);
  bool make_room(uint64_t size_bytes);

  int descriptor_ = -1;
  char* start_ = nullptr;
  uint64_t room_bytes_ = 0;
};

}  // namespace coalcheck::inject
