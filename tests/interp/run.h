#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codegen/interp/interpreter.h"
#include "codegen/ir/text.h"
#include "common/tensors.h"

namespace codegen {

inline LoweredFunc FirstFunction(std::string_view text) { return Parse(text).functions.at(0); }

// The elements of the first output.
template <typename T>
std::vector<T> Interpreted(std::string_view text, const Arguments& arguments = {}) {
  return ValuesOf<T>(Interpret(FirstFunction(text), arguments).at(0));
}

// The value of an expression without variables.
template <typename T>
T ValueOf(const std::string& expr) {
  return Interpreted<T>("func f(out y: " + TypeOf<T>().ToString() + "[]) { y[] = " + expr +
                        " }")[0];
}

}  // namespace codegen
