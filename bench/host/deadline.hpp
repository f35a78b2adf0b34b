#pragma once

#include <functional>
#include <string_view>

#include "core/error.hpp"
#include "core/units.hpp"

// Deadlines for a driver's or a library's calls, which may never return.
namespace crosstalk {

struct Deadline {
  Duration limit{0};
  std::string_view setting;  ///< by which the user can change it
};

class CallTimeout : public RunError {
 public:
  CallTimeout(std::string_view what, const Deadline& deadline);
};

/// Runs `call` on a thread of its own, and throws what it throws. At the deadline it is abandoned,
/// so it must own all that it uses.
void call_within(const Deadline& deadline, std::string_view what, std::function<void()> call);

/// For work that was waited for in some other way. The process will then end without its libraries'
/// exit handlers, which would wait for that work.
[[noreturn]] void abandon_call(std::string_view what, const Deadline& deadline);

/// From then on the driver may hang any call that releases a resource.
bool has_abandoned_call();

}  // namespace crosstalk
