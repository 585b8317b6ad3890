#pragma once

#include <elf.h>

#include <optional>
#include <string_view>
#include <vector>

#include "gpu/lines/byte_reader.h"

namespace coalcheck::gpu {

// The sections of a cubin. Throws CannotMeasure if that is no 64-bit ELF file, or is damaged.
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

  struct Relocation {
    uint64_t offset;  // In the section that is relocated.
    Elf64_Sym symbol;
    std::optional<uint64_t> addend;  // Unset if the addend is stored at `offset` instead.
  };

  std::vector<Relocation> relocations(const Elf64_Shdr& section) const {
    const std::string_view symbols = contents(at(section.sh_link));
    std::vector<Relocation> found;
    for (ByteReader table(contents(section)); !table.done();) {
      const auto entry = table.read<Elf64_Rel>();
      found.push_back({entry.r_offset,
                       ByteReader(symbols, ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym)).read<Elf64_Sym>(),
                       section.sh_type == SHT_RELA ? std::optional(table.read<uint64_t>()) : std::nullopt});
    }
    return found;
  }

 private:
  std::string_view image_;
  std::vector<Elf64_Shdr> headers_;
  std::string_view names_;
};

}  // namespace coalcheck::gpu
