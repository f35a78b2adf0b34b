#include "bench/counters/shell_command.hpp"

#include "support/helpers.hpp"

namespace crosstalk {
namespace {

TEST(ShellCommand, GivesItsOutputOrWhyNot) {
  const auto complaint = [](const std::string& command,
                            Duration time_limit = std::chrono::seconds(60)) {
    return refusal([&] { output_of_command(command, time_limit); });
  };
  EXPECT_EQ(output_of_command("printf 'a\\r\\nb' | cat; echo noise >&2", std::chrono::seconds(60)),
            "a\nb");
  EXPECT_THAT(complaint("echo no route >&2; exit 7"), HasSubstr("status 7: no route"));
  EXPECT_THAT(complaint("sleep 60", std::chrono::milliseconds(50)), HasSubstr("did not end in 50"));
  EXPECT_THAT(complaint("yes"), HasSubstr("printed more than 64"));
}

}  // namespace
}  // namespace crosstalk
