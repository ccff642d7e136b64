#pragma once

#include <string>
#include <vector>

namespace codegen {

// The bytes of the shared object that $CC, or else `cc`, makes of C source. Throws Error.
std::string CompileSharedObject(const std::string& source, const std::vector<std::string>& flags);

// Changes when another compiler is chosen or installed.
std::string DescribeHostCompiler();

}  // namespace codegen
