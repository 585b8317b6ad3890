#include "launch/element_types.h"

#include <map>

#include "support/error.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

using Table = std::map<std::string, ElementType, std::less<>>;

Table make_table() {
  Table table;
  const auto add = [&](std::string_view names, const std::string& spelling, std::string_view scalar,
                       uint32_t count = 1, const char* header = "") {
    const ptx::Type type = *ptx::parse_type(scalar);
    for (const std::string_view name : split(names, ',')) {
      table[std::string(name)] = {spelling, type.bytes() * count, type, header};
    }
    table.try_emplace(spelling, ElementType{spelling, type.bytes() * count, type, header});
  };
  add("bool", "bool", "u8");
  add("char", "char", "s8");
  add("int8_t,int8", "signed char", "s8");
  add("uchar,uint8_t,uint8", "unsigned char", "u8");
  add("int16_t,int16,short int", "short", "s16");
  add("ushort,uint16_t,uint16", "unsigned short", "u16");
  add("int32_t,int32,signed", "int", "s32");
  add("uint,unsigned,uint32_t,uint32", "unsigned int", "u32");
  add("int64_t,int64,intptr_t,ptrdiff_t,long int", "long", "s64");
  add("ulong,uint64_t,uint64,uintptr_t,size_t", "unsigned long", "u64");
  add("longlong", "long long", "s64");
  add("ulonglong", "unsigned long long", "u64");
  add("float32", "float", "f32");
  add("float64", "double", "f64");
  add("half,float16", "__half", "f16", 1, "cuda_fp16.h");
  add("half2", "__half2", "f16", 2, "cuda_fp16.h");
  add("bfloat16,nv_bfloat16", "__nv_bfloat16", "bf16", 1, "cuda_bf16.h");
  add("bfloat162,nv_bfloat162", "__nv_bfloat162", "bf16", 2, "cuda_bf16.h");
  for (const std::string stem : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
                                 "longlong", "ulonglong", "float", "double"}) {
    const ElementType one = table.at(stem);
    for (uint32_t count = 1; count <= 4; ++count) {
      const std::string name = stem + std::to_string(count);
      table[name] = {name, one.size_bytes * count, one.scalar};
    }
  }
  return table;
}

const Table& table() {
  static const Table kTable = make_table();
  return kTable;
}

}  // namespace

std::optional<ElementType> find_element_type(std::string_view name) {
  if (name.starts_with("std::")) name.remove_prefix(5);
  if (const auto found = table().find(name); found != table().end()) return found->second;
  const uint32_t size_bytes =
      name.starts_with("bytes") ? parse_number<uint32_t>(name.substr(5)).value_or(0) : 0;
  if (size_bytes == 0 || size_bytes > kMaxElementBytes) return std::nullopt;
  return ElementType{fmt::format("Bytes<{}>", size_bytes), size_bytes, *ptx::parse_type("u8"), "common.cuh"};
}

ElementType element_type(std::string_view name) {
  if (auto type = find_element_type(name)) return *type;
  std::vector<std::string> known = {"char",     "short",   "int",     "float",  "double", "half",
                                    "bfloat16", "uint8_t", "int64_t", "char4",  "uchar3", "int2",
                                    "float2",   "float3",  "float4",  "double2"};
  for (const auto& [other, type] : table()) known.push_back(other);
  throw BadInput("unknown type '{}'. {}", name, suggest(name, known));
}

std::string type_of_size(uint32_t size_bytes) {
  for (const char* name :
       {"char", "short", "uchar3", "float", "short3", "double", "float3", "float4", "double3"}) {
    if (table().at(name).size_bytes == size_bytes) return name;
  }
  return fmt::format("bytes{}", size_bytes);
}

}  // namespace coalcheck::launch
