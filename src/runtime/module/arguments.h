#pragma once

// Checks a call's arguments against its function's signature.

#include <string>
#include <string_view>

#include "runtime/module/call_frame.h"
#include "runtime/plan/plan.h"

namespace codegen {

// Throws Error("function: message").
[[noreturn]] void FailCall(const FunctionPlan& plan, std::string_view message);

// In the parameters' order, with a null tensor for each that is left out.
std::vector<Argument> OrderArguments(const FunctionPlan& plan, const Arguments& arguments);
// Points the frame at the arguments.
void GatherArguments(const FunctionPlan& plan, std::span<const Argument> arguments,
                     CallFrame& frame);

// Fills the slots of scalars and symbols, and throws Error if an argument is wrong.
void BindArguments(const FunctionPlan& plan, const Device& device, CallFrame& frame);

// What a buffer parameter is declared to have, given the frame's slots.
Shape DeclaredShape(const FunctionPlan& plan, CallFrame& frame, size_t parameter);
Shape DeclaredStrides(const FunctionPlan& plan, CallFrame& frame, size_t parameter);
bool HasDeclaredStrides(const FunctionPlan& plan, CallFrame& frame, size_t parameter);

// " (n = 3, alpha = 0.5)", or "" for a function with no symbol or scalar.
std::string DescribeValues(const FunctionPlan& plan, const CallFrame& frame);

}  // namespace codegen
