#include "gpu/lines/cubin.h"

#include <elf.h>

#include <array>
#include <vector>

#include "gpu/lines/byte_reader.h"

namespace coalcheck::gpu {
namespace {

class Sections {
 public:
  explicit Sections(std::string_view image) : image_(image) {
    const auto file = ByteReader(image).read<Elf64_Ehdr>();
    if (!image.starts_with(ELFMAG) || file.e_ident[EI_CLASS] != ELFCLASS64) {
      throw CannotMeasure("the cubin is not a 64-bit ELF file");
    }
    ByteReader table(image, file.e_shoff);
    while (headers_.size() < file.e_shnum) headers_.push_back(table.read<Elf64_Shdr>());
    names_ = contents(at(file.e_shstrndx));
  }

  const std::vector<Elf64_Shdr>& all() const { return headers_; }

  const Elf64_Shdr& at(size_t index) const {
    if (index >= headers_.size()) throw CannotMeasure("the cubin is damaged: it has no section {}", index);
    return headers_[index];
  }

  std::string_view name(const Elf64_Shdr& section) const {
    return ByteReader(names_, section.sh_name).c_string();
  }

  std::string_view contents(const Elf64_Shdr& section) const {
    return ByteReader(image_, section.sh_offset).take(section.sh_size);
  }

 private:
  std::string_view image_;
  std::vector<Elf64_Shdr> headers_;
  std::string_view names_;
};

void add_functions(const Sections& sections, const Elf64_Shdr& symbols, Cubin& cubin) {
  const std::string_view names = sections.contents(sections.at(symbols.sh_link));
  for (ByteReader table(sections.contents(symbols)); !table.done();) {
    const auto symbol = table.read<Elf64_Sym>();
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    cubin.functions.emplace(ByteReader(names, symbol.st_name).c_string(),
                            CodeAddress{symbol.st_shndx, symbol.st_value});
  }
}

void add_line_addresses(const Sections& sections, const Elf64_Shdr& relocations, Cubin& cubin) {
  const std::string_view symbols = sections.contents(sections.at(relocations.sh_link));
  const std::string_view lines = sections.contents(sections.at(relocations.sh_info));
  for (ByteReader table(sections.contents(relocations)); !table.done();) {
    const auto entry = table.read<Elf64_Rel>();
    const auto addend = relocations.sh_type == SHT_RELA ? table.read<uint64_t>()
                                                        : ByteReader(lines, entry.r_offset).read<uint64_t>();
    const auto symbol = ByteReader(symbols, ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym)).read<Elf64_Sym>();
    cubin.debug_line_addresses[entry.r_offset] = {symbol.st_shndx, symbol.st_value + addend};
  }
}

}  // namespace

Cubin read_cubin(std::string_view image) {
  const Sections sections(image);
  Cubin cubin;
  for (const Elf64_Shdr& section : sections.all()) {
    const std::string_view name = sections.name(section);
    if (name == ".symtab") add_functions(sections, section, cubin);
    if (name == ".debug_line") cubin.debug_line = sections.contents(section);
    if (name == ".rel.debug_line" || name == ".rela.debug_line") add_line_addresses(sections, section, cubin);
  }
  return cubin;
}

// From sm_80 to sm_120, an instruction is two words. LDGSTS has these low bits, and nvdisasm adds .BYPASS
// where one bit of the second word is clear.
std::set<std::pair<std::string, uint64_t>> find_bypassing_copies(std::string_view image) {
  constexpr std::string_view kCode = ".text.";
  constexpr uint64_t kOpcodeBits = 0x1ff;
  constexpr uint64_t kCopy = 0x1ae;
  constexpr uint64_t kKeepsInL1 = 1 << 17;
  const Sections sections(image);
  std::set<std::pair<std::string, uint64_t>> copies;
  for (const Elf64_Shdr& section : sections.all()) {
    const std::string_view name = sections.name(section);
    if (!name.starts_with(kCode)) continue;
    ByteReader code(sections.contents(section));
    for (uint64_t offset = 0; offset + 16 <= section.sh_size; offset += 16) {
      const auto words = code.read<std::array<uint64_t, 2>>();
      if ((words[0] & kOpcodeBits) == kCopy && (words[1] & kKeepsInL1) == 0) {
        copies.emplace(name.substr(kCode.size()), offset);
      }
    }
  }
  return copies;
}

}  // namespace coalcheck::gpu
