// Reads the declarations of __shared__ arrays from a kernel's source text.
#pragma once

#include "launch/element_types.h"
#include "source/source_files.h"
#include "types/declaration.h"
#include "types/measured.h"

namespace coalcheck::launch {

Declaration declaration_of(const ElementType& element);

// Of the array that is named as the access's buffer. Empty if no such declaration is in scope.
Declaration shared_declaration(const MeasuredAccess& access, const SourceFiles& files);

}  // namespace coalcheck::launch
