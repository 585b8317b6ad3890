// The data that a user gives a buffer with --data: a file, or a rule that fills it.
#pragma once

#include <map>

#include "launch/data/npy.h"
#include "launch/data/pointee.h"
#include "launch/data/text_numbers.h"
#include "launch/launch.h"

namespace coalcheck::launch {

inline constexpr uint64_t kMaxDataBytes = uint64_t{2} << 30;
inline constexpr uint64_t kMaxTextDataBytes = 128 << 20;

class Data {
 public:
  // `source` is a file, or one of the fills `zeros`, `iota` and `random`. Options may follow a colon, as in
  // `random:seed=7,max=1000` or `rows.csv:column=id`. A file is read here, from `folder`. `buffer_name` picks
  // among the arrays of a .npz file. Throws BadInput.
  explicit Data(std::string_view source, const std::string& folder = "", const std::string& buffer_name = "");

  // Empty for a fill.
  const std::string& file() const { return file_; }
  // The number of elements in the file. Raw bytes count as elements of `element_bytes`. Zero for a fill.
  uint64_t length(uint32_t element_bytes) const;

  // Random integers are below `default_max` unless the fill says. Throws BadInput if the data doesn't fit.
  void fill(Buffer& buffer, const Pointee& pointee, uint64_t default_max) const;

 private:
  void parse_options(std::string_view options, const std::vector<std::string>& known);
  void read(const std::string& buffer_name);
  void take_array(const NpyArray& array);
  void fill_from_file(Buffer& buffer, const Pointee& pointee) const;
  ptx::Type type_for(const Buffer& buffer, const Pointee& pointee) const;

  std::string fill_;  // One of these two is empty.
  std::string file_;

  uint64_t seed_ = 1;
  std::optional<uint64_t> max_;
  std::optional<ptx::Type> type_;
  bool is_raw_ = false;
  std::string array_name_;
  std::string column_;

  // A file gives either numbers, whose bytes depend on the buffer's type, or bytes.
  std::optional<TextNumbers> numbers_;
  Contents bytes_;
  uint64_t size_bytes_ = 0;
  NpyArray format_{'V'};   // The format of `bytes_`. Its `data` is unused.
  bool is_prose_ = false;  // Text that isn't numbers, which only a buffer of characters takes.
};

using DataByName = std::map<std::string, Data>;

// Each is NAME=SOURCE.
DataByName parse_data(const std::vector<std::string>& assignments, const std::string& folder = "");

// Fills those of the launch's buffers that `data` names. Random indices stay below the number of threads.
void give_data(Launch& launch, const std::vector<Pointee>& pointees, const DataByName& data);

std::vector<std::string> files_of(const DataByName& data);

// Throws BadInput if data is given for a name that is not among `known`.
void require_known_names(const DataByName& data, const std::vector<std::string>& known);

}  // namespace coalcheck::launch
