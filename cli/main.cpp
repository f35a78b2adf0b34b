#include <cstdio>

#include "cli/command.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

int main(int argc, char** argv) {
  try {
    return crosstalk::dispatch({argv, argv + argc});
  } catch (const std::exception& failure) {
    static_cast<void>(std::fprintf(stderr, "crosstalk: error: %s\n",
                                   crosstalk::printable(failure.what()).c_str()));
    return static_cast<int>(crosstalk::status_of(failure));
  }
}
