// A cache on disk for results that are slow to make, shared by all of a user's runs.
//
// It lies in $COALCHECK_CACHE_DIR, or else in `coalcheck` under $XDG_CACHE_HOME or ~/.cache. It holds about
// $COALCHECK_CACHE_MIB, of which 0 turns it off, and drops the entries that were used longest ago.
//
// An entry is one file, which is put in place by a rename and carries its whole key and a checksum. So runs
// need no lock, and an entry that is damaged, or that another key's hash led to, is only a miss. A folder
// that can't be written makes every look-up a miss too.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace coalcheck {

// Texts of any content, in an order that the caller defines.
using CacheFields = std::vector<std::string>;

// These three throw BadInput only if $COALCHECK_CACHE_MIB is not a number.
bool cache_is_on();
std::optional<CacheFields> find_in_cache(const CacheFields& key);
void store_in_cache(const CacheFields& key, const CacheFields& value);

// A short stand-in for `content` in a key: its size and a 64-bit hash.
std::string digest(std::string_view content);

// A stand-in for a program that is too large to read: its real path, size and time of change.
std::string program_stamp(const std::string& path);

}  // namespace coalcheck
