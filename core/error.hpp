#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace crosstalk {

enum class ExitStatus { fine = 0, finding = 1, bad_input = 2, run_failed = 3 };

/// A failure whose message names the cause and, where there is one, the fix.
class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

/// The user asked for something malformed, or that this machine cannot give.
class InputError : public Error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : Error(ExitStatus::bad_input, fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The input was valid, but the work failed.
class RunError : public Error {
 public:
  template <class... Args>
  explicit RunError(fmt::format_string<Args...> format, Args&&... args)
      : Error(ExitStatus::run_failed, fmt::format(format, std::forward<Args>(args)...)) {}
};

inline std::string errno_text(int error = errno) { return std::generic_category().message(error); }

inline ExitStatus status_of(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error != nullptr ? error->status() : ExitStatus::run_failed;
}

/// Runs `read`, and puts `origin` (such as "run.toml:7") before any error in the input.
template <class Read>
decltype(auto) located(std::string_view origin, Read&& read) {
  try {
    return std::forward<Read>(read)();
  } catch (const InputError& error) {
    throw InputError("{}: {}", origin, error.what());
  }
}

}  // namespace crosstalk
