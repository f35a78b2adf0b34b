#pragma once

#include "patterns/traces/call_trace.hpp"
#include "patterns/traces/trace_file.hpp"

// Their errors give the place in the file, and leave its name to the caller.
namespace crosstalk {

CallTrace read_kineto(TraceFile& file);
CallTrace read_chakra(TraceFile& file);
CallTrace read_aicb(const std::string& text);

}  // namespace crosstalk
