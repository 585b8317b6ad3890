// Numbers in a text file, as numpy.savetxt, a spreadsheet, JSON or printf writes them.
//
// They are taken row by row, and may be separated by commas, semicolons, spaces or brackets. Titles, a header
// and comments that start with #, % or // are passed over. Where a file could mean two things, it is refused.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "launch/launch.h"
#include "ptx/type.h"

namespace coalcheck::launch {

class TextNumbers {
 public:
  // `column` is a name in the header, a position from 1, "all", or empty. Throws BadInput, with `name`.
  TextNumbers(std::string_view text, std::string name, const std::string& column);

  uint64_t count() const { return values_->size(); }

  // The numbers as values of `type`, for elements that hold `per_element` of them. Throws BadInput if one of
  // them isn't such a value, or if the columns leave open which numbers are meant.
  Contents contents(ptx::Type type, uint32_t per_element) const;

 private:
  class Reader;

  // An example of a number that some types can't hold, kept with its line for the error message.
  struct Witness {
    long double value = 0;
    size_t line = 0;  // Zero if there is none.
  };

  std::string name_;
  // Where coalcheck runs, a long double holds every 64-bit integer exactly.
  std::shared_ptr<std::vector<long double>> values_ = std::make_shared<std::vector<long double>>();
  Witness least_, greatest_, fraction_;
  std::vector<std::string> open_columns_;  // The header's names, if there are several and none was chosen.
  Witness decimal_comma_;                  // Set if every row could be one number, such as 1,5.
};

}  // namespace coalcheck::launch
