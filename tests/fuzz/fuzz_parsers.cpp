// libFuzzer's way in. CROSSTALK_PARSER names the parser.
#include <cstdint>

#include "core/error.hpp"
#include "core/files.hpp"
#include "fuzz/parsers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace crosstalk;
  static const Parser& parse = all_parsers().at(environment_value("CROSSTALK_PARSER").value_or(""));
  try {
    parse({reinterpret_cast<const char*>(data), size});
  } catch (const InputError&) {
    return 0;  // a refusal is a right answer
  }
  return 0;
}
