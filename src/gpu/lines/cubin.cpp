#include "gpu/lines/cubin.h"

#include "gpu/lines/sections.h"

namespace coalcheck::gpu {
namespace {

bool holds_variables(std::string_view section) {
  return section.starts_with(".nv.global") || section == ".nv.constant3";
}

void add_symbols(const Sections& sections, const Elf64_Shdr& symbols, Cubin& cubin) {
  const std::string_view names = sections.contents(sections.at(symbols.sh_link));
  for (ByteReader table(sections.contents(symbols)); !table.done();) {
    const auto symbol = table.read<Elf64_Sym>();
    const std::string_view name = ByteReader(names, symbol.st_name).c_string();
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
      cubin.functions.emplace(name, CodeAddress{symbol.st_shndx, symbol.st_value});
    } else if (symbol.st_size != 0 && symbol.st_shndx < sections.all().size() && !name.starts_with('$') &&
               !name.starts_with("__cudart_") &&
               holds_variables(sections.name(sections.at(symbol.st_shndx)))) {
      cubin.variables.emplace_back(name);
    }
  }
}

void add_line_addresses(const Sections& sections, const Elf64_Shdr& relocations, Cubin& cubin) {
  const std::string_view lines = sections.contents(sections.at(relocations.sh_info));
  for (const auto& [offset, symbol, addend] : sections.relocations(relocations)) {
    cubin.debug_line_addresses[offset] = {
        symbol.st_shndx, symbol.st_value + (addend ? *addend : ByteReader(lines, offset).read<uint64_t>())};
  }
}

}  // namespace

Cubin read_cubin(std::string_view image, std::string_view line_section) {
  const Sections sections(image);
  Cubin cubin;
  for (const Elf64_Shdr& section : sections.all()) {
    const std::string_view name = sections.name(section);
    if (name == ".symtab") add_symbols(sections, section, cubin);
    if (name == line_section) cubin.debug_line = sections.contents(section);
    if (name.starts_with(".rel") && name.ends_with(line_section)) {
      add_line_addresses(sections, section, cubin);
    }
  }
  return cubin;
}

}  // namespace coalcheck::gpu
