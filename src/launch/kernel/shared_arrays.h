// Reads the declarations of __shared__ arrays from a kernel's source text.
#pragma once

#include "launch/element_types.h"
#include "source/source_files.h"
#include "types/declaration.h"
#include "types/measured.h"

namespace coalcheck::launch {

Declaration declaration_of(const ElementType& element);

// The declaration of the array that the access's buffer is named after. Empty if none is in scope.
Declaration shared_declaration(const MeasuredAccess& access, const SourceFiles& files);

}  // namespace coalcheck::launch
