// Makes a launch from a launch line and a kernel's PTX, without a compiler. A PTX file has no C++ source to
// compile the line with, and a pattern's sweep has too many launches to compile each.
#pragma once

#include "launch/data/pointee.h"
#include "launch/launch.h"
#include "launch/syntax/expression.h"
#include "launch/syntax/launch_line.h"
#include "ptx/module.h"

namespace coalcheck::launch {

// The kernel's number of parameters, less unused pointers at the end, such as those that Triton appends.
size_t required_arguments(const ptx::Module& module, const ptx::Function& kernel);

// The symbol of the kernel that a launch line names, by that symbol or by its C++ name.
std::string find_kernel(const ptx::Module& module, const LaunchLine& line);

// Sets the grid, the block and the dynamic shared memory, and checks them.
void bind_shape(Launch& launch, const LaunchLine& line, const Variables& variables);

// Sets the parameters of `launch.symbol` in `launch.code`. An argument is a constant expression, a buffer's
// name, `name + N`, `(T*)name + N`, `texture<T>(name)`, or a struct of these in braces. The buffers have
// only their names. Returns what each of them holds, as far as a mangled name or a cast tells.
std::vector<Pointee> bind_arguments(Launch& launch, const LaunchLine& line, const Variables& variables);

// The whole launch of a user's line for a PTX file, and what each of its buffers holds. Also refuses a number
// where the kernel's code expects a pointer.
std::pair<Launch, std::vector<Pointee>> bind_line(const std::shared_ptr<const Code>& code,
                                                  const LaunchLine& line);

}  // namespace coalcheck::launch
